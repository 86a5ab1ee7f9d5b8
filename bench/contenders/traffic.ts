import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { keyOf } from '../client/prepared-message.ts';
import { nowMs } from '../clock.ts';
import { Ledger } from '../ledger.ts';
import type { Context } from '../measure.ts';
import { type Driver, LINGER_MS, type Trial, type TrialPlan } from '../trial.ts';
import type { BatchClient, Flow, Outgoing, WithClient } from './batch-client.ts';

/** A paced sender gathers this much of its timetable into one call. */
const PACE_MS = 10;
const BATCH_BYTES_MAX = 1024 * 1024;
const NEVER_SENT = Number.POSITIVE_INFINITY;
/** Bodies are cut from this, so that a store gains nothing by compressing its neighbours together. */
const NOISE: string = randomBytes(768 * 1024).toString('base64url');

export function batchDriver(withClient: WithClient, pids: Driver['pids'], context: Context): Driver {
  return {
    signal: context.signal,
    note: context.note,
    pids,
    withTrial: (plan, use) =>
      withClient(async (client) => {
        // Otherwise receivers would go on after the sender had failed.
        const ended = new AbortController();
        const signal = AbortSignal.any([context.signal, ended.signal]);
        return use(new Traffic(client, plan, { ...context, signal })).finally(() => ended.abort());
      }),
    countPending: () => withClient((client) => client.countPending()),
  };
}

/** One set of messages on their way through a client. A body is the set's mark, a number and random text. */
class Traffic implements Trial {
  readonly ledger: Ledger;
  readonly #client: BatchClient;
  readonly #plan: TrialPlan;
  readonly #context: Context;
  readonly #mark = randomBytes(4).toString('hex');
  #receiving: Promise<number> | undefined;

  constructor(client: BatchClient, plan: TrialPlan, context: Context) {
    this.#client = client;
    this.#plan = plan;
    this.#context = context;
    this.ledger = new Ledger({ capacity: plan.count, allowanceMs: 0 });
  }

  async publish({ dueMs, perSecond }: Parameters<Trial['publish']>[0]): ReturnType<Trial['publish']> {
    const { ledger } = this;
    const { count } = this.#plan;
    const { settings, signal } = this.#context;
    const { sending } = this.#client;
    const batch = Math.min(sending.batch, Math.ceil(BATCH_BYTES_MAX / settings.bodyBytes));
    const size = perSecond ? Math.min(batch, Math.ceil((perSecond * PACE_MS) / 1000)) : batch;
    if (perSecond) {
      this.#receiving = this.#receive('steady');
      // It is awaited later, and must not count as unhandled until then.
      this.#receiving.catch(() => {});
    }
    const startMs = nowMs();
    await together(sending.calls, async () => {
      while (ledger.sent < count) {
        signal.throwIfAborted();
        const sentMs = nowMs();
        // Slots are fixed in advance, so a contender that holds the sender back cannot move the due times.
        const slotMs = (): number => (perSecond ? startMs + (ledger.sent * 1000) / perSecond : sentMs);
        const waitMs = slotMs() - sentMs;
        if (waitMs > 0) {
          await sleep(waitMs);
          continue;
        }
        const behind = perSecond ? Math.floor((-waitMs * perSecond) / 1000) : 0;
        const length = Math.min(size + behind, batch, count - ledger.sent);
        await this.#client.schedule(Array.from({ length }, () => this.#next(dueMs(slotMs()), sentMs)));
      }
    });
    return { startMs, endMs: nowMs() };
  }

  drain(): Promise<number> {
    return this.#receiving ?? this.#receive('burst');
  }

  /** The receivers have already lingered. */
  async audit(): ReturnType<Trial['audit']> {
    return this.ledger.audit();
  }

  #next(dueMs: number, sentMs: number): Outgoing {
    const { bodyBytes } = this.#context.settings;
    const { keyPrefix } = this.#plan;
    const { delayStepMs = 1 } = this.#client;
    const fromMs = Math.floor(sentMs);
    const atMs = fromMs + Math.ceil((dueMs - fromMs) / delayStepMs) * delayStepMs;
    const number = this.ledger.send(atMs);
    const head = `${this.#mark}${number} `;
    const noiseAt = (number * bodyBytes) % (NOISE.length - bodyBytes);
    const body = head + NOISE.slice(noiseAt + head.length, noiseAt + bodyBytes);
    return { body, atMs, key: keyPrefix === undefined ? undefined : keyOf(keyPrefix, number) };
  }

  /** Receives and acks until all have come, or none has for too long. Returns when the last ack was answered. */
  async #receive(flow: Flow): Promise<number> {
    const { ledger } = this;
    const { count } = this.#plan;
    const { settings, signal } = this.#context;
    const startMs = nowMs();
    const endMs = (): number =>
      ledger.arrived === count
        ? ledger.lastArrivalMs + LINGER_MS
        : Math.max(startMs, ledger.lastDueMs, ledger.lastArrivalMs) + settings.patience * 1000;
    let ackedMs = startMs;
    // Several receivers on a steady flow would make a 50 ms poll a shorter one.
    await together(flow === 'burst' ? this.#client.receivers : 1, async () => {
      let acking: Promise<void> | undefined;
      while (nowMs() < endMs()) {
        signal.throwIfAborted();
        const { bodies, arrivalsMs, ack } = await this.#client.receive(flow);
        if (bodies.length === 0) continue;
        const atMs = nowMs();
        for (const [index, body] of bodies.entries()) ledger.arrive(this.#numberOf(body), arrivalsMs?.[index] ?? atMs);
        // One ack travels beside the next receive.
        await acking;
        acking = ack().then(() => {
          ackedMs = nowMs();
        });
        // It is awaited later, and must not count as unhandled until then.
        acking.catch(() => {});
      }
      await acking;
    });
    return ackedMs;
  }

  #numberOf(body: string): number {
    return body.startsWith(this.#mark) ? Number.parseInt(body.slice(this.#mark.length), 10) : NEVER_SENT;
  }
}

async function together(count: number, work: () => Promise<void>): Promise<void> {
  await Promise.all(Array.from({ length: count }, work));
}
