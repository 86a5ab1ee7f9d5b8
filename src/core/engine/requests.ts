/* What protocols ask of the engine. Answers come in the order of the steps that gave them, once those are durable. */
import type { Rights } from '../access/rights.ts';
import type { Delivery, Lease } from '../consuming/consumer.ts';
import type { Deferred } from '../deferred.ts';
import type { Refusal, Unavailable } from '../errors.ts';
import type { Content } from '../message/content.ts';
import type { Caller, Edit } from '../topology/edit.ts';
import type { Topology } from '../topology/topology.ts';
import type { Scope } from './scope.ts';
import type { Wants } from './step.ts';

/** `full` means that at least one queue refused it. The others have it. */
export type PublishOutcome = 'accepted' | 'unroutable' | 'full';

/** One ordered stream of publishes, such as a channel. */
export interface Sender {
  /** Set by the engine. Whatever was sent behind a refused publish is refused with it. */
  refusal: Refusal | undefined;
  /** Called once for each publish, in order. */
  published(publish: Publish, outcome: PublishOutcome | Refusal | Unavailable): void;
}

/** Whether a client of the front may replace or cancel this message of the front. It is asked within a step, perhaps more than once. */
export type MayTouch = (pending: Content) => boolean;

export interface Publish {
  /** The sender's, which name the vhost. */
  readonly rights: Rights;
  readonly content: Content;
  /** A scheduled message that has no route now is then `unroutable`, and is not stored. */
  readonly mandatory: boolean;
  /** Set if it came through the front. Its exchange is then the upstream's, and no route is looked for. */
  readonly front?: MayTouch | undefined;
}

/**
 * `requeue` follows a failure, and `return` a consumer's choice: `x-delayed-retry-type` tells them apart.
 * `unsent` gives back a lease that never reached its consumer.
 */
export type Verdict = 'ack' | 'reject' | 'requeue' | 'return' | 'unsent';

export interface Settlement {
  readonly lease: Lease;
  readonly verdict: Verdict;
}

export interface PublishRequest extends Publish {
  readonly kind: 'publish';
  readonly sender: Sender;
}

export interface SettleRequest extends Settlement {
  readonly kind: 'settle';
}

/** Publishes and settlements that take effect in one commit, or if one is refused not at all. */
export interface TransactionRequest {
  readonly kind: 'transaction';
  readonly publishes: readonly Publish[];
  readonly settlements: readonly Settlement[];
  readonly answer: Deferred<PublishOutcome[]>;
}

export interface Got {
  readonly deliveries: Delivery[];
  readonly remaining: number;
}

export interface GetOptions {
  readonly max: number;
  /** Without it, the leases last as long as this node. */
  readonly leaseMs?: number | undefined;
  /** While this has not fired, an empty queue is waited on. */
  readonly until?: AbortSignal | undefined;
}

export interface GetRequest extends GetOptions {
  readonly kind: 'get';
  readonly caller: Caller;
  readonly queue: string;
  readonly answer: Deferred<Got>;
}

/** An operation's answer when it must be decided in the next step. */
export const LATER: unique symbol = Symbol('later');

/** Any other work on messages and memos. It shares a step with the publishes around it, and takes effect in its turn. */
export interface Operation<T> {
  /** How much of a step's budget it takes. */
  readonly bytes: number;
  /** Adds what it is known to need. */
  prepare(wants: Wants, topology: Topology): void;
  /**
   * May run more than once, and may throw a `Refusal` only before it has changed anything.
   * The function that it returns is called when the step is durable.
   */
  decide(scope: Scope): (() => T) | typeof LATER;
}

/** One of the two is called, once, from within the engine. It must not throw. */
export type Answer<T> = Pick<Deferred<T>, 'resolve' | 'reject'>;

export interface OperationRequest<T = unknown> {
  readonly kind: 'operation';
  readonly operation: Operation<T>;
  readonly answer: Answer<T>;
}

/** Reads or changes the topology, in a step of its own. `decide` may run more than once. */
export interface Command<T = unknown> {
  readonly kind: 'command';
  decide(edit: Edit): T;
  readonly answer: Deferred<T>;
}

export type MessageRequest = PublishRequest | SettleRequest | TransactionRequest | GetRequest | OperationRequest;
export type Request = MessageRequest | Command;

/** For work that is small, and asks for what it needs as it goes. */
export function operationOf<T>(decide: (scope: Scope) => T): Operation<T> {
  return {
    bytes: 0,
    prepare: () => {},
    decide(scope) {
      const result = decide(scope);
      return () => result;
    },
  };
}
