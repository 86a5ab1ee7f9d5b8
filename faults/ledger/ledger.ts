import { numberIn } from './body.ts';
import { WatchedClock } from './clock.ts';
import { Findings, type Kind, type Verdict } from './findings.ts';
import {
  type Answer,
  type Arrival,
  type ChangeRequest,
  dueTimes,
  type History,
  hasLeft,
  isSurelyPending,
  mayHaveHappened,
  type Sending,
  type Settlement,
} from './history.ts';
import { describe, isFinished, isOvertaken, judge, mayBeGone, wasRemoved } from './judge.ts';

/** Takes the answer to a call that has been noted. */
export type Reply = (answer: Answer) => void;
/** Call it just before telling the broker. */
export type Settle = (verdict: Settlement['verdict'], delayMs?: number) => Reply;

export interface LedgerOptions {
  /** The broker's clock. */
  readonly now?: (() => number) | undefined;
  /** How many of the latest messages keep their history. Older ones are judged once finished, and shrink to a byte. */
  readonly keep?: number | undefined;
}

/** What a delivery means once its message has been judged. `unmarked` spares a delivery that is marked. */
const FATES = ['neverSent', 'afterCancel', 'afterAck', 'unmarked'] as const satisfies readonly Kind[];
/** A due time that had passed on arrival becomes the time of arrival, which is never this much later. */
const ARRIVAL_MS_MAX = 100 * 86_400_000;
const IGNORE: Reply = () => {};

/** Note each call before it is made, and each answer and delivery as it comes. Bodies come from `bodyOf`. */
export class Ledger {
  readonly #clock: WatchedClock;
  readonly #keep: number;
  readonly #findings = new Findings();
  readonly #open = new Map<number, History>();
  /** By queue: the last message whose place in its lane was checked. */
  readonly #lastInLane = new Map<string, History>();
  #fates = new Uint8Array(0);
  #sent = 0;
  #judged = 0;
  #confirmed = 0;
  #delivered = 0;

  constructor({ now = Date.now, keep = 20_000 }: LedgerOptions = {}) {
    this.#clock = new WatchedClock(now);
    this.#keep = keep;
  }

  get confirmed(): number {
    return this.#confirmed;
  }

  get delivered(): number {
    return this.#delivered;
  }

  now(): number {
    return this.#clock.now();
  }

  send(sending: Sending): { message: History; reply: Reply } {
    if (this.#sent % this.#keep === 0) this.#shrink();
    const earliest = (): number => sending.at ?? this.now() + (sending.delayMs ?? 0);
    const send = { tick: this.#clock.tick() };
    const number = this.#sent++;
    const notBefore = earliest();
    const message: History = { ...sending, number, send, notBefore, timely: false, changes: [], deliveries: [] };
    this.#open.set(number, message);
    const reply: Reply = (answer) => {
      message.send.answer = answer;
      // The clock may have been set back while the call was on its way.
      message.notBefore = Math.min(notBefore, earliest());
      if (answer !== 'done') return;
      this.#confirmed++;
      message.timely = this.#clock.latestSince(0) < message.notBefore;
    };
    return { message, reply };
  }

  change(message: History, request: ChangeRequest): Reply {
    const change = { ...request, tick: this.#clock.tick() };
    message.changes.push(change);
    return (answer) => void Object.assign(change, { answer, answeredBy: this.#clock.latestSince(message.send.tick) });
  }

  isSurelyPending(message: History, { ignoringLastChange = false } = {}): boolean {
    const changes = ignoringLastChange ? message.changes.slice(0, -1) : message.changes;
    return isSurelyPending({ ...message, changes }, this.#clock.latestSince(message.send.tick));
  }

  deliver(body: string, arrival: Arrival): Settle {
    this.#delivered++;
    const message = this.find(body, arrival);
    if (!message) return () => IGNORE;
    const delivery = { ...arrival, tick: this.#clock.tick(), by: this.#clock.latestSince(message.send.tick) };
    message.deliveries.push(delivery);
    this.#checkOrder(message, arrival);
    return (verdict, delayMs) => {
      const earliest = (): number | undefined => (delayMs === undefined ? undefined : this.now() + delayMs);
      const settlement = { verdict, tick: this.#clock.tick(), notBefore: earliest() };
      Object.assign(delivery, { settlement });
      return (answer) => {
        const notBefore = settlement.notBefore && Math.min(settlement.notBefore, earliest() as number);
        Object.assign(settlement, { answer, notBefore });
      };
    };
  }

  /** The history of a message that the broker has shown. If it should not have, that is reported. */
  find(body: string, { queue, marked }: Arrival): History | undefined {
    const number = numberIn(body);
    if (number === undefined) {
      this.report('altered', `${JSON.stringify(body.slice(0, 60))}, of ${body.length} bytes, from ${queue}`);
      return undefined;
    }
    const message = this.#open.get(number);
    const fate = FATES[this.#fates[number] ?? 0] as Kind;
    if (!message && (fate !== 'unmarked' || marked === false)) this.report(fate, `message ${number} from ${queue}`);
    return message;
  }

  /** Catches a reschedule to a nearer time that was confirmed and then forgotten. */
  checkDueTime(message: History, dueAt: number): void {
    if (dueAt > Math.max(...dueTimes(message)) + ARRIVAL_MS_MAX) this.report('late', describe(message));
  }

  report(kind: Kind, detail: string): void {
    this.#findings.add({ kind, detail });
  }

  /** Call it once everything has drained. */
  verdict(): Verdict {
    for (const message of this.#open.values()) this.#close(message);
    return this.#findings.verdict(this.#judged);
  }

  #checkOrder(message: History, { queue, marked, attempt }: Arrival): void {
    const overtook = (other: History): void =>
      this.report('outOfOrder', `${describe(message)}; against ${describe(other)}`);
    const before = message.follows === undefined ? undefined : this.#open.get(message.follows);
    if (before && !mayBeGone(before, queue)) overtook(before);
    else if (before && attempt) before.lastAttempt ??= Math.max(...before.deliveries.map((each) => each.attempt ?? 0));
    if (attempt && message.lastAttempt && attempt > message.lastAttempt)
      this.report('outOfOrder', `${describe(message)}, after the next of its group`);

    if (!message.channel || !message.timely || marked || message.changes.length > 0) return;
    const last = this.#lastInLane.get(queue);
    if (last && isOvertaken(last, message)) overtook(last);
    this.#lastInLane.set(queue, message);
  }

  #shrink(): void {
    for (const message of this.#open.values()) {
      if (message.number >= this.#sent - this.#keep) return;
      if (isFinished(message)) this.#close(message);
    }
  }

  #close(message: History): void {
    const { number, send, deliveries } = message;
    for (const finding of judge(message)) this.#findings.add(finding);
    if (send.answer === 'done' || deliveries.length > 0) this.#judged++;
    if (number >= this.#fates.length) {
      const larger = new Uint8Array(2 * this.#sent);
      larger.set(this.#fates);
      this.#fates = larger;
    }
    this.#fates[number] = FATES.indexOf(fateOf(message));
    this.#open.delete(number);
  }
}

function fateOf(message: History): (typeof FATES)[number] {
  if (!mayHaveHappened(message.send)) return 'neverSent';
  if (wasRemoved(message)) return 'afterCancel';
  const left = message.deliveries.filter((delivery) => delivery.marked !== undefined && hasLeft(delivery));
  return message.queues.every((name) => left.some(({ queue }) => queue === name)) ? 'afterAck' : 'unmarked';
}
