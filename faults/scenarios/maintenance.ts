/* SIGKILL during `tarry migrate`, `tarry backup` and `tarry restore`. Running the command again must finish the work. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Postgres } from '../../bench/servers/postgres.ts';
import { messageOf } from '../../src/core/errors.ts';
import {
  killBackups,
  killMigrationsOverPostgres,
  killMigrationsToDirectory,
  killRestores,
} from '../maintenance/kills.ts';
import { fill, withBroker } from '../maintenance/stock.ts';
import { Workshop } from '../maintenance/workshop.ts';
import { fork, type Random } from '../random.ts';
import { type Context, type Outcome, type Scenario, sumOf } from '../scenario.ts';

const SIZES = {
  short: { messages: 2500, migrations: 1, roundTrips: 0, backups: 1, restores: 1 },
  full: { messages: 6000, migrations: 18, roundTrips: 4, backups: 16, restores: 20 },
} as const;

export const maintenance: Scenario = {
  name: 'maintenance',
  async run(context) {
    const root = await mkdtemp(join(tmpdir(), 'tarry-maintenance-'));
    return killAll(context, root).finally(() => rm(root, { recursive: true, force: true }));
  },
};

async function killAll({ random, short, signal, note }: Context, root: string): Promise<Outcome> {
  const size = SIZES[short ? 'short' : 'full'];
  const data = join(root, 'original');
  const stock = await withBroker({ data }, signal, ({ tarry }) => fill(tarry, random, size.messages));
  const shop = new Workshop(root, data, stock, signal);
  const part = async (name: string, kill: (random: Random) => Promise<number>): Promise<Outcome> => {
    try {
      const kills = await kill(fork(random));
      note(`${name}: ${kills} kills`);
      return { faults: { kills }, checked: 0, problems: [] };
    } catch (error) {
      return { faults: {}, checked: 0, problems: [`${name}: ${messageOf(error)}`] };
    }
  };
  const postgres = size.roundTrips > 0 ? await Postgres.start() : undefined;
  const roundTrips = Array.from({ length: size.roundTrips }, (_, index) =>
    part('migrate over PostgreSQL', (own) => killMigrationsOverPostgres(shop, own, postgres as Postgres, `s${index}`)),
  );
  const parts = await Promise.all([
    ...roundTrips,
    part('migrate', (own) => killMigrationsToDirectory(shop, own, size.migrations)),
    part('backup', (own) => killBackups(shop, own, size.backups)),
    part('restore', (own) => killRestores(shop, own, size.restores)),
  ]).finally(() => postgres?.remove());
  signal.throwIfAborted();
  return { ...sumOf(parts), checked: shop.checked };
}
