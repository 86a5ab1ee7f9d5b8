/* What every client of the traffic is given, and the choices that they share. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Tarry } from '../../src/client/index.ts';
import { bodyOf } from '../ledger/body.ts';
import type { History, Sending } from '../ledger/history.ts';
import type { Ledger, Reply } from '../ledger/ledger.ts';
import type { Random } from '../random.ts';
import type { Endpoints } from './nodes.ts';

/** One client's time with one broker. */
export interface Visit {
  readonly ledger: Ledger;
  readonly random: Random;
  readonly node: Endpoints;
  /** That node's `/v1`. It repeats no call. */
  readonly tarry: Tarry;
  readonly bodyBytesMax: number;
  /** Fires when the client should finish what it has begun, and return. */
  readonly leave: AbortSignal;
  /** Fires when it should wait for nothing more. `leave` has fired by then. */
  readonly cut: AbortSignal;
  /** Waits until that many more messages may be sent. False if it is time to leave. */
  turn(messages: number): Promise<boolean>;
}

/** It may fail or return at any time, and is then started again. */
export type Client = (visit: Visit) => Promise<void>;

/** The broker said something that no fault explains. */
export class Unexpected extends Error {}

/** After this long, a call's outcome counts as unknown. */
export const CALL_MS_MAX = 10_000;
export const SOON_MS_MAX = 600;
/** Messages that are due this far ahead stay through every fault, and are released at the end. */
const FAR_MS = 400 * 86_400_000;

export interface Composed {
  readonly message: History;
  readonly reply: Reply;
  readonly body: string;
}

/** Notes a send. Most bodies are small. */
export function compose({ ledger, random, bodyBytesMax }: Visit, sending: Sending): Composed {
  const { message, reply } = ledger.send(sending);
  const bytes = random.below(random.chance(0.2) ? bodyBytesMax : Math.min(bodyBytesMax, 100));
  return { message, reply, body: bodyOf(message.number, bytes) };
}

export function someDelayMs({ random }: Visit): number {
  return 1 + random.below(SOON_MS_MAX);
}

export function someDueTime(visit: Visit, farShare = 0.03): number {
  return Math.floor(visit.ledger.now()) + someDelayMs(visit) + (visit.random.chance(farShare) ? FAR_MS : 0);
}

/** Ends early, and quietly, at the signal. */
export async function rest(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => {});
}

/** Half of the time it waits for the moment of the release, to race it. */
export function restBeforeChange({ ledger, random, leave }: Visit, dueAt: number): Promise<void> {
  const leftMs = dueAt - ledger.now();
  return rest(leftMs < 200 && random.chance(0.5) ? Math.max(0, leftMs - random.below(4)) : random.below(20), leave);
}
