import {
  type LaneId,
  NEVER,
  NONE_PENDING,
  type NodeId,
  PENDING_STATES,
  type Pending,
  type ReasonCounts,
} from '../../core/message/entry.ts';
import { hashOfLane } from '../../core/message/id.ts';
import type { Counts } from '../store.ts';
import { Agenda } from './agenda.ts';
import type { Kind } from './items.ts';
import { List, type ListRecord } from './list.ts';
import type { Commits, Records } from './medium.ts';

type LaneList = List<Pending['state']>;

/** Over all windows, however many lists there are. */
const IN_MEMORY_ITEMS_MAX = 100_000;

const TIMED: ReadonlySet<Kind> = new Set(['scheduled', 'checks', 'expiring', 'lent', 'memos']);

const isPending = (kind: Kind): kind is Pending['state'] => (PENDING_STATES as readonly Kind[]).includes(kind);

/** All the lists: their names, when each is next due, and how much of them is in memory. */
export class Catalog {
  readonly agenda = new Agenda<List>();
  /** Purged lists, to be cleared in the background. */
  readonly discarded = new Set<List>();
  /** Lanes whose timelines are to be folded. */
  readonly toFold = new Set<List>();
  /** Told of each list of scheduled messages that has changed. */
  onLane: (list: List<'scheduled'>) => void = () => {};
  readonly #records: Records;
  readonly #commits: Commits;
  readonly #node: NodeId;
  readonly #all = new Map<number, List>();
  readonly #byLaneHash = new Map<number, LaneList[]>();
  /** The leases of other nodes, by node and queue. */
  readonly #foreign = new Map<string, List>();
  #nodes: ReadonlySet<NodeId>;
  readonly #byOwner: { readonly [K in Kind]: Map<string, List<K>> } = {
    scheduled: new Map(),
    held: new Map(),
    checks: new Map(),
    offered: new Map(),
    parked: new Map(),
    ready: new Map(),
    blocked: new Map(),
    expiring: new Map(),
    leased: new Map(),
    lent: new Map(),
    extended: new Map(),
    memos: new Map(),
  };
  readonly #deferred = new Map<List, number>();
  readonly #touched = new Set<List>();
  readonly #unsaved = new Set<List>();
  /** Empty at the last sweep, and untouched since. */
  readonly #idle = new Set<List>();
  /** The size of each window that is not empty, least recently used first. */
  readonly #windows = new Map<List, number>();
  #inMemory = 0;

  constructor(records: Records, commits: Commits, node: NodeId) {
    this.#records = records;
    this.#commits = commits;
    this.#node = node;
    this.#nodes = new Set([node]);
  }

  /** The nodes that have not ended. It is a new set whenever that changes. */
  get nodes(): ReadonlySet<NodeId> {
    return this.#nodes;
  }

  setNodes(nodes: readonly NodeId[]): void {
    if (nodes.length === this.#nodes.size && nodes.every((node) => this.#nodes.has(node))) return;
    this.#nodes = new Set(nodes);
    for (const list of this.#foreign.values()) this.agenda.set(list, this.#dueAt(list));
  }

  /** Takes in a list as it was stored, by an earlier run or another node. None of its items is read. */
  adopt(record: ListRecord): void {
    const list = this.#all.get(record.id) ?? this.#register(record);
    list.adopt(record);
    if (record.discarded && !list.discarded) this.discard(list);
    for (const set of [this.#touched, this.#unsaved, this.#idle]) set.delete(list);
    this.#reconsider(list);
    this.#noteFold(list);
  }

  /** The list must be empty. */
  forget(id: number): void {
    const list = this.#all.get(id);
    if (!list) return;
    this.#all.delete(id);
    this.#deferred.delete(list);
    this.#hashLane(list, false);
    this.#unname(list);
    for (const set of [this.discarded, this.toFold, this.#unsaved, this.#idle]) set.delete(list);
  }

  get size(): number {
    return this.#all.size;
  }

  records(): ListRecord[] {
    return Array.from(this.#all.values(), (list) => list.record);
  }

  /** Those that hold something and are not purged, by id from `first` on. */
  listsFrom(first: number): List[] {
    const lists = [...this.#all.values()].filter(({ id, count, discarded }) => id >= first && count > 0 && !discarded);
    return lists.sort((a, b) => a.id - b.id);
  }

  get items(): number {
    let items = 0;
    for (const list of this.#all.values()) items += list.count;
    return items;
  }

  find<K extends Kind>(kind: K, owner: string, node?: NodeId): List<K> | undefined {
    if (node === undefined || node === this.#node) return this.#byOwner[kind].get(owner);
    return this.#foreign.get(`${node} ${owner}`) as List<K> | undefined;
  }

  all<K extends Kind>(kind: K): List<K>[] {
    return [...this.#byOwner[kind].values()];
  }

  byId(id: number): List | undefined {
    return this.#all.get(id);
  }

  lanesHashedTo(hash: number): readonly LaneList[] {
    return this.#byLaneHash.get(hash) ?? [];
  }

  /** The list, made if need be, and noted as changed. */
  change<K extends Kind>(kind: K, owner: string, node?: NodeId): List<K> {
    const list =
      this.find(kind, owner, node) ??
      this.#register({
        id: this.#commits.head.nextList++,
        kind,
        owner,
        node,
        count: 0,
        bodyBytes: 0,
        cursor: undefined,
      });
    this.#touched.add(list);
    return list;
  }

  /** Notes that a step has used the list. */
  touch(list: List): void {
    this.#touched.add(list);
  }

  /** Takes no time, however long the list is: it only loses its name. */
  discard(list: List): void {
    this.#unname(list);
    list.discarded = true;
    list.shrink(0);
    this.discarded.add(list);
    this.#touched.add(list);
  }

  /** The lane's messages are not due before `until`. */
  defer(lane: LaneId, until: number): void {
    const list = this.find('scheduled', lane);
    if (!list) return;
    this.#deferred.set(list, until);
    this.#touched.add(list);
  }

  endDeferrals(): void {
    const lists = [...this.#deferred.keys()];
    this.#deferred.clear();
    for (const list of lists) this.agenda.set(list, this.#dueAt(list));
  }

  /** Notes a change made outside a step. */
  save(list: List): void {
    this.#unsaved.add(list);
  }

  /** Ends a step. Windows shrink only here, when no step relies on them. */
  review(now: number): void {
    for (const list of this.#touched) {
      this.#unsaved.add(list);
      this.#idle.delete(list);
      if (list.kind === 'scheduled' || list.kind === 'checks' || list.kind === 'expiring') list.shedDistant(now);
      this.#reconsider(list);
    }
    this.#touched.clear();
    for (const list of this.#windows.keys()) {
      if (this.#inMemory <= IN_MEMORY_ITEMS_MAX) break;
      list.shrink(0);
      this.#account(list);
    }
  }

  /** The lists that the gathering commit must store. It may add to that commit. */
  takeUnsaved(): ListRecord[] {
    for (const list of this.#unsaved) {
      list.timeline?.seal(list.count === 0);
      this.#noteFold(list);
    }
    const records = Array.from(this.#unsaved, (list) => list.record);
    this.#unsaved.clear();
    return records;
  }

  /** Forgets the lists that have stayed empty since the last call. `more` says that another call may find some. */
  sweep(): { dropped: number[]; more: boolean } {
    const dropped: number[] = [];
    for (const list of this.#all.values()) {
      if (list.count > 0 || this.#touched.has(list) || list.timeline?.needsFold(true)) continue;
      if (this.#idle.has(list)) dropped.push(list.id);
      else this.#idle.add(list);
    }
    for (const id of dropped) this.forget(id);
    return { dropped, more: this.#idle.size > 0 };
  }

  countPending(lanePrefix: string): number {
    let count = 0;
    for (const state of PENDING_STATES) {
      for (const list of this.#byOwner[state].values()) if (list.owner.startsWith(lanePrefix)) count += list.count;
    }
    return count;
  }

  countLanes(lanePrefix: string): number {
    const lanes = new Set<LaneId>();
    for (const state of PENDING_STATES) {
      for (const { owner, count } of this.#byOwner[state].values())
        if (count > 0 && owner.startsWith(lanePrefix)) lanes.add(owner);
    }
    return lanes.size;
  }

  get lanesAtMost(): number {
    return this.#byOwner.scheduled.size + this.#byOwner.held.size + this.#byOwner.parked.size;
  }

  counts(): Counts {
    const firstDueAt = new Map<LaneId, number>();
    const parkedByReason = new Map<LaneId, ReasonCounts>();
    const lanes = new Map<string, Record<Pending['state'], number>>();
    const queues = new Map<string, { ready: number; leased: number }>();
    for (const { kind, owner, count, discarded, firstRank, reasons = {} } of this.#all.values()) {
      if (count === 0 || discarded) continue;
      if (isPending(kind)) {
        const lane = lanes.get(owner) ?? { ...NONE_PENDING };
        lane[kind] += count;
        lanes.set(owner, lane);
        if (kind === 'scheduled') firstDueAt.set(owner, firstRank);
        else if (kind === 'parked') parkedByReason.set(owner, reasons);
      } else if (kind === 'ready' || kind === 'blocked' || kind === 'leased' || kind === 'lent') {
        const queue = queues.get(owner) ?? { ready: 0, leased: 0 };
        queue[kind === 'ready' || kind === 'blocked' ? 'ready' : 'leased'] += count;
        queues.set(owner, queue);
      }
    }
    return {
      lanes,
      queues,
      parkedByReason,
      firstDueAt,
      abandoned: [...this.#foreign.values()].reduce((sum, list) => sum + (this.#isAbandoned(list) ? list.count : 0), 0),
    };
  }

  #register<K extends Kind>(record: ListRecord<K>): List<K> {
    const list = new List(record, this.#records, this.#commits);
    this.#all.set(list.id, list);
    this.#hashLane(list, true);
    if (list.discarded) this.discarded.add(list);
    else if (list.node !== undefined && list.node !== this.#node) this.#foreign.set(`${list.node} ${list.owner}`, list);
    else this.#byOwner[list.kind].set(list.owner, list);
    return list;
  }

  #unname(list: List): void {
    if (this.#byOwner[list.kind].get(list.owner) === list) this.#byOwner[list.kind].delete(list.owner);
    else this.#foreign.delete(`${list.node} ${list.owner}`);
  }

  #hashLane(list: List, exists: boolean): void {
    if (!isPending(list.kind)) return;
    const hash = hashOfLane(list.owner);
    const lists = this.lanesHashedTo(hash).filter((other) => other !== list);
    if (exists) lists.push(list as LaneList);
    if (lists.length > 0) this.#byLaneHash.set(hash, lists);
    else this.#byLaneHash.delete(hash);
  }

  #isAbandoned({ node }: List): boolean {
    return node !== undefined && node !== this.#node && !this.#nodes.has(node);
  }

  #dueAt(list: List): number {
    const timed = TIMED.has(list.kind) || this.#isAbandoned(list);
    return timed && !list.discarded ? Math.max(list.firstRank, this.#deferred.get(list) ?? 0) : NEVER;
  }

  #reconsider(list: List): void {
    this.agenda.set(list, this.#dueAt(list));
    this.#account(list);
    if (list.kind === 'scheduled') this.onLane(list as List<'scheduled'>);
  }

  #noteFold(list: List): void {
    if (list.timeline?.needsFold(list.count === 0)) this.toFold.add(list);
    else this.toFold.delete(list);
  }

  #account(list: List): void {
    const size = list.discarded ? 0 : list.inMemory;
    this.#inMemory += size - (this.#windows.get(list) ?? 0);
    this.#windows.delete(list);
    if (size > 0) this.#windows.set(list, size);
  }
}
