/* What makes two runs the same import, and how far that import has come. */
import { createHash } from 'node:crypto';
import type { MessageInput } from '../../api/types.ts';
import type { Tarry } from '../../client/index.ts';
import type { Item } from './mapper.ts';
import { membersOf } from './read/json-text.ts';

/**
 * A digest of the rows as they were understood, so that the way they were saved does not count. Brokers keep progress
 * under it for ever: any change to what goes into it would make a finished import look new.
 */
export class Fingerprint {
  readonly #hash = createHash('sha256');

  add({ vhost, message, wallMs, layout }: Item): void {
    // A rerun in another zone, or with a careful --mode keep, must be recognised and not imported again.
    const { mode, mandatory, at, body, ...rest } = message;
    const time = wallMs === undefined ? at : { wallMs };
    this.#hash.update(JSON.stringify([vhost, time, layout.members ? essenceOfRow(message) : body, rest]));
  }

  digest(): string {
    return this.#hash.digest('hex');
  }
}

/** A spreadsheet respells the dates and numbers of a row that is its own body, so its key stands for it if it has one. */
function essenceOfRow({ key, body = '' }: MessageInput): unknown {
  return key === undefined ? membersOf(body).sort() : [];
}

export interface Round {
  readonly id: string;
  readonly done: number;
  /** Each vhost counts its own rows, and forgets them when it is deleted. */
  readonly doneByVhost: ReadonlyMap<string, number>;
}

interface Search {
  readonly digest: string;
  readonly rows: number;
  readonly vhosts: ReadonlySet<string>;
  readonly again: boolean;
  readonly signal: AbortSignal;
}

/**
 * Round 0 is the import, and each `--again` is a further one. A run takes up the latest that has begun. `--again` starts
 * the next only if no earlier `--again` is unfinished, so it can be repeated after an interruption too.
 */
export async function findRound(client: Tarry, search: Search): Promise<Round> {
  const { digest, rows, again } = search;
  const idOf = (number: number): string => (number === 0 ? digest : `${digest}-${number}`);
  const hasBegun = async (number: number): Promise<boolean> => (await readRound(client, idOf(number), search)).done > 0;
  // Rounds from 1 on begin in order, so the latest is found by doubling and then halving.
  let latest = 0;
  let unbegun = 1;
  while (await hasBegun(unbegun)) [latest, unbegun] = [unbegun, unbegun * 2];
  while (unbegun - latest > 1) {
    const middle = Math.floor((latest + unbegun) / 2);
    if (await hasBegun(middle)) latest = middle;
    else unbegun = middle;
  }
  const round = await readRound(client, idOf(latest), search);
  const startsNext = again && (latest === 0 || round.done >= rows);
  return startsNext ? { id: idOf(latest + 1), done: 0, doneByVhost: new Map() } : round;
}

async function readRound(client: Tarry, id: string, { vhosts, signal }: Search): Promise<Round> {
  const doneByVhost = new Map<string, number>();
  for (const vhost of vhosts) doneByVhost.set(vhost, await client.withVhost(vhost).importProgress(id, { signal }));
  return { id, done: [...doneByVhost.values()].reduce((sum, done) => sum + done, 0), doneByVhost };
}
