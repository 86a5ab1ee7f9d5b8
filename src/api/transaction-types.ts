/* What goes over `/v1` for a transaction's message, which is held until it is committed or rolled back. */
import type { Duration, Timestamp } from './types.ts';

export interface HoldInput {
  /** Who is asked what became of the transaction, if its sender stays silent. */
  producerGroup?: string;
  /** Until the first check-back: 6 s unless set. */
  checkAfter?: Duration;
  /** Between check-backs: a minute unless set, and at least a second. */
  checkEvery?: Duration;
  /** After this many, 15 unless set, it is parked as `unresolved`. */
  checksMax?: number;
}

export interface Hold {
  producerGroup?: string;
  /** Check-backs so far, whether or not anybody took them. */
  checks: number;
  checksMax: number;
  /** Milliseconds. */
  checkEvery: number;
  /** When the next is made, or after the last, when the message is parked. */
  checkAt: Timestamp;
}

export interface Resolved {
  id: string;
  outcome: 'committed' | 'rolled-back';
  /** When a committed message is released. */
  dueAt?: Timestamp;
  /** The same had been asked before, and nothing changed now. */
  repeated: boolean;
}

/** Whose check-backs to take. With no queue, exchange or topic, those of every lane that the caller may send to. */
export interface CheckBackChoice {
  /** Without it, those of the messages that were held with none. */
  producerGroup?: string;
  queue?: string;
  exchange?: string;
  topic?: string;
}

export interface CheckBackInput extends CheckBackChoice {
  /** 1 unless set, and at most 1,000. */
  max?: number;
  /** How long to wait for the first: 0 unless set, and at most 60 s. */
  wait?: Duration;
}
