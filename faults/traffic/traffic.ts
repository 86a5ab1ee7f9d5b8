import { follow } from '../../src/client/waiting.ts';
import type { Verdict } from '../ledger/findings.ts';
import { Ledger } from '../ledger/ledger.ts';
import { fork, type Random } from '../random.ts';
import { consumeOverAmqp } from './amqp-consumers.ts';
import { publishBursts, publishToGroups, publishToLane, publishWithKeys } from './amqp-senders.ts';
import { type Client, rest, type Visit } from './client.ts';
import { Crew, sharedController } from './crew.ts';
import { audit, releaseAll, underWay } from './drain.ts';
import type { Endpoints } from './nodes.ts';
import { consumeOverRemoting, sendOverAliyun, sendOverRemoting } from './rocketmq.ts';
import { declare, QUEUE } from './topology.ts';
import { consumeOverV1 } from './v1-consumers.ts';
import { answerCheckBacks, holdAndResolve, scheduleAndChange, scheduleBatches } from './v1-senders.ts';

export { type Endpoints, endpointsOf, TRAFFIC_ARGS } from './nodes.ts';

export interface TrafficOptions {
  readonly random: Random;
  readonly signal: AbortSignal;
  /** The most messages that are sent in a second: 1,000 unless set. */
  readonly perSecond?: number | undefined;
  /** One body in five is up to this long: 2,000 unless set. */
  readonly bodyBytesMax?: number | undefined;
  /** How long to wait for a broker that gets nowhere: a minute unless set. */
  readonly patienceMs?: number | undefined;
  /** The broker's clock, if it is not this process's. */
  readonly brokerNow?: (() => number) | undefined;
}

export type Role = 'senders' | 'consumers';

interface Shift {
  readonly stop: AbortController;
  readonly ended: Promise<unknown>;
}

const ROLES: readonly Role[] = ['senders', 'consumers'];
const POLL_MS = 25;

function clientsOf(): Record<Role, readonly Client[]> {
  return {
    senders: [
      ...[publishBursts, publishBursts, publishToLane, publishToLane, publishToGroups(), publishWithKeys],
      ...[scheduleBatches(), scheduleAndChange, scheduleAndChange, holdAndResolve],
      ...[sendOverRemoting, sendOverAliyun],
    ],
    consumers: [
      ...[QUEUE.plain, QUEUE.plain, QUEUE.lane, QUEUE.groups, QUEUE.work].map(consumeOverAmqp),
      ...[QUEUE.leased, QUEUE.groups, QUEUE.topic].map(consumeOverV1),
      ...[consumeOverRemoting, answerCheckBacks],
    ],
  };
}

/** Real clients of every protocol, which write a ledger. They start at once, and outlive any broker. */
export class Traffic {
  readonly ledger: Ledger;
  readonly #crew: Crew;
  readonly #clients = clientsOf();
  readonly #shifts = new Map<Role, Shift>();
  readonly #patienceMs: number;
  readonly #closed = sharedController();
  readonly #forget: () => void;
  readonly #declared: Promise<unknown>;

  constructor({
    random,
    signal,
    brokerNow,
    perSecond = 1000,
    bodyBytesMax = 2000,
    patienceMs = 60_000,
  }: TrafficOptions) {
    this.ledger = new Ledger({ now: brokerNow });
    this.#crew = new Crew({ ledger: this.ledger, random: fork(random), perSecond, bodyBytesMax });
    this.#patienceMs = patienceMs;
    this.#closed.signal.addEventListener('abort', () => this.#crew.point([]));
    this.#forget = follow(this.#closed, signal);
    this.#declared = this.#crew.insist(({ tarry }) => declare(tarry), this.#closed.signal);
    this.resume();
  }

  /** Says where the brokers are now. Clients are cut off from the others. */
  point(nodes: readonly Endpoints[]): void {
    if (!this.#closed.signal.aborted) this.#crew.point(nodes);
  }

  /** Waits until that many more sends have been confirmed, or that many more deliveries have come. */
  async progress(count: number, of: 'confirmed' | 'delivered' = 'confirmed'): Promise<void> {
    const goal = this.ledger[of] + count;
    const deadlineMs = performance.now() + this.#patienceMs;
    while (this.ledger[of] < goal) {
      this.#closed.signal.throwIfAborted();
      if (performance.now() > deadlineMs)
        throw new Error(
          `${count} more were not ${of} in ${this.#patienceMs} ms; last failure: ${this.#crew.lastFailure}`,
        );
      await rest(2, this.#closed.signal);
    }
  }

  /** Resolves when those clients, or all, have finished what they began. */
  async pause(only?: Role): Promise<void> {
    const shifts = (only ? [only] : ROLES).flatMap((role) => this.#shifts.get(role) ?? []);
    for (const { stop } of shifts) stop.abort();
    await Promise.all(shifts.map(({ ended }) => ended));
  }

  resume(only?: Role): void {
    for (const role of only ? [only] : ROLES) {
      const last = this.#shifts.get(role);
      if (last && !last.stop.signal.aborted) continue;
      const stop = sharedController();
      const forget = follow(stop, this.#closed.signal);
      const ended = Promise.all([this.#declared, last?.ended])
        .then(() => Promise.all(this.#clients[role].map((client) => this.#crew.keep(client, stop.signal))))
        .finally(forget);
      this.#shifts.set(role, { stop, ended });
    }
  }

  /** Stops the senders, and waits until all that is due has been consumed. If it is not, the ledger says so. */
  async drain(): Promise<boolean> {
    await this.#patiently(() => this.#declared);
    await this.pause('senders');
    this.resume('consumers');
    let left = '';
    let movedMs = performance.now();
    for (let quiet = 0; quiet < 2; await rest(POLL_MS, this.#closed.signal)) {
      const { delivered } = this.ledger;
      const found = (await this.#patiently(underWay)).join(', ');
      quiet = found === '' && delivered === this.ledger.delivered ? quiet + 1 : 0;
      if (found !== left) [left, movedMs] = [found, performance.now()];
      if (performance.now() - movedMs < this.#patienceMs) continue;
      this.ledger.report('stuck', `${left}; last failure: ${this.#crew.lastFailure}`);
      return false;
    }
    return true;
  }

  /** Needs a live broker. It drains, compares counts with a scan, brings out what is due later, and judges. */
  async finish(): Promise<Verdict> {
    const { ledger } = this;
    if (await this.drain()) {
      for (const { body = '', dueAt, state, reason, lane, attempt } of await this.#patiently(audit)) {
        if (state === 'parked') ledger.report('stuck', `a message is parked in ${lane.name} as ${reason}`);
        const message = state === 'scheduled' ? ledger.find(body, { queue: `the lane ${lane.name}` }) : undefined;
        if (!message) continue;
        if (attempt === undefined) ledger.checkDueTime(message, Date.parse(dueAt));
        ledger.change(message, { kind: 'reschedule', at: Math.floor(ledger.now()) })('unknown');
      }
      await this.#patiently(({ tarry, cut }) => releaseAll(tarry, cut));
      if (await this.drain()) await this.#patiently(audit);
    }
    await this.close();
    return ledger.verdict();
  }

  async close(): Promise<void> {
    this.#closed.abort(new Error('the traffic has been closed'));
    this.#forget();
    await this.pause();
  }

  async #patiently<T>(task: (visit: Visit) => Promise<T>): Promise<T> {
    const stop = new AbortController();
    const forget = follow(stop, this.#closed.signal);
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<undefined>((resolve) => {
      timer = setTimeout(() => resolve(undefined), this.#patienceMs);
    });
    const done = await Promise.race([
      this.#crew.insist(async (visit) => ({ result: await task(visit) }), stop.signal),
      late,
    ]);
    clearTimeout(timer);
    stop.abort();
    forget();
    this.#closed.signal.throwIfAborted();
    if (!done) throw new Error(`no broker answered in ${this.#patienceMs} ms; last failure: ${this.#crew.lastFailure}`);
    return done.result;
  }
}
