/*
 * The traffic alone seldom makes the store change its files. This replaces batches of long keys, which fills LevelDB's
 * log, starts compactions, and leaves segments dead or sparse. A batch's bodies all name one version.
 */
import type { Tarry } from '../../src/client/index.ts';
import type { Random } from '../random.ts';
import { rest } from '../traffic/client.ts';

const BATCHES = 12;
const BATCH_MESSAGES = 400;
const QUEUE = 'ballast';

const keyOf = (batch: number, index: number): string => `${batch}:${index}:`.padEnd(250, 'k');

export class Ballast {
  /** The versions that each batch may have now, where 0 is none. */
  readonly #possible = Array.from({ length: BATCHES }, () => [0]);
  readonly #random: Random;
  #version = 0;

  constructor(random: Random) {
    this.#random = random;
  }

  /** Until `signal` aborts or the broker fails. */
  async pour(tarry: Tarry, restMs: () => number, signal: AbortSignal): Promise<void> {
    try {
      await tarry.queues.declare(QUEUE, {}, { signal });
      for (; !signal.aborted; await rest(restMs(), signal)) {
        // The last batches are seldom replaced, and so keep their segments alive.
        const batch = this.#random.below(1 + this.#random.below(BATCHES));
        const version = ++this.#version;
        const body = `${version} `.padEnd(this.#random.pick([20, 500, 3000]));
        const messages = Array.from({ length: BATCH_MESSAGES }, (_, index) => ({
          queue: QUEUE,
          key: keyOf(batch, index),
          delay: '30d',
          body,
        }));
        this.#possible[batch]?.push(version);
        await tarry.scheduleBatch(messages, { signal });
        this.#possible[batch] = [version];
      }
    } catch {
      // The check after the next start says what became of it.
    }
  }

  /** At each start, since a later version would hide a loss. Returns the problems. */
  async check(tarry: Tarry): Promise<string[]> {
    const problems = await Promise.all(
      this.#possible.map(async (possible, batch) => {
        const ends = await Promise.all([0, BATCH_MESSAGES - 1].map((index) => tarry.get({ key: keyOf(batch, index) })));
        const [first, last] = ends.map((message) => (message ? Number.parseInt(message.body ?? '', 10) : 0));
        this.#possible[batch] = [first as number];
        if (first === last && possible.includes(first as number)) return [];
        return `lost: a batch has the versions ${first} and ${last} at its ends, and should have ${possible.join(' or ')}`;
      }),
    );
    return problems.flat();
  }
}
