/* A data directory with a past, made by the real broker: cancels, moves and acks lie in other files than what they undo. */
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Tarry } from '../../src/client/index.ts';
import { withBroker } from '../maintenance/stock.ts';
import type { Random } from '../random.ts';

const QUEUE = 'ready';
export const READY = 'ready';
const RUNS = 3;
/** The janitor rewrites a mostly dead file after it has seen it in two rounds, a second apart. */
const REWRITE_MS = 2300;

/** By body, which no two messages share: the due time, or `READY`. */
export type Holdings = Map<string, string>;

export interface Specimen {
  readonly name: string;
  readonly path: string;
  readonly holdings: Holdings;
  /** Every body that was ever sent. */
  readonly sent: ReadonlySet<string>;
}

/** One as a kill leaves it, with changes that only the journal has, and the same after a clean stop. */
export async function makeSpecimens(folder: string, random: Random, signal: AbortSignal): Promise<Specimen[]> {
  const [killed, stopped] = [join(folder, 'killed'), join(folder, 'stopped')];
  const owner = new Owner(random);
  for (let run = 1; run <= RUNS; run++) {
    await withBroker({ data: killed }, signal, async ({ tarry, server }) => {
      await owner.work(tarry, { leavesSparseFile: run === 1 });
      if (run === 2) await sleep(REWRITE_MS, undefined, { signal });
      if (run === RUNS) await server.kill();
    });
  }
  const { holdings, sent } = owner;
  const before = new Map(holdings);
  await cp(killed, stopped, { recursive: true });
  await withBroker({ data: stopped }, signal, ({ tarry }) => owner.work(tarry, { leavesSparseFile: false }));
  return [
    { name: 'killed', path: killed, holdings: before, sent },
    { name: 'stopped', path: stopped, holdings, sent },
  ];
}

/** A body that is damaged is shown as an empty one. It changes nothing. */
export async function holdingsOf(tarry: Tarry): Promise<[body: string, place: string][]> {
  const found: [string, string][] = [];
  for await (const { body = '', dueAt } of tarry.list({}, { pageSize: 1000 })) found.push([body, dueAt]);
  if ((await tarry.stats()).ready === 0) return found;
  for (const { body = '' } of await tarry.queues.peek(QUEUE, { limit: 1000 })) found.push([body, READY]);
  return found;
}

class Owner {
  readonly holdings: Holdings = new Map();
  readonly sent = new Set<string>();
  readonly #random: Random;
  readonly #ids = new Map<string, string>();

  constructor(random: Random) {
    this.#random = random;
  }

  async work(tarry: Tarry, { leavesSparseFile }: { leavesSparseFile: boolean }): Promise<void> {
    const random = this.#random;
    await tarry.queues.declare(QUEUE);
    await this.#schedule(tarry, 150);
    const ready = Array.from({ length: 30 }, () => ({ queue: QUEUE, body: this.#newBody() }));
    if (leavesSparseFile) ready.unshift({ queue: QUEUE, body: this.#newBody().padEnd(100_000) });
    await tarry.scheduleBatch(ready);
    for (const { body } of ready) this.holdings.set(body, READY);
    const received = await tarry.receive(QUEUE, { max: 10 });
    await tarry.ack(QUEUE, received);
    for (const { body = '' } of received) this.holdings.delete(body);
    for (let round = 0; round < 15; round++) {
      const [body, id] = random.pick([...this.#ids]);
      if (random.chance(0.5)) {
        this.holdings.set(body, (await tarry.reschedule({ id }, { delay: this.#delay() }))?.dueAt ?? 'gone');
      } else {
        await tarry.cancel({ id });
        for (const map of [this.holdings, this.#ids]) map.delete(body);
      }
      await this.#schedule(tarry, 1);
    }
  }

  async #schedule(tarry: Tarry, count: number): Promise<void> {
    const messages = Array.from({ length: count }, () => {
      const key = this.#random.chance(0.5) ? { key: `key-${this.sent.size}` } : {};
      return { queue: this.#random.pick(['a', 'b']), delay: this.#delay(), body: this.#newBody(), ...key };
    });
    for (const [index, { id, dueAt }] of (await tarry.scheduleBatch(messages)).entries()) {
      const { body } = messages[index] as { body: string };
      this.holdings.set(body, dueAt);
      this.#ids.set(body, id);
    }
  }

  #delay(): string {
    return `${1 + this.#random.below(999)}d`;
  }

  #newBody(): string {
    const body = `<${this.sent.size}:${`${this.#random.below(1e9)}.`.repeat(1 + this.#random.below(20))}>`;
    this.sent.add(body);
    return body;
  }
}
