/*
 * The seam between the core, which decides, and a store, which remembers.
 *
 * All change happens in steps. The core says what it needs, the store reads that into a view, the core
 * decides, and the store commits the changes atomically. Steps take turns, over all nodes.
 * A store knows no rules of routing, overflow or dead letters.
 */
import type { Content, ContentRef } from '../core/message/content.ts';
import type {
  Entry,
  Held,
  LaneCounts,
  LaneId,
  Leased,
  Loaded,
  NodeId,
  Pending,
  QueueId,
  Ready,
  ReasonCounts,
  Scheduled,
  Seat,
} from '../core/message/entry.ts';

export interface Budget {
  readonly count: number;
  /** Of content. The entry that crosses it is still supplied, so a large message is never stuck. */
  readonly bytes: number;
}

/**
 * A small named record that changes in the same commit as messages do. With a `dueAt` it is also a timer.
 * Its name is a kind, a colon, and then a scoped key or a queue's id: deleting a vhost relies on that.
 */
export interface Memo {
  readonly name: string;
  readonly value: string;
  readonly dueAt: number;
}

/** Where a lease was first put. It is found from there even after it has been extended. */
export type LeasePlace = Pick<Leased, 'queue' | 'seq' | 'deadline'>;

export interface Needs {
  /** Someone is waiting for an answer, so what the step sees must be durable even if it changes nothing. */
  readonly answering: boolean;
  /** How much to claim of what is due. Lanes and queues take turns. */
  readonly due: Budget | undefined;
  /** The queues whose depth is needed, and how much to claim from the head of each. */
  readonly queues: ReadonlyMap<QueueId, Budget>;
  /** The content to supply for all queues together. They are served in order, so the last may get no heads. */
  readonly headBytes: number;
  /** By address. */
  readonly contents: ReadonlyMap<number, ContentRef>;
  readonly memos: ReadonlySet<string>;
  /** Pending entries, by their scoped key and by their formatted id. */
  readonly keys: ReadonlySet<string>;
  readonly ids: ReadonlySet<string>;
  /** Leases that have a deadline, under names of the core's choosing. */
  readonly leases: ReadonlyMap<string, LeasePlace>;
  /** The first blocked entries of a group that come after `seq`, likewise. */
  readonly blocked: ReadonlyMap<string, Seat & { readonly count: number }>;
}

export interface QueueView {
  /** Ready messages, and the bytes of their bodies. */
  readonly count: number;
  readonly bodyBytes: number;
  /** How many of them are blocked. */
  readonly blocked: number;
  /** No ready message expires before this. */
  readonly firstExpiryAt: number;
  /** The first ready messages that are not blocked, by priority and then `seq`. */
  readonly heads: readonly Loaded<Ready>[];
}

/** A claim lasts for the step. Whatever the changes do not remove stays where it was. */
export interface View {
  /** The store's clock, which is the authority. */
  readonly now: number;
  readonly topology: StoredTopology;
  /** The nodes that have not ended. */
  readonly nodes: ReadonlySet<NodeId>;
  /** Scheduled messages that are due, ready ones that have expired, and leases whose node or time has ended. */
  readonly due: readonly Loaded<Scheduled | Ready | Leased>[];
  /** Held messages whose `checkAt` has come. */
  readonly dueChecks: readonly Held[];
  readonly dueMemos: readonly Memo[];
  /** Every stored entry has a lower `seq`, and no later one will. */
  readonly nextSeq: number;
  /** Rises with every step that changes something, and with nothing else. */
  readonly revision: number;
  /** Each of these maps has all that the needs named: undefined for a content that is damaged, or what does not exist. */
  readonly contents: ReadonlyMap<number, Content | undefined>;
  /** The due memos are here too. */
  readonly memos: ReadonlyMap<string, Memo | undefined>;
  readonly keys: ReadonlyMap<string, Pending | undefined>;
  readonly ids: ReadonlyMap<string, Pending | undefined>;
  readonly leases: ReadonlyMap<string, Leased | undefined>;
  readonly blocked: ReadonlyMap<string, readonly Ready[]>;
  /** A store must answer for the queues in the needs, and may answer for others. */
  queue(id: QueueId): QueueView | undefined;
  /** The pending messages of the lanes whose ids begin like this. */
  countPending(lanePrefix: string): number;
  /** How many of those lanes hold any. Both look at every lane. */
  countLanes(lanePrefix: string): number;
  /** No more lanes than this hold messages, in all vhosts together. */
  readonly lanesAtMost: number;
  holdsPending(lane: LaneId): boolean;
}

export interface Changes {
  /** Definitions by key, undefined to delete. Any change here raises the topology version by one. */
  readonly topology: Map<string, string | undefined>;
  /** Queues that lose all their ready messages, however many. A step that purges a queue moves none of its entries. */
  readonly purged: QueueId[];
  /** New contents. The store gives each its address, and keeps it while an entry refers to it. */
  readonly contents: Content[];
  readonly removed: Entry[];
  /** Unnumbered entries are numbered in this order. */
  readonly added: Entry[];
  /** Those of `added` that the same step removed again. They are numbered, so that they have ids, and not stored. */
  readonly withdrawn: Set<Entry>;
  /**
   * Memos by name, undefined to delete. Each must have been in the view.
   * A value is read after the entries are numbered, so a getter can put their ids in it.
   */
  readonly memos: Map<string, Memo | undefined>;
  /** Lanes that this node is not to be offered as due before these times, or until the topology changes. It is not stored. */
  readonly deferred: Map<LaneId, number>;
  /** Raises the counters that are lower, before the other changes. For entries and definitions from another store. */
  readonly floor?: { readonly topologyVersion: number; readonly nextSeq: number } | undefined;
}

/** Later steps see the changes at once. Nobody may be told of them before `durable`, which settle in step order. */
export interface Accepted {
  readonly durable: Promise<void>;
}

export interface StoredTopology {
  readonly version: number;
  readonly definitions: ReadonlyMap<string, string>;
}

export interface Counts {
  readonly lanes: ReadonlyMap<LaneId, LaneCounts>;
  readonly queues: ReadonlyMap<QueueId, { readonly ready: number; readonly leased: number }>;
  /** Of each lane that has parked messages. */
  readonly parkedByReason: ReadonlyMap<LaneId, ReasonCounts>;
  /** Of each lane that has scheduled messages. None is due before it. */
  readonly firstDueAt: ReadonlyMap<LaneId, number>;
  /** Leases of nodes that have ended, which have yet to go back to their queues. */
  readonly abandoned: number;
}

export interface DueQuery {
  readonly lanes: readonly LaneId[];
  readonly states: readonly Pending['state'][];
  /** The first place that may be returned. */
  readonly from: { readonly dueAt: number; readonly seq: number };
  readonly limit: number;
}

export interface OfferQuery {
  /** Asked of each lane that has offers. */
  admits(lane: LaneId): boolean;
  readonly producerGroup: string | undefined;
  /** The user whose messages alone are wanted from that lane, if not everybody's are. */
  onlyFrom(lane: LaneId): string | undefined;
  readonly limit: number;
}

export interface TimelineQuery {
  readonly lanes: readonly LaneId[];
  /** Both in whole minutes. */
  readonly from: number;
  readonly bucketMs: number;
  readonly buckets: number;
}

export interface NameQuery {
  readonly prefix: string;
  readonly after: string | undefined;
  readonly limit: number;
}

/** A place in the order of all entries, which means something only to the store that gave it. It outlasts a restart. */
export type EntryCursor = readonly [list: number, rank: number, seq: number];

export interface EntryPage {
  readonly entries: readonly Entry[];
  /** Undefined after the last page. */
  readonly next: EntryCursor | undefined;
}

/** Why publishers should wait: `busy` passes by itself in moments, and the others may not. */
export type Pressure = 'busy' | 'disk-low' | 'store-away';

/** How things stand after other nodes' commits. */
export interface News {
  /** Queues that may have gained ready messages. */
  readonly stocked: readonly QueueId[];
  /** Lanes that may have gained offered check-backs. */
  readonly offered: readonly LaneId[];
  readonly topologyVersion: number;
  readonly nodes: ReadonlySet<NodeId>;
}

export interface StoreWatcher {
  /** Something is due. Signalled again after any step that leaves some of it. */
  due(): void;
  changed(news: News): void;
  pressure(pressure: Pressure | undefined): void;
  /** The store refuses all further steps: it can no longer be trusted, or with `Fenced`, this node has been given up. */
  failed(error: Error): void;
}

export interface Store {
  readonly node: NodeId;
  /**
   * How many requests, due messages and deliveries a step should take, of each. Where a step costs little, small ones
   * are faster: they stay in the processor's cache, leave less for the garbage collector to keep, and overlap the syncs.
   */
  readonly stepSize: number;
  /** Called once, before the first step. */
  watch(watcher: StoreWatcher): void;
  /**
   * A node runs one step at a time. `decide` may be called many times, and only its last result counts.
   * It returns nothing when it has added to `needs`, and is then given a wider view.
   */
  step(needs: Needs, decide: (view: View) => Changes | undefined): Promise<Accepted>;
  /** Exact, and with no scan. Lanes and queues that hold nothing are left out. */
  counts(): Promise<Counts>;
  /** How many scheduled messages fall due in each bucket, likewise. */
  countByDueTime(query: TimelineQuery): Promise<number[]>;
  /**
   * Pages run beside the steps, so what they return may be gone already. They miss nothing that stays in its place.
   * This one is by due time and then `seq`, and the others by the name's UTF-8. A page that is short is the last.
   */
  pageByDueTime(query: DueQuery): Promise<Pending[]>;
  pageByKey(query: NameQuery): Promise<Pending[]>;
  /** The first held messages that are `offered`. */
  pageOffers(query: OfferQuery): Promise<Held[]>;
  pageMemos(query: NameQuery): Promise<Memo[]>;
  /** Every entry once, whatever its state, in an order that is stable while the store does not change. */
  pageEntries(from: EntryCursor | undefined, budget: Budget): Promise<EntryPage>;
  /** The node is stopping: from now on a step fails instead of waiting for a store that is away. */
  hurry(): void;
  close(): Promise<void>;
}
