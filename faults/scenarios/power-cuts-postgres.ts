/* PostgreSQL's server loses its power under a broker that stays up. Its own default is not to wait for the disk. */
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { Postgres } from '../../bench/servers/postgres.ts';
import { spawnTarry } from '../../bench/servers/tarry.ts';
import { until } from '../cluster/probe.ts';
import { Disk } from '../disk/disk.ts';
import { fork } from '../random.ts';
import type { Context, Outcome, Scenario } from '../scenario.ts';
import { endpointsOf, TRAFFIC_ARGS, Traffic } from '../traffic/traffic.ts';

const CUTS = 6;
const SETTINGS = {
  synchronous_commit: 'off',
  wal_writer_delay: '10s',
  shared_buffers: '16MB',
  // So that it ends when one of its processes is halted.
  restart_after_crash: 'off',
};

async function torment(disk: Disk, postgres: Postgres, { random, signal, short }: Context): Promise<Outcome> {
  const { uid, gid } = statSync(postgres.directory);
  // The server may run under another account, and a cut writes files under ours.
  const powerOn = (): Promise<void> => {
    execFileSync('chown', ['-R', `${uid}:${gid}`, dirname(disk.root)]);
    return postgres.resume(disk.env);
  };
  await postgres.stop();
  disk.adopt(postgres.directory);
  await powerOn();

  const cuts = short ? 1 : CUTS;
  const server = spawnTarry({ store: postgres.url, args: TRAFFIC_ARGS });
  const traffic = new Traffic({ random: fork(random), signal });
  try {
    traffic.point([await endpointsOf(server, signal)]);
    for (let cut = 0; cut < cuts; cut++) {
      await traffic.progress(100 + random.below(400));
      disk.plan({ calls: ['write', 'sync'], part: 'pg_wal', skip: random.below(10), haltAfterMs: 20 });
      await until(async () => {
        if (!disk.isHalted) throw new Error('PostgreSQL writes no log');
      }, signal);
      await postgres.stop('immediate');
      disk.cutPower(cut % 2 === 0 ? { unsynced: 'dropped' } : { unsynced: 'torn', random });
      await powerOn();
    }
    const { checked, problems } = await traffic.finish();
    return { faults: { 'power cuts': cuts }, checked, problems };
  } finally {
    await server.kill();
    await traffic.close();
  }
}

function run(context: Context): Promise<Outcome> {
  return Disk.with(async (disk) => {
    const postgres = await Postgres.start({ settings: SETTINGS });
    return torment(disk, postgres, context).finally(() => postgres.remove());
  });
}

export const postgresPowerCuts: Scenario = { name: 'power-cuts-postgres', run };
