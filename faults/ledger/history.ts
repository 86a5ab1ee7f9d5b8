/* What clients tried, and what they were told. A `tick` numbers the ledger's entries, and orders them. */

/**
 * `refused` changed nothing, and nor did `absent`, which says that the message was not pending. A call that is
 * `unknown` may have taken effect, or may yet. So may one with no answer.
 */
export type Answer = 'done' | 'refused' | 'absent' | 'unknown';

export interface Call {
  readonly tick: number;
  answer?: Answer;
  /** The latest that the broker's clock can have shown between the message's send and this answer. */
  answeredBy?: number;
}

export type ChangeRequest =
  | { readonly kind: 'cancel' | 'commit' | 'rollback' }
  | { readonly kind: 'reschedule'; readonly at: number }
  | { readonly kind: 'replace'; readonly by: History };

export type Change = ChangeRequest & Call;

export interface Settlement extends Call {
  /** After `ack` and `dead-letter` it has left the queue. */
  readonly verdict: 'ack' | 'dead-letter' | 'requeue';
  /** For a requeue with a delay. */
  readonly notBefore?: number | undefined;
}

export interface Arrival {
  readonly queue: string;
  /** Whether it was marked as a repeat. Absent where nothing is promised, as behind a sink. */
  readonly marked?: boolean | undefined;
  /** The broker's count of its deliveries from this queue, if the protocol shows it. */
  readonly attempt?: number | undefined;
  /** Stands for a channel that keeps what it is given until it settles it. */
  readonly holder?: object | undefined;
}

export interface Delivery extends Arrival {
  readonly tick: number;
  /** The latest that the broker's clock can have shown since the send. */
  readonly by: number;
  settlement?: Settlement;
}

export interface Sending {
  /** Each of them must deliver it. */
  readonly queues: readonly string[];
  /** One of these two, or neither for a message that is due at once. A TTL counts as a delay. */
  readonly at?: number | undefined;
  readonly delayMs?: number | undefined;
  /** Its sender will see to a commit or a rollback. */
  readonly held?: boolean | undefined;
  /** Stands for its channel. With it, the order of its lane is checked: its queue must have one consumer at a time. */
  readonly channel?: object | undefined;
  /** The number of the last message of its group that was confirmed before this was sent. */
  readonly follows?: number | undefined;
}

export interface History extends Sending {
  readonly number: number;
  readonly send: Call;
  /** The earliest due time that its send can have been given. */
  notBefore: number;
  /** It was confirmed before its due time, so nothing that is due later can have been released ahead of it. */
  timely: boolean;
  /** Its highest attempt when the next of its group was delivered. It had left by then, so there can be no higher. */
  lastAttempt?: number;
  /** Only commits and rollbacks may follow one whose answer is unknown. */
  readonly changes: Change[];
  readonly deliveries: Delivery[];
}

export function mayHaveHappened({ answer }: Call): boolean {
  return answer !== 'refused' && answer !== 'absent';
}

export function isRemoval({ kind }: Change): boolean {
  return kind === 'cancel' || kind === 'rollback' || kind === 'replace';
}

/** Whether its consumer let go of it for good, or tried to. */
export function mayHaveLeft({ settlement }: Delivery): boolean {
  return settlement !== undefined && settlement.verdict !== 'requeue' && mayHaveHappened(settlement);
}

export function hasLeft(delivery: Delivery): boolean {
  return mayHaveLeft(delivery) && delivery.settlement?.answer === 'done';
}

/** The due times that it may have after these changes. */
export function dueTimes({ notBefore, changes }: Pick<History, 'notBefore' | 'changes'>): number[] {
  let times = [notBefore];
  for (const change of changes) {
    if (change.kind !== 'reschedule' || !mayHaveHappened(change)) continue;
    times = change.answer === 'done' ? [change.at] : [...times, change.at];
  }
  return times;
}

/** Whether it cannot have stopped being pending while the broker's clock had not passed `by`. */
export function isSurelyPending(history: Pick<History, 'send' | 'notBefore' | 'changes'>, by: number): boolean {
  if (history.send.answer !== 'done') return false;
  return !history.changes.filter(isRemoval).some(mayHaveHappened) && by < Math.min(...dueTimes(history));
}
