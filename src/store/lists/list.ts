/*
 * An ordered list of records, of any length, whose first items are also in memory.
 *
 *   [ window: every item before the boundary ] boundary [ the rest: counted, and on disk only ]
 *
 * The window holds changes as soon as they are accepted, so the next step need not wait for them to be written.
 */
import { invariant } from '../../core/errors.ts';
import type { ParkReason, ReasonCounts } from '../../core/message/entry.ts';
import { SortedArray } from '../../core/sorted-array.ts';
import { CODECS, type ItemCodec, type Items, type Kind, type ListName } from './items.ts';
import { itemsFrom, keys, type Position, positionIn } from './keys.ts';
import { type Commits, Corrupt, type Records } from './medium.ts';
import { Timeline, type TimelineRecord } from './timeline.ts';

export const SOON_MS = 10_000;
const WINDOW_ITEMS_MAX = 8192;
/** Of a lane's items that are not due soon. A short window makes it cheap to sort in scattered due times. */
const DISTANT_ITEMS_MAX = 128;
const END: Position = { rank: Number.POSITIVE_INFINITY, seq: 0 };

/** What is stored about a list. */
export interface ListRecord<K extends Kind = Kind> extends ListName<K> {
  readonly id: number;
  readonly count: number;
  readonly bodyBytes: number;
  /** No item lies before this. Reading from here skips the tombstones of all that have left. */
  readonly cursor: Position | undefined;
  /** Purged, and being cleared away. */
  readonly discarded?: boolean | undefined;
  readonly timeline?: TimelineRecord | undefined;
  readonly reasons?: ReasonCounts | undefined;
}

export class List<K extends Kind = Kind> implements ListName<K> {
  readonly id: number;
  readonly kind: K;
  readonly owner: string;
  readonly node: string | undefined;
  count: number;
  bodyBytes: number;
  discarded: boolean;
  /** The content of all that this node has removed. */
  removedBytes = 0;
  /** Only a list of scheduled messages has one. */
  readonly timeline: Timeline | undefined;
  /** Only a list of parked messages has them. They are replaced and never changed, so they can be handed out. */
  reasons: ReasonCounts | undefined;
  readonly #records: Records;
  readonly #commits: Commits;
  readonly #codec: ItemCodec<Items[K]>;
  readonly #window: SortedArray<Items[K]>;
  #boundary: Position;
  /** The disk is right about the part behind the boundary once this commit is readable. */
  #settledBy = 0;

  constructor(record: ListRecord<K>, records: Records, commits: Commits) {
    this.id = record.id;
    this.kind = record.kind;
    this.owner = record.owner;
    this.node = record.node;
    this.count = record.count;
    this.bodyBytes = record.bodyBytes;
    this.reasons = record.reasons;
    this.discarded = record.discarded ?? false;
    this.#boundary = record.cursor ?? END;
    this.#records = records;
    this.#commits = commits;
    this.timeline = record.kind === 'scheduled' ? new Timeline(record.id, records, commits) : undefined;
    this.#codec = CODECS[record.kind];
    const { rank } = this.#codec;
    this.#window = new SortedArray((a, b) => (rank(a) === rank(b) ? a.seq < b.seq : rank(a) < rank(b)));
  }

  get record(): ListRecord<K> {
    const { id, kind, owner, node, count, bodyBytes } = this;
    const cursor = count > 0 ? this.#positionAt(0) : undefined;
    return {
      id,
      kind,
      owner,
      node,
      count,
      bodyBytes,
      cursor,
      discarded: this.discarded || undefined,
      timeline: this.timeline?.record,
      reasons: this.reasons,
    };
  }

  /** Another node has changed the list. */
  adopt({ count, bodyBytes, cursor, timeline, reasons }: ListRecord): void {
    this.reasons = reasons;
    if (timeline) this.timeline?.adopt(timeline);
    this.count = count;
    this.bodyBytes = bodyBytes;
    this.#window.truncate(0);
    this.#boundary = cursor ?? END;
  }

  get inMemory(): number {
    return this.#window.length;
  }

  /** No item has a lower rank. */
  get firstRank(): number {
    const first = this.#window.at(0);
    return first ? this.#codec.rank(first) : this.#boundary.rank;
  }

  add(item: Items[K]): void {
    const codec = this.#codec;
    const rank = codec.rank(item);
    this.#commits.batch.put(keys.item(this.id, rank, item.seq), (value) => codec.write(value, item));
    this.#count(item, rank, 1);
    if (!this.#inWindow(rank, item.seq)) this.#settledBy = this.#commits.next;
    else {
      this.#window.add(item);
      if (this.#window.length > WINDOW_ITEMS_MAX) this.shrink((WINDOW_ITEMS_MAX * 3) / 4);
    }
  }

  remove(item: Items[K]): void {
    const rank = this.#codec.rank(item);
    this.#commits.batch.delete(keys.item(this.id, rank, item.seq));
    this.#count(item, rank, -1);
    if (this.#inWindow(rank, item.seq))
      invariant(this.#window.remove(item), `a removed item was in its ${this.kind} list`);
    else this.#settledBy = this.#commits.next;
    if (this.count === this.#window.length) this.#boundary = END;
  }

  shrink(length: number): void {
    if (this.#window.length <= length) return;
    this.#boundary = this.#positionAt(length);
    this.#window.truncate(length);
    this.#settledBy = this.#commits.next;
  }

  /** For a list whose ranks are times. */
  shedDistant(now: number): void {
    if (this.#window.length <= 2 * DISTANT_ITEMS_MAX) return;
    const length = this.#indexOf({ rank: now + SOON_MS, seq: 0 }) + DISTANT_ITEMS_MAX;
    if (this.#window.length > length + DISTANT_ITEMS_MAX) this.shrink(length);
  }

  /** Whether the window has the first `count` items, or all of them up to `rankMax`. */
  holds(count: number, rankMax: number): boolean {
    return this.#window.length >= count || this.#boundary === END || this.#boundary.rank > rankMax;
  }

  /** Fills the window to `count` items and some way beyond. The list must not change meanwhile. */
  async load(count: number): Promise<void> {
    await this.#commits.reach(this.#settledBy);
    const length = Math.min(Math.max(count, Math.min(2 * count + 16, WINDOW_ITEMS_MAX / 2)), this.count);
    const wanted = length - this.#window.length;
    if (wanted <= 0) return;
    const rows = await this.#records.read(itemsFrom(this.id, this.#boundary), wanted);
    if (rows.length < wanted) throw new Corrupt(`the ${this.kind} list of ${this.owner} has lost entries`);
    let position = this.#boundary;
    for (const { key, value } of rows) {
      position = positionIn(key);
      this.#window.add(this.#codec.read(value, position, this));
    }
    this.#boundary = length === this.count ? END : { rank: position.rank, seq: position.seq + 1 };
  }

  /** Up to `limit` items from `start` on. Outside a step, some may have left by the time that they are returned. */
  async from(start: Position, limit: number): Promise<Items[K][]> {
    const items: Items[K][] = [];
    for (let index = this.#indexOf(start); index < this.#window.length && items.length < limit; index++) {
      items.push(this.#window.at(index) as Items[K]);
    }
    const wanted = Math.min(limit - items.length, this.count - this.#window.length);
    if (wanted === 0) return items;
    const range = itemsFrom(this.id, this.#inWindow(start.rank, start.seq) ? this.#boundary : start);
    await this.#commits.reach(this.#settledBy);
    for (const { key, value } of await this.#records.read(range, wanted))
      items.push(this.#codec.read(value, positionIn(key), this));
    return items;
  }

  /** The items at exactly these places. */
  async find(places: readonly Position[]): Promise<(Items[K] | undefined)[]> {
    const found = places.map((place) => {
      const item = this.#window.at(this.#indexOf(place));
      return item?.seq === place.seq && this.#codec.rank(item) === place.rank ? item : undefined;
    });
    const outside = [...places.entries()].filter(([, { rank, seq }]) => !this.#inWindow(rank, seq));
    if (outside.length === 0) return found;
    await this.#commits.reach(this.#settledBy);
    const values = await this.#records.getMany(
      outside.map(([, { rank, seq }]) => Buffer.from(keys.item(this.id, rank, seq))),
    );
    for (const [n, [index, place]] of outside.entries())
      found[index] = values[n] && this.#codec.read(values[n], place, this);
    return found;
  }

  /** The item at `index` in the window, unless its rank is above `rankMax`. */
  at(index: number, rankMax = Number.POSITIVE_INFINITY): Items[K] | undefined {
    const item = this.#window.at(index);
    return item && this.#codec.rank(item) <= rankMax ? item : undefined;
  }

  #inWindow(rank: number, seq: number): boolean {
    const boundary = this.#boundary;
    return rank === boundary.rank ? seq < boundary.seq : rank < boundary.rank;
  }

  #indexOf({ rank, seq }: Position): number {
    const rankOf = this.#codec.rank;
    return this.#window.firstWhere((item) => (rankOf(item) === rank ? item.seq >= seq : rankOf(item) > rank));
  }

  #positionAt(index: number): Position {
    const item = this.#window.at(index);
    return item ? { rank: this.#codec.rank(item), seq: item.seq } : this.#boundary;
  }

  #count(item: Items[Kind], rank: number, change: 1 | -1): void {
    this.count += change;
    this.timeline?.note(rank, change);
    if (!('ref' in item)) return;
    this.bodyBytes += change * item.ref.bodyBytes;
    if (change < 0) this.removedBytes += item.ref.bytes;
    if (item.state === 'parked') this.#countReason(item.reason, change);
  }

  #countReason(reason: ParkReason, change: number): void {
    const { [reason]: before = 0, ...others } = this.reasons ?? {};
    this.reasons = before + change > 0 ? { ...others, [reason]: before + change } : others;
  }
}
