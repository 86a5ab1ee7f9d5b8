/*
 * An entry is one copy of a message in one state. Every move removes an entry and adds others in the same commit.
 *
 *   publish ─► scheduled ─due─► route ─► ready ─► leased ─ack─► gone
 *                                 │        │         │
 *                                 ▼        └────┬────┘ expired, overflow, reject
 *                              parked ◄── dead-letter exchange
 */
import type { Content, ContentRef } from './content.ts';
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

export interface Scheduled extends Copy {
  readonly state: 'scheduled';
  readonly lane: LaneId;
  readonly dueAt: number;
  /** A dead letter waits in its exchange's lane when a step is too full to route it. */
  readonly cause: 'delay' | 'dead-letter';
}

interface InQueue extends Copy {
  readonly queue: QueueId;
  /** 0 to 255, highest first. */
  readonly priority: number;
  readonly expiresAt: number;
  /** How often it has been handed to a consumer. */
  readonly deliveries: number;
}

export interface Ready extends InQueue {
  readonly state: 'ready';
}

/** It keeps the `seq` that it had when ready, which is its place if it comes back. */
export interface Leased extends InQueue {
  readonly state: 'leased';
  readonly node: NodeId;
}

export type ParkReason =
  'no-route' | 'no-exchange' | 'cycle' | 'queue-full' | 'delivery-limit' | 'bad-delay' | 'corrupt';

export interface Parked extends Copy {
  readonly state: 'parked';
  readonly lane: LaneId;
  /** When it should have moved on. */
  readonly dueAt: number;
  readonly reason: ParkReason;
  /** The name of the one queue that it is meant for, if other queues may have had their copies. */
  readonly onlyQueue: string | undefined;
}

export type Entry = Scheduled | Ready | Leased | Parked;

export interface Loaded<E extends Entry> {
  readonly entry: E;
  /** Undefined if the stored bytes are damaged. */
  readonly content: Content | undefined;
}
