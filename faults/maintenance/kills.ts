/* Each of these kills its command until `wanted` kills have landed, and returns how many did. */
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Postgres } from '../../bench/servers/postgres.ts';
import { until } from '../cluster/probe.ts';
import type { Random } from '../random.ts';
import { atRename, runTarry, succeeded, type Trigger } from './command.ts';
import { fill, type Stock, withBroker } from './stock.ts';
import { during, type Workshop } from './workshop.ts';

const NOTHING: Stock = new Map();
/** Before a run is left to finish. */
const KILLS_IN_A_ROW = 3;
/** The most names that come and go in the data directory during a restore. */
const RENAMES = 13;

export async function killMigrationsToDirectory(shop: Workshop, random: Random, wanted: number): Promise<number> {
  const from = await shop.copyOf(shop.original);
  const migrate = async (to: string, kill?: Trigger) =>
    succeeded(await runTarry(['migrate', '--from', from, '--to', to], shop.signal, kill));
  const reopen = async () => succeeded(await runTarry(['migrate', '--reopen', from], shop.signal));
  let { tookMs } = await migrate(await shop.newDirectory());
  let kills = 0;
  while (kills < wanted) {
    await reopen();
    const data = await shop.newDirectory();
    const most = Math.min(KILLS_IN_A_ROW, wanted - kills);
    for (let row = 0; row < most; row++) {
      const run = await migrate(data, during(random, tookMs));
      // The machine has become less busy, and kills that are aimed by the old time would go on missing.
      if (!run.killed && row === 0) tookMs = run.tookMs;
      if (!run.killed) break;
      kills++;
      await shop.expectRefusedOrWhole(data, 'unfinished migration', shop.stock, NOTHING);
    }
    await migrate(data);
    await shop.expectWhole({ data }, shop.stock);
    await rm(data, { recursive: true });
  }
  await reopen();
  await shop.expectWhole({ data: from }, shop.stock);
  return kills;
}

/** There and back, with a kill on each way. Each costs the seconds in which the killed run still counts as a live node. */
export async function killMigrationsOverPostgres(
  shop: Workshop,
  random: Random,
  postgres: Postgres,
  schema: string,
): Promise<number> {
  const store = `${postgres.url}?schema=${schema}`;
  const data = await shop.newDirectory();
  const commits = async (): Promise<number> => {
    const rows = await postgres.query(`select from ${schema}.commits`).catch(() => []);
    return rows.length;
  };
  let kills = 0;
  for (const [from, to, commitsMax] of [
    [await shop.copyOf(shop.original), store, 4],
    [store, data, 1],
  ] as const) {
    const goal = (await commits()) + 1 + random.below(commitsMax);
    const delayMs = random.below(200);
    const atGoal: Trigger = (fire) => {
      const disarmed = new AbortController();
      until(async () => assert((await commits()) >= goal), disarmed.signal).then(
        () => setTimeout(fire, delayMs),
        () => {},
      );
      return () => disarmed.abort();
    };
    const args = ['migrate', '--from', from, '--to', to];
    if (succeeded(await runTarry(args, shop.signal, atGoal)).killed) kills++;
    succeeded(await runTarry(args, shop.signal));
  }
  await shop.expectWhole({ data }, shop.stock);
  succeeded(await runTarry(['migrate', '--reopen', store], shop.signal));
  await shop.expectWhole({ store }, shop.stock);
  return kills;
}

/** Kills the command, or the broker under it. The file has its name only if it is whole. */
export async function killBackups(shop: Workshop, random: Random, wanted: number): Promise<number> {
  const { signal } = shop;
  const data = await shop.copyOf(shop.original);
  const file = join(await shop.newDirectory(), 'backup.tarry');
  let kills = 0;
  while (kills < wanted) {
    await withBroker({ data }, signal, async ({ url, server }) => {
      const backup = (kill?: Trigger) => runTarry(['backup', file, '--replace', '--url', url], signal, kill);
      const afterKill = async (): Promise<void> => {
        kills++;
        if (existsSync(file)) succeeded(await runTarry(['restore', file, '--check'], signal));
      };
      // The draft appears when the backup begins.
      const begun = (ms: number): Trigger => {
        return (fire) => atRename(join(file, '..'), 1)(() => void setTimeout(fire, ms));
      };
      if (random.chance(0.5)) await rm(file, { force: true });
      if ((await backup(begun(random.below(200)))).killed) await afterKill();
      // The broker runs one backup at a time, so it must notice that its client is dead.
      await until(async () => succeeded(await backup()), signal);
      const { code } = await backup(() => begun(random.below(200))(() => void server.kill()));
      if (code !== 0) await afterKill();
    });
  }
  const restored = await shop.newDirectory();
  succeeded(await runTarry(['restore', file, '--data', restored], signal));
  for (const each of [data, restored]) await shop.expectWhole({ data: each }, shop.stock);
  return kills;
}

/** Over another store, which must come through whole as well. */
export async function killRestores(shop: Workshop, random: Random, wanted: number): Promise<number> {
  const { signal } = shop;
  const file = join(await shop.newDirectory(), 'backup.tarry');
  await withBroker({ data: await shop.copyOf(shop.original) }, signal, async ({ url }) =>
    succeeded(await runTarry(['backup', file, '--url', url], signal)),
  );
  const old = await shop.newDirectory();
  const oldStock = await withBroker({ data: old }, signal, ({ tarry }) => fill(tarry, random, 1));
  const restore = async (data: string, kill?: Trigger) =>
    succeeded(await runTarry(['restore', file, '--data', data, '--replace'], signal, kill));
  const { tookMs } = await restore(await shop.newDirectory());
  let kills = 0;
  while (kills < wanted) {
    const data = await shop.copyOf(old);
    const moment = (): Trigger =>
      random.chance(0.7) ? atRename(data, 1 + random.below(RENAMES)) : during(random, tookMs);
    const most = Math.min(KILLS_IN_A_ROW, wanted - kills);
    for (let row = 0; row < most && (await restore(data, moment())).killed; row++) {
      kills++;
      await shop.expectRefusedOrWhole(data, 'unfinished restore', shop.stock, oldStock);
    }
    await restore(data);
    await shop.expectWhole({ data }, shop.stock);
    const stocks: Stock[] = [];
    for (const name of (await readdir(data)).filter((each) => each.startsWith('replac'))) {
      // A restore that was killed when all but done has put a store there, which the next has moved aside.
      stocks.push(await shop.expectWhole({ data: join(data, name) }, oldStock, shop.stock));
    }
    assert(stocks.includes(oldStock), 'the store that was replaced is gone');
    await rm(data, { recursive: true });
  }
  return kills;
}
