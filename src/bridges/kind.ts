/* What a kind of bridge supplies. The rest is the same for all: see sink.ts and source.ts. */
import type { Health } from '../core/bridging/status.ts';
import type { Clock } from '../core/clock.ts';
import type { SourceBatch, SourceOutcome } from '../core/control/source.ts';
import type { Advisory } from '../core/doctor/types.ts';
import type { ReleaseHold } from '../core/engine/release-holds.ts';
import type { ContentParts } from '../core/message/content.ts';
import type { Table } from '../core/message/table.ts';
import type { Options } from './options.ts';

/** Exported as `kind` by the index of each kind's folder. Both throw a `SetupError` for a mistake, and connect to nothing. */
export interface BridgeKind {
  /** The URL has the password in it, wherever that came from. An option that is not read is refused afterwards. */
  sink(url: URL, options: Options): SinkPlan;
  source(url: URL, options: Options): SourcePlan;
}

export interface BridgeContext {
  /** For timeouts and heartbeats. */
  readonly clock: Clock;
  /** Has the log. Errors and counts are reported by the general parts. A kind may set `blocked`, and a source its lag. */
  readonly health: Health;
  /** Fires when the work must end. Whatever waits should then settle at once. */
  readonly signal: AbortSignal;
}

export interface SinkPlan {
  /** Of the far side, with no secret in it. */
  readonly address: string;
  /** A rejection is reported, and it is called again after a pause. */
  open(context: BridgeContext): Promise<Outlet>;
  /** Throws a `Refusal` if a message with these headers has nowhere to go. */
  readonly checkTarget?: ((headers: Table) => void) | undefined;
}

export interface Outgoing {
  /** The same for every attempt, on any node and after a replay. */
  readonly id: string;
  /** As a consumer would get it. One from the front has its own exchange and routing key, and keeps its BCC. */
  readonly message: ContentParts;
}

/** `refused` is for good: the message is parked with those words. `again` is sent again after a pause, ahead of later batches. */
export type SendOutcome = 'sent' | { readonly refused: string } | { readonly again: string };

export interface Outlet {
  /**
   * One outcome for each message, and `sent` only after the far side's confirm. It is not called again until it has
   * settled. A rejection means `again` for all, and then the outlet is closed and another opened.
   */
  send(batch: readonly Outgoing[]): Promise<SendOutcome[]>;
  /** Resolves, with the cause, when it can send no more. It is then closed and another opened. */
  readonly ended: Promise<Error>;
  /** Never rejects, and waits only briefly. */
  close(): Promise<void>;
}

export interface SourceContext extends BridgeContext {
  /**
   * Waits while the broker has no room, and resolves when the batch is on disk. Make its items with `readItem`.
   * After a rejection the outcome is unknown, and `run` should reject too.
   */
  take(batch: Omit<SourceBatch, 'source'> & { readonly stream?: string }): Promise<SourceOutcome>;
  /** That of the last batch that had one. A stream is one ordered part of the source, such as a partition. */
  position(stream?: string): Promise<number | undefined>;
  /** Only for a plan that `holdsRelease`. It is another after the node has joined its store again. */
  hold(): ReleaseHold;
  /** Logged once, and listed for 30 days from when it was last raised. */
  advise(advisory: Advisory): Promise<void>;
  /** Calls back when a node joins or leaves the store, until the signal fires. */
  onNodesChanged(listener: () => void): void;
  readonly name: string;
  /** The queue or sink that its messages are for. */
  readonly to: string;
  /** That of the sink, if `to` is one. */
  readonly checkTarget: SinkPlan['checkTarget'];
}

export interface SourcePlan {
  readonly address: string;
  /** After downtime nothing is released to `to` until it has ended its `hold`, or has made no progress for a while. */
  readonly holdsRelease?: boolean;
  /** Sets `running` once connected, and works until the signal fires. A rejection is reported, and it is run again after a pause. */
  run(context: SourceContext): Promise<void>;
}
