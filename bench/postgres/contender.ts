/** The one queue of a run. The backlog shares it with what is measured, since pg-boss gives each queue its own table. */
export const QUEUE = 'timeouts';

/** How messages fall due: all at once, or at a rate that a receiver can follow. */
export type Flow = 'burst' | 'steady';

export interface Outgoing {
  readonly body: string;
  /** An instant in RFC 3339. */
  readonly at: string;
}

export interface Received {
  readonly bodies: readonly string[];
  /** Resolves when the ack is durable, and fails unless it settled every message. */
  ack(): Promise<void>;
}

/** A product that keeps delayed messages in the run's PostgreSQL. */
export interface Contender {
  readonly name: string;
  /** Its own process, if it has one that can be measured. */
  readonly pid: number | undefined;
  /** Messages in one call to `schedule`, and calls in flight. */
  readonly sending: { readonly batch: number; readonly calls: number };
  /** Calls to `receive` in flight during a burst. */
  readonly receivers: number;
  schedule(messages: readonly Outgoing[]): Promise<void>;
  /** If nothing is due, it waits a short while in the product's own way. */
  receive(flow: Flow): Promise<Received>;
  /** Messages that have been scheduled and not acked. */
  countPending(): Promise<number>;
}
