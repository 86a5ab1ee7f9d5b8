/** The one queue of a run. The backlog shares it with what is measured, since most products keep each queue apart. */
export const QUEUE = 'timeouts';

/** How messages fall due: all at once, or at a rate that a receiver can follow. */
export type Flow = 'burst' | 'steady';

export interface Outgoing {
  readonly body: string;
  /** Whole epoch milliseconds. */
  readonly atMs: number;
  readonly key: string | undefined;
}

export interface Received {
  readonly bodies: readonly string[];
  /** When each came, if that was before the call ended. */
  readonly arrivalsMs?: readonly number[];
  /** Resolves when the ack is answered, and fails unless it settled every message. */
  ack(): Promise<void>;
}

/** A product that is driven by calls, and not by a stream of AMQP frames. */
export interface BatchClient {
  /** Messages in one call to `schedule`, and calls in flight. */
  readonly sending: { readonly batch: number; readonly calls: number };
  /** Calls to `receive` in flight during a burst. */
  readonly receivers: number;
  /** For a product that takes only delays, in steps of this. */
  readonly delayStepMs?: number;
  schedule(messages: readonly Outgoing[]): Promise<void>;
  /** If nothing is due, it waits a short while in the product's own way. */
  receive(flow: Flow): Promise<Received>;
  /** Messages that have been scheduled and not acked. */
  countPending(): Promise<number>;
}

/** Lends a client to `use`. Each trial asks anew, so that none holds a connection across a restart. */
export type WithClient = <T>(use: (client: BatchClient) => Promise<T>) => Promise<T>;
