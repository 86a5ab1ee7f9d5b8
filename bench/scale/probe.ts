/*
 * A steady stream of short delays in a lane of its own. It runs in a worker thread, so that the generator's work on
 * another lane cannot make it late. The thread says when its due times have reached their full rate, and then answers each
 * window that it is sent. A window with no end is the last, and stops the stream.
 */
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread, type MessagePort, parentPort, Worker, workerData } from 'node:worker_threads';
import { Connection } from '../client/connection.ts';
import { Consumer } from '../client/consumer.ts';
import type { Address } from '../client/prepared-message.ts';
import { publish } from '../client/publisher.ts';
import { nowMs } from '../clock.ts';
import { type Audit, type Lateness, Ledger, WHOLE_MILLISECOND_MS } from '../ledger.ts';
import { LATENESS_DELAYS, randomDelayMs } from '../workloads.ts';
import { Relay } from './load.ts';
import type { Rig } from './rig.ts';

const MESSAGES_MAX = 10_000_000;
/** `publish` cannot be stopped halfway, so the stream is a series of them, on one timetable. */
const ROUND_MS = 500;
const POLL_MS = 50;

/** Of due times. */
export interface Window {
  readonly fromMs: number;
  readonly toMs: number;
}

interface Plan {
  readonly url: string;
  readonly patienceMs: number;
  readonly address: Address;
  readonly bodyBytes: number;
  readonly unconfirmedMax: number;
  readonly perSecond: number;
}

interface Answer {
  readonly lateness: Lateness | undefined;
  /** With the answer to the last window. */
  readonly audit?: Audit;
}

/** Runs the stream beside `work`, which can ask for its lateness in windows. Returns its lateness from first to last. */
export async function probing(
  rig: Rig,
  work: (latenessIn: (window: Window) => Promise<Lateness | undefined>) => Promise<void>,
): Promise<Lateness | undefined> {
  const { url, patienceMs, bodyBytes, unconfirmedMax, signal } = rig.subject;
  const address = (await rig.declare('probe')).byDelay;
  const probe: Plan = { url, patienceMs, address, bodyBytes, unconfirmedMax, perSecond: rig.settings.latenessRate };
  const worker = new Worker(new URL(import.meta.url), { workerData: { probe } });
  const failed = new Promise<never>((_, reject) => worker.on('error', reject));
  const next = (): Promise<unknown[]> => Promise.race([once(worker, 'message', { signal }), failed]);
  const ask = async (window: Window): Promise<Answer> => {
    worker.postMessage(window);
    return (await next())[0] as Answer;
  };
  try {
    await next();
    const fromMs = nowMs();
    await Promise.race([work(async (window) => (await ask(window)).lateness), failed]);
    const { lateness, audit } = await ask({ fromMs, toMs: Number.POSITIVE_INFINITY });
    rig.recorder('second lane')(audit as Audit);
    return lateness;
  } finally {
    await worker.terminate();
  }
}

class WindowedLedger extends Ledger {
  readonly #dueMs: number[] = [];
  readonly #arrivalMs: number[] = [];

  override send(dueMs: number): number {
    if (this.sent === MESSAGES_MAX) throw new Error(`the second lane has had ${MESSAGES_MAX} messages; ask for less`);
    this.#dueMs.push(dueMs);
    this.#arrivalMs.push(0);
    return super.send(dueMs);
  }

  override arrive(number: number, atMs: number): void {
    if (this.#arrivalMs[number] === 0) this.#arrivalMs[number] = atMs;
    super.arrive(number, atMs);
  }

  awaits({ toMs }: Window): boolean {
    return this.#dueMs.some((dueMs, number) => dueMs <= toMs && this.#arrivalMs[number] === 0);
  }

  latenessIn({ fromMs, toMs }: Window): Lateness | undefined {
    const part = new Ledger({ capacity: this.sent, allowanceMs: 0 });
    this.#dueMs.forEach((dueMs, number) => {
      const atMs = this.#arrivalMs[number];
      if (atMs && dueMs >= fromMs && dueMs <= toMs) part.arrive(part.send(dueMs), atMs);
    });
    return part.lateness();
  }
}

async function stream(plan: Plan, port: MessagePort): Promise<void> {
  const ledger = new WindowedLedger({ capacity: MESSAGES_MAX, allowanceMs: WHOLE_MILLISECOND_MS });
  let last: Window | undefined;
  port.on('message', async (window: Window) => {
    if (window.toMs === Number.POSITIVE_INFINITY) last = window;
    else {
      while (ledger.awaits(window) && nowMs() < window.toMs + plan.patienceMs) await sleep(POLL_MS);
      port.postMessage({ lateness: ledger.latenessIn(window) } satisfies Answer);
    }
  });
  await Connection.with(plan, async (connection) => {
    const consumer = await Consumer.start(connection, ledger, plan.address.routingKey);
    const count = Math.ceil((plan.perSecond * ROUND_MS) / 1000);
    const rounds: Promise<unknown>[] = [];
    setTimeout(() => port.postMessage('steady'), LATENESS_DELAYS.maxMs);
    for (let startMs = nowMs(); !last; startMs += (count * 1000) / plan.perSecond) {
      await sleep(Math.max(0, startMs - nowMs()));
      // Not awaited, so that a slow broker cannot thin the stream. A failure ends the thread, as an unhandled rejection.
      rounds.push(publishRound(plan, ledger, { startMs, count }));
    }
    await Promise.all(rounds);
    await consumer.drain();
  });
  port.postMessage({ lateness: last && ledger.latenessIn(last), audit: ledger.audit() } satisfies Answer);
}

function publishRound(plan: Plan, ledger: Ledger, round: { startMs: number; count: number }): Promise<unknown> {
  const relay = new Relay((dueMs) => ledger.send(dueMs));
  const dueMs = (): number => round.startMs + (relay.sent * 1000) / plan.perSecond + randomDelayMs(LATENESS_DELAYS);
  return Connection.with(plan, (to) => publish(to, relay, { ...plan, absolute: false, count: round.count, dueMs }));
}

if (!isMainThread && parentPort && workerData?.probe) await stream(workerData.probe, parentPort);
