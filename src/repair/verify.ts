/* Reads all of a store, and holds each part against the others. */
import { LOST_ADDRESS } from '../core/message/content.ts';
import { type Entry, NEVER } from '../core/message/entry.ts';
import type { Place } from '../maintenance/place.ts';
import type { ListRecord } from '../store/lists/list.ts';
import { withRemains } from './open.ts';
import { entryOf, type FoundItem, type FoundTopology, Records } from './records.ts';
import { Problems, type Remains } from './remains.ts';
import { Tally } from './tally.ts';

export interface Verified {
  /** Empty if the store is sound. */
  readonly problems: readonly string[];
  /** Each copy of a message counts. */
  readonly messages: number;
  /** Of those, the ones whose content is damaged or gone. */
  readonly withoutBody: number;
}

export interface VerifyOptions {
  readonly place: Place;
  readonly signal: AbortSignal;
  onProgress(messages: number): void;
}

/** Each way in which a store finds an entry or a memo, other than by its list. */
const INDEXES = {
  k: 'keys',
  i: 'ids',
  checks: 'check-backs',
  offered: 'offered check-backs',
  expiring: 'TTLs',
  extended: 'extended leases',
  memos: 'timers',
} as const;
type Index = keyof typeof INDEXES;

export function verify({ place, signal, onProgress }: VerifyOptions): Promise<Verified> {
  const problems = new Problems();
  return withRemains(place, { problems, signal, takesStrays: false }, async (remains) => {
    const counts = await audit(remains, await Tally.of(remains), problems, onProgress);
    return { problems: problems.all, ...counts };
  });
}

/** It leaves its claims in the tally. */
export async function audit(
  remains: Remains,
  tally: Tally,
  problems: Problems,
  onProgress: (messages: number) => void,
): Promise<Omit<Verified, 'problems'>> {
  const records = new Records(remains, problems);
  const topology = await records.topology();
  const lists = new ListCounts(problems, topology);
  /** What should be in an index is added, and what is there is taken away. */
  const balances = new Map<Index, number>();
  const weigh = (index: Index, { seq }: { seq: number }, sign: 1 | -1): void =>
    void balances.set(index, ((balances.get(index) ?? 0) + sign * (2 * (seq % 2 ** 31) + 1)) | 0);
  let [messages, withoutBody, damaged] = [0, 0, 0];
  for await (const page of records.items()) {
    for (const found of page) {
      lists.note(found);
      const entry = entryOf(found);
      const hasBody = entry && tally.claim(entry.ref);
      if (!found.list || !found.item || found.list.discarded) continue;
      if (!entry) {
        weigh(found.list.kind as Index, found.item, -1);
        continue;
      }
      for (const index of indexesOf(entry)) weigh(index, entry, 1);
      messages++;
      if (!hasBody) withoutBody++;
      if (!hasBody && entry.ref.address !== LOST_ADDRESS) damaged++;
    }
    onProgress(messages);
  }
  lists.compare(remains.lists);
  for (const space of ['k', 'i'] as const) {
    for await (const page of records.pending(space)) for (const entry of page) weigh(space, entry, -1);
  }
  for await (const page of records.memos()) for (const memo of page) if (memo.dueAt !== NEVER) weigh('memos', memo, 1);
  for (const [index, balance] of balances) if (balance !== 0) problems.add(`the index of ${INDEXES[index]} is wrong`);

  let [spare, short] = [0, 0];
  for (const { claims, references } of tally.uneven()) claims < references ? spare++ : short++;
  if (damaged > 0) problems.add(`messages whose body is damaged or gone: ${damaged}`);
  if (spare > 0) problems.add(`bodies whose message is in no list: ${spare}`);
  if (short > 0) problems.add(`bodies with more copies than were counted: ${short}`);
  return { messages, withoutBody };
}

function indexesOf(entry: Entry): Index[] {
  if (entry.state === 'ready') return entry.expiresAt === NEVER ? [] : ['expiring'];
  if (entry.state === 'leased') return entry.extended ? ['extended'] : [];
  const indexes: Index[] = entry.state !== 'held' ? [] : entry.offered ? ['checks', 'offered'] : ['checks'];
  if (entry.key !== undefined) indexes.push('k');
  if (entry.id) indexes.push('i');
  return indexes;
}

/** Holds each list's own record against its items. */
class ListCounts {
  readonly #problems: Problems;
  readonly #topology: FoundTopology;
  readonly #found = new Map<number, { count: number; bodyBytes: number }>();

  constructor(problems: Problems, topology: FoundTopology) {
    this.#problems = problems;
    this.#topology = topology;
  }

  note({ listId, list, position, item }: FoundItem): void {
    const found = this.#found.get(listId) ?? { count: 0, bodyBytes: 0 };
    this.#found.set(listId, found);
    found.bodyBytes += item && 'ref' in item ? item.ref.bodyBytes : 0;
    if (found.count++ > 0) return;
    const cursor = list?.cursor;
    if (!list) this.#problems.add(`list ${listId} has items, but its own record is lost`);
    else if (cursor && (position.rank - cursor.rank || position.seq - cursor.seq) < 0) {
      this.#problems.add(`${this.#nameOf(list)} has items before its start`);
    }
  }

  compare(lists: Remains['lists']): void {
    for (const list of lists.values()) {
      const { count, bodyBytes } = this.#found.get(list.id) ?? { count: 0, bodyBytes: 0 };
      const name = this.#nameOf(list);
      if (count !== list.count) this.#problems.add(`${name} should hold ${list.count}, and holds ${count}`);
      else if (bodyBytes !== list.bodyBytes) this.#problems.add(`${name} has miscounted its bytes`);
      const needsQueue = count > 0 && !list.discarded && (list.kind === 'ready' || list.kind === 'blocked');
      if (needsQueue && !this.#topology.queues.has(list.owner)) this.#problems.add(`${name} has lost its queue`);
    }
  }

  #nameOf({ kind, owner }: ListRecord): string {
    const queue = this.#topology.queues.get(owner);
    return `the ${kind} list${owner && ` of ${queue ? JSON.stringify([queue.vhost, 'queue', queue.name]) : owner}`}`;
  }
}
