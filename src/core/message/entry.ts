/*
 * An entry is one copy of a message in one state. Every move removes an entry and adds others in the same commit.
 *
 *   publish ─► scheduled ─due─► route ─► ready ─► leased ─ack─► gone
 *                 │cancel         │        │         │
 *                 ▼               ▼        └────┬────┘ expired, overflow, reject
 *                gone          parked ◄── dead-letter exchange, or retry (scheduled again)
 *
 *   publish ─► held ─► scheduled at a commit, gone at a rollback, or parked after its last check-back
 */
import type { Content, ContentRef } from './content.ts';
import type { MessageId } from './id.ts';
import type { Journey } from './journey.ts';

/** Names one life of a queue: a queue that is deleted and declared again has a new id. */
export type QueueId = string;
/** See `laneId`. */
export type LaneId = string;
/** Names one run of one broker process. */
export type NodeId = string;

/** The `seq` of a new entry, which sorts behind all that are stored. */
export const UNNUMBERED = Number.POSITIVE_INFINITY;
export const NEVER = Number.POSITIVE_INFINITY;

interface Copy {
  /** The order of arrival. The store replaces `UNNUMBERED` when it accepts the entry. */
  seq: number;
  readonly ref: ContentRef;
  readonly journey: Journey;
}

/** The holder of a lease that ends at its deadline, and not with a node. */
export const NO_NODE: NodeId = '';

/** Stored by index, so only ever append. */
export const CAUSES = ['delay', 'dead-letter', 'retry', 'replay'] as const;
/** Why a message is in a lane. A dead letter waits in its exchange's lane when a step is too full to route it. */
export type Cause = (typeof CAUSES)[number];

interface InLane extends Copy {
  readonly lane: LaneId;
  /** For a parked message, when it should have moved on. */
  readonly dueAt: number;
  readonly cause: Cause;
  /** See `scopedKey`. */
  readonly key: string | undefined;
  /** Set if it has moved from the place that its id names. */
  readonly id: MessageId | undefined;
  /** The name of the one queue that it is meant for. It is then not routed. */
  readonly onlyQueue: string | undefined;
}

/** A message's place in a queue, which it keeps while it waits for a retry. */
export interface Seat {
  readonly queue: QueueId;
  readonly seq: number;
  readonly group: number;
}

export interface Scheduled extends InLane {
  readonly state: 'scheduled';
  readonly seat: Seat | undefined;
}

/** Whom to ask what became of a transaction, and when. It is plain JSON, for export. */
export interface Hold {
  readonly producerGroup?: string | undefined;
  /** Its sender. */
  readonly user: string;
  /** Check-backs so far, whether or not anybody took them. */
  readonly checks: number;
  readonly checksMax: number;
  readonly checkEveryMs: number;
  /** When the next is made, or after the last, when the message is parked. */
  readonly checkAt: number;
}

/** A transaction's half message. It is released at `dueAt` or at its commit, whichever is later. */
export interface Held extends InLane {
  readonly state: 'held';
  readonly hold: Hold;
  /** Its latest check-back waits for a producer to take it. */
  readonly offered: boolean;
}

interface InQueue extends Copy {
  readonly queue: QueueId;
  /** 0 to 255, highest first. */
  readonly priority: number;
  readonly expiresAt: number;
  /** How often it has been handed to a consumer. */
  readonly deliveries: number;
  /** See `groupIn`. */
  readonly group: number;
}

export interface Ready extends InQueue {
  readonly state: 'ready';
  /** Set aside behind an earlier message of its group. It counts and expires, but is never among the heads. */
  readonly blocked: boolean;
}

/** It keeps the `seq` that it had when ready, which is its place if it comes back. */
export interface Leased extends InQueue {
  readonly state: 'leased';
  /** A lease has a node or a deadline, never both. */
  readonly node: NodeId;
  readonly deadline: number;
  /** The deadline is not the first that it had. */
  readonly extended: boolean;
}

export const PARK_REASONS = [
  'no-route',
  'no-exchange',
  'cycle',
  'queue-full',
  'delivery-limit',
  'bad-delay',
  'corrupt',
  'refused',
  'unusable',
  'unresolved',
] as const;
export type ParkReason = (typeof PARK_REASONS)[number];
/** Only the reasons that some message has. */
export type ReasonCounts = Readonly<Partial<Record<ParkReason, number>>>;

export interface Parked extends InLane {
  readonly state: 'parked';
  readonly reason: ParkReason;
  /** Why a sink's far side refused it, or why a source's message is unusable. */
  readonly detail?: string | undefined;
  /** Where a source found it. */
  readonly origin?: string | undefined;
}

/** What can still be cancelled. */
export type Pending = Scheduled | Held | Parked;
export const PENDING_STATES = ['scheduled', 'held', 'parked'] as const;
export type LaneCounts = Readonly<Record<Pending['state'], number>>;
export const NONE_PENDING: LaneCounts = { scheduled: 0, held: 0, parked: 0 };
export type Entry = Pending | Ready | Leased;

export interface Loaded<E extends Entry> {
  readonly entry: E;
  /** Undefined if the stored bytes are damaged. */
  readonly content: Content | undefined;
}

/** Whether it is of a transaction that has been neither committed nor rolled back. */
export function isOpen(entry: Pending | undefined): boolean {
  return entry?.state === 'held' || (entry?.state === 'parked' && entry.reason === 'unresolved');
}
