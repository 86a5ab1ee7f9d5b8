/*
 * The seam between the core, which decides, and a store, which remembers.
 *
 * All change happens in steps. The core says what it needs, the store locks that and supplies a view, the core
 * decides, and the store commits the changes atomically. A store knows no rules of routing, overflow or dead letters.
 */
import type { Content } from '../core/message/content.ts';
import type { Entry, LaneId, Leased, Loaded, NodeId, QueueId, Ready, Scheduled } from '../core/message/entry.ts';

export interface Budget {
  readonly count: number;
  /** Of content. The entry that crosses it is still supplied, so a large message is never stuck. */
  readonly bytes: number;
}

/** A small named record that changes in the same commit as messages do. With a `dueAt` it is also a timer. */
export interface Memo {
  readonly name: string;
  readonly value: string;
  readonly dueAt: number;
}

export interface Needs {
  readonly topologyVersion: number;
  /** How much to claim of what is due. Lanes and queues take turns. */
  readonly due: Budget | undefined;
  /** The queues whose depth is needed, and how much to claim from the head of each. */
  readonly queues: ReadonlyMap<QueueId, Budget>;
  /** The content to supply for all queues together. They are served in order, so the last may get no heads. */
  readonly headBytes: number;
  /** Leases of this node whose content is needed. */
  readonly leases: readonly Leased[];
  readonly memos: ReadonlySet<string>;
}

export interface QueueView {
  /** Ready messages, and the bytes of their bodies. */
  readonly count: number;
  readonly bodyBytes: number;
  /** No ready message expires before this. */
  readonly firstExpiryAt: number;
  /** The first ready messages, by priority and then `seq`. */
  readonly heads: readonly Loaded<Ready>[];
}

/** A claim lasts for the step. Whatever the changes do not remove stays where it was. */
export interface View {
  /** The store's clock, which is the authority. */
  readonly now: number;
  /** Scheduled messages that are due, ready ones that have expired, and leases whose node has ended. */
  readonly due: readonly Loaded<Scheduled | Ready | Leased>[];
  readonly dueMemos: readonly Memo[];
  /** One for each lease in the needs. */
  readonly leases: readonly Loaded<Leased>[];
  /** One for each name in the needs, undefined if there is no such memo. */
  readonly memos: ReadonlyMap<string, Memo | undefined>;
  /** A store must answer for the queues in the needs, and may answer for others. */
  queue(id: QueueId): QueueView | undefined;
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
  /** Memos by name, undefined to delete. Each must have been in the view. */
  readonly memos: Map<string, Memo | undefined>;
}

export type StepResult =
  /** Later steps see the changes at once. Nobody may be told of them before `durable`, which settle in step order. */
  | { readonly outcome: 'accepted'; readonly durable: Promise<void> }
  /** The core returned no changes, in order to ask for more. */
  | { readonly outcome: 'abandoned' }
  /** The topology version is not the store's. */
  | { readonly outcome: 'stale' };

export interface StoredTopology {
  readonly version: number;
  readonly definitions: ReadonlyMap<string, string>;
}

export interface Counts {
  readonly lanes: ReadonlyMap<LaneId, { readonly scheduled: number; readonly parked: number }>;
  readonly queues: ReadonlyMap<QueueId, { readonly ready: number; readonly leased: number }>;
}

/** Why publishers should wait: `busy` passes by itself in moments, and `disk-low` may not. */
export type Pressure = 'busy' | 'disk-low';

export interface StoreWatcher {
  /** Something is due. Signalled again after any step that leaves some of it. */
  due(): void;
  pressure(pressure: Pressure | undefined): void;
  /** The store can no longer be trusted, and refuses all further steps. */
  failed(error: Error): void;
}

export interface Store {
  readonly node: NodeId;
  /** Called once, before the first step. */
  watch(watcher: StoreWatcher): void;
  readTopology(): Promise<StoredTopology>;
  /** A node runs one step at a time. `decide` must have no effect outside its result, which may be thrown away. */
  step(needs: Needs, decide: (view: View) => Changes | undefined): Promise<StepResult>;
  /** Exact, and with no scan. Lanes and queues that hold nothing are left out. */
  counts(): Promise<Counts>;
  close(): Promise<void>;
}
