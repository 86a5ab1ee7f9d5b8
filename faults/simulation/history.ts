/* What the clients asked and were told, which is all that the model knows. Moments are in elapsed time. */
import { DAY_MS, HOUR_MS } from '../../src/core/time/units.ts';

export const TTL_MS = HOUR_MS;
/** A held message is checked back once, and parked this much later. */
export const HELD_MS = 2 * DAY_MS;
export const RETRY_DELAYS_MS = [1000, 40 * DAY_MS];

/** The queues that get a copy. `fanout` is an exchange, and `nowhere` a queue that does not exist. */
export const ROUTES = {
  plain: ['plain'],
  fanout: ['pushed', 'pulled'],
  ordered: ['ordered'],
  retrying: ['retrying'],
  /** Nobody consumes it, so all that it gets expires into `dead`. */
  expiring: ['dead'],
  /** The same, but for what its length limit pushes out sooner. */
  limited: ['dead'],
  /** It has one active consumer, whose place must pass on when its node ends. */
  single: ['single'],
  nowhere: [],
} as const;

/** `purged` shares the fanout's contents, and is emptied now and then. */
export const UNCONSUMED: readonly string[] = ['expiring', 'limited', 'purged'];

export type Destination = keyof typeof ROUTES;

export interface Call {
  readonly askedAt: number;
  /** Without an answer, a moment after which it cannot have taken effect. */
  endedAt: number;
  /** An outcome or a refusal's code. Undefined if the client never learnt it. */
  answer: string | undefined;
  /** As in the answer. */
  dueAt?: number | undefined;
}

export interface Message {
  readonly body: string;
  readonly to: Destination;
  readonly delayMs: number;
  readonly group?: string | undefined;
  readonly deliveries: Delivery[];
  id?: string | undefined;
  dueAt?: number | undefined;
}

/** Messages with no key, which were sent all or nothing. */
export interface Batch extends Call {
  readonly messages: readonly Message[];
}

export type KeyAction =
  | { readonly kind: 'put'; readonly message: Message; readonly keeps: boolean; readonly held: boolean }
  | { readonly kind: 'reschedule'; readonly delayMs: number }
  | { readonly kind: 'cancel' | 'inspect' | 'commit' | 'rollback' };

export interface KeyCall extends Call {
  readonly action: KeyAction;
  /** Set if the message was named by its id, and not by the key. */
  readonly target: Message | undefined;
  /** The body in the answer. */
  shown?: string | undefined;
}

export interface Delivery {
  readonly queue: string;
  readonly seenAt: number;
  readonly attempt: number;
  readonly marked: boolean;
  /** A lease lasts as long as a node, or until an instant. */
  readonly lease: { readonly node: string } | { readonly askedAt: number; until: number };
  settlement?: Call & { readonly verdict: 'ack' | 'requeue' | 'reject' };
}

export class History {
  readonly messages = new Map<string, Message>();
  readonly batches: Batch[] = [];
  readonly keys = new Map<string, KeyCall[]>();
  /** The moments at which the faults had long stopped, so that nothing due should have been left. */
  readonly calms: number[] = [];
  lastDeliveryAt = 0;
  /** The runs of the recurring schedule, by due time. */
  readonly runs = new Map<number, Message>();
}
