/* The second pass. The broker counts an import's rows in the commit that stores them, so only it knows what is done. */
import type { Accepted } from '../../api/types.ts';
import { hasCode, TarryError } from '../../client/errors.ts';
import type { Tarry } from '../../client/index.ts';
import { Failure } from '../failure.ts';
import { Fault, refusal } from './faults.ts';
import type { Round } from './identity.ts';
import type { Addressed, Item, Mapper } from './mapper.ts';
import type { Table } from './read/table.ts';

/** Small enough that a batch does not hold up the messages that fall due meanwhile. A larger row goes alone. */
const BATCH_ROWS_MAX = 1000;
const BATCH_CHARS_MAX = 1024 * 1024;

interface Batch {
  /** How many rows for its vhost come before it. */
  readonly offset: number;
  readonly vhost: string;
  readonly items: Item[];
  chars: number;
}

export interface Tally extends Record<Accepted['outcome'], number> {
  /** Rows that the broker has, from this run or any other. */
  done: number;
  /** Rows of this run that had no route when they were sent. */
  unrouted: number;
}

export interface Sending {
  readonly client: Tarry;
  readonly round: Round;
  readonly signal: AbortSignal;
  /** Kept up to date, so that it is true after a failure too. */
  readonly tally: Tally;
  onProgress(): void;
}

export async function send(table: Table, mapper: Mapper, sending: Sending): Promise<void> {
  const done = new Map(sending.round.doneByVhost);
  let underWay: Promise<void> | undefined;
  try {
    // The next batch is read while the broker stores this one.
    for await (const batch of batchesOf(table, mapper, done, sending.signal)) {
      await underWay;
      await table.source.requireUnchanged();
      underWay = commit(batch, done, sending);
      underWay.catch(() => {});
    }
  } finally {
    await underWay;
  }
}

async function* batchesOf(
  table: Table,
  mapper: Mapper,
  done: ReadonlyMap<string, number>,
  signal: AbortSignal,
): AsyncGenerator<Batch> {
  let batch: Batch | undefined;
  const seen = new Map<string, number>();
  for await (const rows of table.rows()) {
    signal.throwIfAborted();
    for (const row of rows) {
      const item = row instanceof Fault ? row : mapper.itemOf(row);
      if (item instanceof Fault) {
        await table.source.requireUnchanged();
        throw refusal(String(item));
      }
      const offset = seen.get(item.vhost) ?? 0;
      seen.set(item.vhost, offset + 1);
      if (offset < (done.get(item.vhost) ?? 0)) continue;
      const chars = sizeOf(item);
      if (batch !== undefined && !(hasRoom(batch, item, chars) && batch.offset + batch.items.length === offset)) {
        yield batch;
        batch = undefined;
      }
      batch ??= { offset, vhost: item.vhost, items: [], chars: 0 };
      batch.items.push(item);
      batch.chars += chars;
    }
  }
  // A file that was cut short ends early without any other sign.
  await table.source.requireUnchanged();
  if (batch !== undefined) yield batch;
}

function hasRoom({ vhost, items, chars }: Batch, item: Item, moreChars: number): boolean {
  return vhost === item.vhost && items.length < BATCH_ROWS_MAX && chars + moreChars <= BATCH_CHARS_MAX;
}

function sizeOf({ message }: Item): number {
  let chars = 0;
  for (const value of Object.values(message)) {
    chars += typeof value === 'object' ? JSON.stringify(value).length : String(value).length;
  }
  return chars;
}

async function commit(
  { offset, vhost, items }: Batch,
  doneByVhost: Map<string, number>,
  { client, round, signal, tally, onProgress }: Sending,
): Promise<void> {
  const there = client.withVhost(vhost);
  for (let done = doneByVhost.get(vhost) ?? 0; done < offset + items.length; ) {
    const before = done;
    const rest = items.slice(done - offset);
    const messages = rest.map(({ message }) => message);
    try {
      const options = { import: { id: round.id, offset: done }, signal };
      for (const { outcome, warning } of await there.scheduleBatch(messages, options)) {
        tally[outcome]++;
        if (warning !== undefined) tally.unrouted++;
      }
      done += rest.length;
    } catch (error) {
      if (!hasCode(error, 'import-moved')) throw withLine(error, rest);
      done = await there.importProgress(round.id, { signal });
      if (done <= before) throw new Failure('conflict', 'the broker has forgotten rows that it had confirmed');
    }
    doneByVhost.set(vhost, done);
    tally.done += done - before;
    onProgress();
  }
}

/** The broker names a message by its place in the batch. */
export function withLine(error: unknown, items: readonly Pick<Addressed, 'line'>[]): unknown {
  if (!(error instanceof TarryError)) return error;
  const [place, index = '0'] = /^messages\[(\d+)\]\.?/.exec(error.field ?? '') ?? [];
  if (place === undefined) return error;
  const cause = error.message.replace(place, '').replace(/^: /, '');
  const line = items[Number(index)]?.line;
  return new Failure(error.code, line === undefined ? cause : `line ${line}: ${cause}`);
}
