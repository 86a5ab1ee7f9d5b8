/* What `Control` takes and gives. Times are epoch milliseconds, and users' text for them has been parsed already. */
import type { ContentParts } from '../message/content.ts';
import type { Cause, Hold, ParkReason, Pending } from '../message/entry.ts';
import type { Journey } from '../message/journey.ts';
import type { Lane } from '../topology/lane.ts';

/** An instant in the past means now. */
export type When = { readonly delayMs: number } | { readonly at: number } | { readonly level: number };

/** One pending message of the session's vhost. An id that is no id is simply not pending. */
export type Target = { readonly id: string } | { readonly key: string };

/** What a pending message is apart from its content and key. It is plain JSON, for export. */
export interface Standing {
  readonly id: string;
  readonly lane: Omit<Lane, 'vhost'>;
  readonly dueAt: number;
  readonly cause: Cause;
  /** Set if it is parked. */
  readonly reason?: ParkReason | undefined;
  /** With the reasons `refused` and `unusable`: why, and for the latter where the source found it. */
  readonly detail?: string | undefined;
  readonly origin?: string | undefined;
  readonly onlyQueue?: string | undefined;
  /** Set if it is held. `dueAt` is then the earliest that it is released. */
  readonly hold?: Hold | undefined;
  readonly journey: Journey;
}

/** `HOLD_DEFAULTS` has what is left out. */
export interface HoldOptions {
  /** Who is asked. Without it, those who ask for the check-backs of no producer group. */
  readonly producerGroup?: string | undefined;
  readonly checkAfterMs?: number | undefined;
  readonly checkEveryMs?: number | undefined;
  readonly checksMax?: number | undefined;
}

export type Resolution = 'commit' | 'rollback';

export interface ResolveOptions {
  /** For a handle that expires: it is `not-pending` unless it is still held and has had just this many check-backs. */
  readonly checks?: number | undefined;
}

export interface Resolved {
  readonly id: string;
  /** When a committed message is released. */
  readonly dueAt: number;
  /** The same had been asked before, and nothing changed now. */
  readonly repeated: boolean;
}

export interface CheckBackOptions extends Pick<ReceiveOptions, 'max' | 'until'> {
  /** Without it, the messages that were held with none. */
  readonly producerGroup?: string | undefined;
  /** Without it, every lane that the caller may write to. */
  readonly lane?: Omit<Lane, 'vhost'> | undefined;
}

export interface CheckBack extends PendingMessage {
  readonly hold: Hold;
  readonly content: ContentParts;
}

export interface NewMessage {
  /** The key, the mode and the group are headers here, as over AMQP: `x-schedule-key` and so on. */
  readonly content: ContentParts;
  /** With neither this nor a timing header, it is due now. */
  readonly when?: When | undefined;
  readonly mandatory?: boolean | undefined;
  /** Makes it a transaction's half message, which goes nowhere until it is committed. */
  readonly hold?: HoldOptions | undefined;
  /** Puts an exported message back as it was, unless its id is pending. It replaces `when`, and headers say nothing. */
  readonly restore?: (Standing & { readonly key?: string | undefined }) | undefined;
}

export interface ScheduleOptions {
  /** A repeat with another fingerprint is refused with `idempotency-mismatch`. */
  readonly idempotency?: { readonly key: string; readonly fingerprint: string } | undefined;
  /** Refused with `import-moved` unless exactly `offset` rows of the import are done. */
  readonly import?: { readonly id: string; readonly offset: number } | undefined;
}

export interface Acceptance {
  readonly id: string;
  readonly dueAt: number;
  readonly outcome: 'scheduled' | 'replaced' | 'kept';
  readonly routable: boolean;
}

export interface PendingMessage extends Standing {
  readonly key: string | undefined;
  /** As it was published: `present` adds the journey. Undefined if it is corrupt. */
  readonly content: ContentParts | undefined;
}

export interface Filter {
  readonly state?: Pending['state'] | undefined;
  /** Only what is parked for this reason. */
  readonly reason?: ParkReason | undefined;
  readonly lane?: Omit<Lane, 'vhost'> | undefined;
  readonly keyPrefix?: string | undefined;
  readonly dueFrom?: number | undefined;
  readonly dueBefore?: number | undefined;
}

export interface TimelineOptions extends Pick<Filter, 'lane'> {
  /** Both in whole minutes. */
  readonly from: number;
  readonly bucketMs: number;
  readonly buckets: number;
}

export interface Paging {
  readonly limit: number;
  /** The `next` of the page before. Any other text is refused. */
  readonly cursor?: string | undefined;
}

export interface Page<T> {
  readonly items: T[];
  readonly next: string | undefined;
}

export interface ReceiveOptions {
  readonly max: number;
  readonly leaseMs: number;
  /** While this has not fired, an empty queue is waited on. Without it the answer comes at once. */
  readonly until?: AbortSignal | undefined;
}

export interface ReceivedMessage {
  readonly id: string;
  readonly receipt: string;
  readonly attempt: number;
  readonly leaseUntil: number;
  readonly dueAt: number | undefined;
  /** As an AMQP consumer would get it, but it may lack `x-due-at` and `x-attempt`, which are fields here. */
  readonly message: ContentParts;
}

/** What to do with leases that are named by their receipts. */
export type Disposal =
  | { readonly action: 'ack' }
  /** Follows the queue's retry delays, or requeues if it has none. */
  | { readonly action: 'nack' }
  | { readonly action: 'retry'; readonly delayMs: number }
  | { readonly action: 'dead-letter' }
  /** For a delivery that never reached its receiver. It does not count as an attempt. */
  | { readonly action: 'unsent' }
  | { readonly action: 'extend'; readonly leaseMs: number };

export type JobOrder =
  | { readonly action: 'cancel' | 'release'; readonly filter: Filter }
  | { readonly action: 'reschedule'; readonly filter: Filter; readonly when: When }
  | { readonly action: 'redrive'; readonly queue: string; readonly to?: string | undefined };

export interface Job {
  readonly id: string;
  readonly action: JobOrder['action'];
  readonly state: 'running' | 'finished' | 'stopped';
  readonly done: number;
  readonly skipped: number;
  readonly total?: number | undefined;
  readonly startedAt: number;
  readonly endedAt?: number | undefined;
}

export interface RecurrenceRule {
  readonly repeat: { readonly cron: string; readonly timezone: string } | { readonly everyMs: number };
  readonly start?: number | undefined;
  readonly end?: number | undefined;
  readonly missed: 'all' | 'latest' | 'none';
}

export interface Recurrence {
  readonly name: string;
  readonly rule: RecurrenceRule;
  readonly content: ContentParts;
  readonly state: 'active' | 'paused' | 'ended';
  readonly lastRunAt: number | undefined;
  /** Up to five. */
  readonly nextRuns: number[];
}

export interface Totals {
  readonly scheduled: number;
  readonly held: number;
  readonly ready: number;
  readonly leased: number;
  readonly parked: number;
}
