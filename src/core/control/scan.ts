/* Finding the pending messages that a filter chooses, a page at a time and beside the steps. */
import type { Counts, Store } from '../../store/store.ts';
import type { Resource } from '../access/rights.ts';
import { Refusal } from '../errors.ts';
import { type LaneId, NONE_PENDING, PENDING_STATES, type Pending } from '../message/entry.ts';
import { scopedKey, unscopedKey } from '../message/labels.ts';
import { laneId, laneOf } from '../topology/lane.ts';
import type { Filter, Page, Paging } from './types.ts';

const KEYS_PER_READ_MAX = 2048;
/** Reasons have no index, so a page by reason reads on past the others, this far. */
const BY_REASON = { reads: 8, entriesPerRead: 2048 };

/** A page ends with the entry that crosses `max`. */
export interface PageBudget {
  readonly max: number;
  weigh(entry: Pending): number;
}

const UNBOUNDED: PageBudget = { max: Number.POSITIVE_INFINITY, weigh: () => 0 };

export class Scan {
  readonly #store: Store;
  readonly #vhost: string;
  readonly #filter: Filter;
  readonly #lane: LaneId | undefined;
  readonly #admits: (lane: Resource) => boolean;

  /** Lanes that it does not admit leave no trace in a page, a cursor or a count. */
  constructor(store: Store, vhost: string, filter: Filter, admits: (lane: Resource) => boolean) {
    this.#admits = admits;
    this.#store = store;
    this.#vhost = vhost;
    this.#filter = filter.reason ? { ...filter, state: 'parked' } : filter;
    this.#lane = filter.lane && laneId({ vhost, ...filter.lane });
  }

  /** It looks at a bounded number of entries, so a page may be short and still have a next. */
  async page({ limit, cursor }: Paging, { max, weigh }: PageBudget = UNBOUNDED): Promise<Page<Pending>> {
    const items: Pending[] = [];
    let weight = 0;
    const hasRoom = (): boolean => items.length < limit && weight < max;
    for (let reads = 1, size = limit, next = cursor; ; reads++, size = BY_REASON.entriesPerRead) {
      const found = await this.#read(next, size + 1);
      let seen = 0;
      for (; seen < Math.min(found.length, size) && hasRoom(); seen++) {
        const entry = found[seen] as Pending;
        if (!this.#matches(entry)) continue;
        items.push(entry);
        weight += weigh(entry);
      }
      next = seen < found.length ? this.#cursorAfter(found[seen - 1] as Pending) : undefined;
      if (!next || !hasRoom() || !this.#filter.reason || reads === BY_REASON.reads) return { items, next };
    }
  }

  /** Undefined if only a scan could tell. */
  async knownCount(): Promise<number | undefined> {
    const { keyPrefix, dueFrom, dueBefore } = this.#filter;
    if (keyPrefix !== undefined || dueFrom !== undefined || dueBefore !== undefined) return undefined;
    const counts = await this.#store.counts();
    return this.lanesIn(counts).reduce((total, lane) => total + this.#countIn(lane, counts), 0);
  }

  async count(): Promise<number> {
    const known = await this.knownCount();
    if (known !== undefined) return known;
    let total = 0;
    let cursor: string | undefined;
    do {
      const { items, next } = await this.page({ limit: 2048, cursor });
      total += items.length;
      cursor = next;
    } while (cursor);
    return total;
  }

  lanesIn({ lanes }: Counts): LaneId[] {
    return this.#admitted(this.#lane ? [this.#lane] : lanes.keys());
  }

  async #read(cursor: string | undefined, limit: number): Promise<Pending[]> {
    const { keyPrefix, state, dueFrom = 0, dueBefore = Number.POSITIVE_INFINITY } = this.#filter;
    if (keyPrefix !== undefined) {
      const after = cursor === undefined ? undefined : scopedKey(this.#vhost, nameIn(cursor));
      return this.#readByKey(scopedKey(this.#vhost, keyPrefix), after, limit);
    }
    const start = { dueAt: Math.max(0, dueFrom), seq: 0 };
    const next = cursor === undefined ? start : placeIn(cursor);
    const lanes = await this.#lanesToRead();
    const from = next.dueAt < start.dueAt ? start : next;
    const found = await this.#store.pageByDueTime({ lanes, states: state ? [state] : PENDING_STATES, from, limit });
    return found.filter(({ dueAt }) => dueAt < dueBefore);
  }

  async #lanesToRead(): Promise<LaneId[]> {
    const { reason } = this.#filter;
    if (this.#lane && !reason) return this.#admitted([this.#lane]);
    const counts = await this.#store.counts();
    return this.lanesIn(counts).filter((lane) => this.#countIn(lane, counts) !== 0);
  }

  /** Of the filter's state and reason. */
  #countIn(lane: LaneId, { lanes, parkedByReason }: Counts): number {
    const { state, reason } = this.#filter;
    const counts = lanes.get(lane) ?? NONE_PENDING;
    if (!reason) return state ? counts[state] : counts.scheduled + counts.held + counts.parked;
    return parkedByReason.get(lane)?.[reason] ?? 0;
  }

  async #readByKey(prefix: string, start: string | undefined, limit: number): Promise<Pending[]> {
    const found: Pending[] = [];
    for (let after = start, size = limit; ; size = Math.max(limit, KEYS_PER_READ_MAX)) {
      const page = await this.#store.pageByKey({ prefix, after, limit: size });
      const lanes = new Set(this.#admitted(new Set(page.map(({ lane }) => lane))));
      for (const entry of page) if (lanes.has(entry.lane)) found.push(entry);
      if (found.length >= limit || page.length < size) return found.slice(0, limit);
      after = page.at(-1)?.key;
    }
  }

  #admitted(ids: Iterable<LaneId>): LaneId[] {
    return [...ids].filter((id) => {
      const lane = laneOf(id);
      return lane.vhost === this.#vhost && this.#admits(lane);
    });
  }

  #matches(entry: Pending): boolean {
    const { state, lane, dueAt } = entry;
    const { reason, dueFrom = 0, dueBefore = Number.POSITIVE_INFINITY } = this.#filter;
    if (reason && (entry.state !== 'parked' || entry.reason !== reason)) return false;
    return (
      state === (this.#filter.state ?? state) && lane === (this.#lane ?? lane) && dueAt >= dueFrom && dueAt < dueBefore
    );
  }

  #cursorAfter({ key, dueAt, seq }: Pending): string {
    if (this.#filter.keyPrefix !== undefined) return cursorAfterName(unscopedKey(this.#vhost, key as string));
    return `t${dueAt.toString(36)}.${(seq + 1).toString(36)}`;
  }
}

export function cursorAfterName(name: string): string {
  return `n${Buffer.from(name).toString('base64url')}`;
}

export function nameIn(cursor: string): string {
  const name = Buffer.from(cursor.slice(1), 'base64url').toString();
  if (cursorAfterName(name) !== cursor) throw badCursor();
  return name;
}

function placeIn(cursor: string): { dueAt: number; seq: number } {
  const [, dueAt, seq] = /^t([0-9a-z]{1,9})\.([0-9a-z]{1,10})$/.exec(cursor) ?? [];
  if (!dueAt || !seq) throw badCursor();
  return { dueAt: Number.parseInt(dueAt, 36), seq: Number.parseInt(seq, 36) };
}

function badCursor(): Refusal {
  return new Refusal('invalid-argument', 'cursor is not the next of an earlier page of this list');
}
