/* What `History` gives. All of it is plain JSON, and times are epoch milliseconds by the store's clock. */
import type { Resource } from '../access/rights.ts';
import type { ParkReason } from '../message/entry.ts';
import type { DeathReason } from '../message/journey.ts';

export const TRACE_EVENT_TYPES = [
  'scheduled',
  'rescheduled',
  'replaced',
  'cancelled',
  'released',
  'delivered',
  'acked',
  'requeued',
  'retried',
  'dead-lettered',
  'dropped',
  'parked',
  'held',
  'checked',
  'committed',
  'rolled-back',
] as const;

export interface TraceEvent {
  readonly type: (typeof TRACE_EVENT_TYPES)[number];
  readonly at: number;
  /** The lane that it was pending in, or its queue. */
  readonly place: Resource;
  /** The user who asked for it, where one did. */
  readonly by?: string | undefined;
  /** For `scheduled`, `rescheduled`, `held`, `committed` and `retried`. */
  readonly dueAt?: number | undefined;
  /** For `released`: from the due time until the release was on disk. */
  readonly lateMs?: number | undefined;
  /** For `delivered` and `checked`, from 1. */
  readonly attempt?: number | undefined;
  /** For `dead-lettered`, `dropped` and `parked`. */
  readonly reason?: DeathReason | ParkReason | undefined;
  /** For `replaced`: the id of the message that took its key. */
  readonly replacedBy?: string | undefined;
}

export interface TracedMessage {
  readonly id: string;
  readonly key: string | undefined;
  /** Oldest first, of all its copies. */
  readonly events: TraceEvent[];
  /** It had more events than are kept, and some in the middle are missing. */
  readonly truncated: boolean;
}

export interface Trace {
  /** Undefined if the vhost keeps no history now. What it kept before is still shown. */
  readonly retentionMs: number | undefined;
  /** Oldest first. A key may have named several, one after another. */
  readonly messages: TracedMessage[];
}
