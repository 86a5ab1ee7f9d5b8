/* Messages that stand still, so that any copy of their store can be held against what their sender was told. */
import { hash } from 'node:crypto';
import { LOOPBACK } from '../../bench/servers/host.ts';
import type { ServerProcess } from '../../bench/servers/server-process.ts';
import { spawnTarry, type TarryOptions, tarryReady } from '../../bench/servers/tarry.ts';
import { connect, type Tarry } from '../../src/client/index.ts';
import type { Random } from '../random.ts';

const BATCH = 500;
const QUEUES = ['a', 'b', 'c'];
const READY = 300;

/** A line for each scheduled message by its id, and for each ready one by its place in the queue. */
export type Stock = ReadonlyMap<string, string>;

export interface Running {
  readonly tarry: Tarry;
  readonly url: string;
  readonly server: ServerProcess;
}

export async function withBroker<T>(
  where: Pick<TarryOptions, 'data' | 'store'>,
  signal: AbortSignal,
  use: (running: Running) => Promise<T>,
): Promise<T> {
  const server = spawnTarry(where);
  try {
    const url = `http://guest:guest@${LOOPBACK}:${(await tarryReady(server, signal)).httpPort}`;
    return await use({ tarry: connect(url), url, server });
  } finally {
    await server.stop();
  }
}

const lineOf = (...parts: unknown[]): string => hash('sha1', JSON.stringify(parts));

export async function fill(tarry: Tarry, random: Random, count: number): Promise<Stock> {
  const stock = new Map<string, string>();
  const bodyOf = (name: string): string => `${name}.${random.below(1e9)}.`.repeat(1 + random.below(60));
  for (const queue of [...QUEUES, 'ready']) await tarry.queues.declare(queue);
  for (let first = 0; first < count; first += BATCH) {
    const messages = Array.from({ length: BATCH }, (_, index) => {
      const key = `k${first + index}`;
      return { queue: random.pick(QUEUES), key, body: bodyOf(key), delay: `${1 + random.below(999)}d` };
    });
    for (const [index, { id, dueAt }] of (await tarry.scheduleBatch(messages)).entries()) {
      const { queue, key, body } = messages[index] as (typeof messages)[number];
      stock.set(id, lineOf(queue, key, body, dueAt));
    }
  }
  const ready = Array.from({ length: READY }, (_, index) => ({ queue: 'ready', body: bodyOf(`r${index}`) }));
  await tarry.scheduleBatch(ready);
  for (const [index, { body }] of ready.entries()) stock.set(`ready ${index}`, lineOf(body));
  return stock;
}

/** It changes nothing. Throws if the counts are not those of the scan. */
export async function scan(tarry: Tarry): Promise<Stock> {
  const stock = new Map<string, string>();
  for await (const { id, routingKey, key, body, dueAt } of tarry.list({}, { pageSize: 1000 })) {
    stock.set(id, lineOf(routingKey, key, body, dueAt));
  }
  const { scheduled, ready } = await tarry.stats();
  const heads = ready > 0 ? await tarry.queues.peek('ready', { limit: 1000 }) : [];
  for (const [index, { body }] of heads.entries()) stock.set(`ready ${index}`, lineOf(body));
  if (scheduled + ready !== stock.size) throw new Error(`${scheduled + ready} are counted, and ${stock.size} found`);
  return stock;
}

/** Undefined if there is none. */
export function differenceOf(expected: Stock, found: Stock): string | undefined {
  const lost = [...expected].filter(([name, line]) => found.get(name) !== line).length;
  const strange = [...found.keys()].filter((name) => !expected.has(name)).length;
  return lost + strange > 0 ? `${lost} messages are lost or changed, and ${strange} were never sent` : undefined;
}
