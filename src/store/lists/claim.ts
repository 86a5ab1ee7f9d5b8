import type { ContentRef } from '../../core/message/content.ts';
import {
  type Entry,
  type Held,
  type LaneId,
  type Leased,
  type Loaded,
  NEVER,
  PENDING_STATES,
  type Pending,
  type QueueId,
  type Ready,
} from '../../core/message/entry.ts';
import type { Budget, Needs, QueueView, View } from '../store.ts';
import type { Catalog } from './catalog.ts';
import type { Items, Kind, StoredMemo } from './items.ts';
import type { List } from './list.ts';
import type { Lists } from './lists.ts';
import type { Contents } from './medium.ts';

const DUE_LISTS_MAX = 64;
const NEARLY_DUE_MS = 1000;
/** Memos can be large, and each that is due has to be read. */
const DUE_MEMOS_MAX = 64;

/** What one step sees. Steps take turns, so a claim is only a look. */
export class Claim implements View {
  now: number;
  readonly nextSeq: number;
  readonly revision: number;
  readonly topology: View['topology'];
  readonly nodes: View['nodes'];
  due: View['due'] = [];
  readonly dueChecks: Held[] = [];
  dueMemos: StoredMemo[] = [];
  readonly contents: Contents;
  readonly memos = new Map<string, StoredMemo | undefined>();
  readonly keys = new Map<string, Pending | undefined>();
  readonly ids = new Map<string, Pending | undefined>();
  readonly leases = new Map<string, Leased | undefined>();
  readonly blocked = new Map<string, Ready[]>();
  /** The lists that have had their turn. */
  readonly served: List[] = [];
  readonly #lists: Lists;
  readonly #catalog: Catalog;
  readonly #heads = new Map<QueueId, Loaded<Ready>[]>();

  /** `contents` may hold what an earlier attempt has read. */
  constructor(lists: Lists, now: number, contents: Contents) {
    const { head } = lists.medium.commits;
    this.#lists = lists;
    this.#catalog = lists.catalog;
    this.nextSeq = head.nextSeq;
    this.revision = head.revision;
    this.topology = { version: head.topologyVersion, definitions: lists.definitions };
    this.nodes = lists.catalog.nodes;
    this.now = now;
    this.contents = contents;
  }

  async load(needs: Needs): Promise<void> {
    const { now } = this;
    const dueLists = needs.due ? this.#catalog.agenda.due(now, DUE_LISTS_MAX) : [];
    const share = Math.ceil((needs.due?.count ?? 0) / dueLists.length);
    const loads = dueLists.map((list) => this.#fill(list, share, now));
    for (const [id, { count }] of needs.queues) loads.push(this.#fill(this.#catalog.find('ready', id), count, NEVER));
    if (loads.some(Boolean)) await Promise.all(loads);

    const due = this.#takeDue(dueLists, share, needs.due?.bytes ?? 0);
    const heads = this.#takeHeads(needs);
    const unread = new Map<number, ContentRef>(needs.contents);
    for (const entries of [due, ...heads.values()]) for (const { ref } of entries) unread.set(ref.address, ref);
    for (const address of this.contents.keys()) unread.delete(address);
    const reads = this.#lookUp(needs);
    if (unread.size > 0) reads.push(this.#lists.medium.bodies.read([...unread.values()], this.contents));
    if (reads.length > 0) await Promise.all(reads);

    const withContent = <E extends Entry>(entry: E): Loaded<E> => ({
      entry,
      content: this.contents.get(entry.ref.address),
    });
    this.due = due.map(withContent) as View['due'];
    this.dueMemos = this.dueMemos.map(({ name }) => this.memos.get(name) as StoredMemo);
    for (const [id, entries] of heads) this.#heads.set(id, entries.map(withContent));
  }

  queue(id: QueueId): QueueView {
    const ready = this.#catalog.find('ready', id);
    const blocked = this.#catalog.find('blocked', id);
    return {
      count: (ready?.count ?? 0) + (blocked?.count ?? 0),
      bodyBytes: (ready?.bodyBytes ?? 0) + (blocked?.bodyBytes ?? 0),
      blocked: blocked?.count ?? 0,
      firstExpiryAt: this.#catalog.find('expiring', id)?.firstRank ?? NEVER,
      heads: this.#heads.get(id) ?? [],
    };
  }

  countPending(lanePrefix: string): number {
    return this.#catalog.countPending(lanePrefix);
  }

  countLanes(lanePrefix: string): number {
    return this.#catalog.countLanes(lanePrefix);
  }

  get lanesAtMost(): number {
    return this.#catalog.lanesAtMost;
  }

  holdsPending(lane: LaneId): boolean {
    return PENDING_STATES.some((state) => this.#catalog.find(state, lane)?.count);
  }

  #lookUp(needs: Needs): Promise<void>[] {
    const { memos, pending } = this.#lists;
    const reads: Promise<void>[] = [];
    const memoNames = [...needs.memos, ...this.dueMemos.map(({ name }) => name)];
    if (memoNames.length > 0) reads.push(memos.records.read(memoNames, this.memos));
    if (needs.keys.size > 0) reads.push(pending.keys.read(needs.keys, this.keys));
    if (needs.ids.size > 0) reads.push(pending.readIds(needs.ids, this.ids));
    if (needs.leases.size > 0) reads.push(this.#findLeases(needs.leases));
    for (const [name, { queue, group, seq, count }] of needs.blocked) {
      const found = this.#catalog.find('blocked', queue)?.from({ rank: group, seq }, count) ?? Promise.resolve([]);
      reads.push(
        found.then(
          (entries) =>
            void this.blocked.set(
              name,
              entries.filter((entry) => entry.group === group),
            ),
        ),
      );
    }
    return reads;
  }

  async #findLeases(wanted: Needs['leases']): Promise<void> {
    const byQueue = new Map<QueueId, { name: string; rank: number; seq: number }[]>();
    for (const [name, { queue, seq, deadline }] of wanted) {
      if (!byQueue.has(queue)) byQueue.set(queue, []);
      byQueue.get(queue)?.push({ name, rank: deadline, seq });
    }
    for (const [queue, places] of byQueue) {
      const found = await this.#catalog.find('lent', queue)?.find(places);
      for (const [index, { name }] of places.entries()) this.leases.set(name, found?.[index]);
      const missing = places.filter((_, index) => !found?.[index]).map((place) => ({ ...place, rank: 0 }));
      const extended = await this.#catalog.find('extended', queue)?.find(missing);
      for (const [index, { name }] of missing.entries()) this.leases.set(name, extended?.[index]);
    }
  }

  #fill(list: List | undefined, count: number, rankMax: number): Promise<void> | undefined {
    if (!list || list.holds(count, rankMax)) return undefined;
    this.#catalog.touch(list);
    return rankMax === NEVER ? list.load(count) : this.#fillDue(list, count, rankMax);
  }

  /** Usually only the first few are due, so it reads more only while all that it has read are, or nearly. */
  async #fillDue(list: List, count: number, now: number): Promise<void> {
    for (let wanted = 8; !list.holds(count, now + NEARLY_DUE_MS); wanted *= 8) await list.load(Math.min(wanted, count));
  }

  #takeDue(lists: readonly List[], share: number, bytesMax: number): Entry[] {
    const due: Entry[] = [];
    let bytes = 0;
    for (const list of lists) {
      if (bytes >= bytesMax) break;
      this.served.push(list);
      const taken = take(
        list,
        { count: list.kind === 'memos' ? Math.min(share, DUE_MEMOS_MAX) : share, bytes: bytesMax / lists.length },
        this.now,
      );
      bytes += taken.bytes;
      for (const item of taken.items) {
        if (!('ref' in item)) this.dueMemos.push(item);
        else if (item.state === 'held') this.dueChecks.push(item);
        else due.push(item);
      }
    }
    return due;
  }

  #takeHeads({ queues, headBytes }: Needs): Map<QueueId, Ready[]> {
    const heads = new Map<QueueId, Ready[]>();
    let left = headBytes;
    for (const [id, { count, bytes }] of queues) {
      const list = this.#catalog.find('ready', id);
      if (!list || left <= 0) continue;
      const taken = take(list, { count, bytes: Math.min(bytes, left, headBytes / Math.min(queues.size, 8)) }, NEVER);
      heads.set(id, taken.items);
      left -= taken.bytes;
    }
    return heads;
  }
}

function take<K extends Kind>(list: List<K>, budget: Budget, rankMax: number): { items: Items[K][]; bytes: number } {
  const items: Items[K][] = [];
  let bytes = 0;
  while (items.length < budget.count && bytes < budget.bytes) {
    const item = list.at(items.length, rankMax);
    if (!item) break;
    items.push(item);
    if ('ref' in item) bytes += item.ref.bytes;
  }
  return { items, bytes };
}
