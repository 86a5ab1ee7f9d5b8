/* The promises, as pure functions of one message's history. Each reports only what no order of events can explain. */
import type { Finding, Kind } from './findings.ts';
import {
  type Call,
  type Delivery,
  dueTimes,
  type History,
  hasLeft,
  isRemoval,
  isSurelyPending,
  mayHaveHappened,
  mayHaveLeft,
} from './history.ts';

/** For a message whose queues have drained, or that is finished. */
export function judge(history: History): Finding[] {
  const kinds = new Set<Kind>(brokenBy(history));
  for (const queue of history.queues) for (const kind of brokenInQueue(from(history, queue))) kinds.add(kind);
  return [...kinds].map((kind) => ({ kind, detail: describe(history) }));
}

/** Whether only a repeat, or a fault, can still add to its history. */
export function isFinished(history: History): boolean {
  const { send, changes, deliveries } = history;
  if ([send, ...changes, ...deliveries.map(({ settlement }) => settlement)].some((call) => call && !call.answer))
    return false;
  return !mayHaveHappened(send) || wasRemoved(history) || history.queues.every((queue) => mayBeGone(history, queue));
}

export function wasRemoved({ changes }: History): boolean {
  return changes.some((change) => isRemoval(change) && change.answer === 'done');
}

export function mayBeGone(history: History, queue: string): boolean {
  return from(history, queue).some(mayHaveLeft);
}

/** Whether `later` had to be released before `earlier`. Both are of one lane, and were timely. */
export function isOvertaken(earlier: History, later: History): boolean {
  if (later.notBefore !== earlier.notBefore) return later.notBefore < earlier.notBefore;
  return later.channel === earlier.channel && later.number < earlier.number;
}

function from({ deliveries }: History, queue: string): Delivery[] {
  return deliveries.filter((delivery) => delivery.queue === queue);
}

function* brokenBy(history: History): Generator<Kind> {
  const { send, changes, deliveries, queues } = history;
  if (isOwed(history) && !queues.every((queue) => mayBeGone(history, queue))) yield 'lost';
  for (const [index, { answer, answeredBy = Number.POSITIVE_INFINITY }] of changes.entries()) {
    if (answer !== 'absent' || history.held) continue;
    if (isSurelyPending({ ...history, changes: changes.slice(0, index) }, answeredBy)) yield 'denied';
  }

  const [first] = deliveries;
  if (!first) return;
  if (!mayHaveHappened(send) || deliveries.some(({ queue }) => !queues.includes(queue))) yield 'neverSent';
  if (wasRemoved(history)) yield 'afterCancel';
  if (first.by < Math.min(...dueTimes(history))) yield 'early';
  const commits = changes.filter(({ kind }) => kind === 'commit');
  if (history.held && !commits.some((commit) => commit.tick < first.tick && mayHaveHappened(commit)))
    yield 'uncommitted';
}

function isOwed({ send, changes, deliveries }: History): boolean {
  // A move is atomic, so one copy proves the others.
  if (deliveries.length > 0) return true;
  if (send.answer !== 'done' && !changes.some(({ answer }) => answer === 'done')) return false;
  return !changes.some((change) => {
    if (!isRemoval(change) || !mayHaveHappened(change)) return false;
    // So is a replacement: one of the two must come out.
    if (change.kind !== 'replace' || change.answer === 'done') return true;
    return change.by.deliveries.length > 0 || change.by.changes.length > 0;
  });
}

/** Deliveries to different consumers may be noted in another order than they were made. */
function* brokenInQueue(deliveries: readonly Delivery[]): Generator<Kind> {
  for (const [index, later] of deliveries.entries()) {
    for (const earlier of deliveries.slice(0, index)) {
      if (isSecondCopy(earlier, later)) yield 'doubled';
      else if (earlier.marked === false && later.marked === false) yield 'unmarked';
      else if (hasLeft(earlier) && isNewer(later, earlier)) yield 'afterAck';

      const { answer, notBefore = 0 } = earlier.settlement ?? {};
      if (answer === 'done' && later.by < notBefore && isNewer(later, earlier)) yield 'early';
    }
  }
}

function isSecondCopy(earlier: Delivery, later: Delivery): boolean {
  if (hasLeft(earlier) && earlier.marked === false && later.marked === false) return true;
  if (later.holder === undefined || later.holder !== earlier.holder) return false;
  const { settlement } = earlier;
  return settlement?.verdict !== 'requeue' || settlement.tick > later.tick;
}

function isNewer(later: Delivery, earlier: Delivery): boolean {
  if (later.marked === undefined) return false;
  return later.attempt === undefined || earlier.attempt === undefined || later.attempt >= earlier.attempt;
}

/** Times count from its first due time. */
export function describe({ number, queues, send, notBefore, changes, deliveries }: History): string {
  const told = ({ answer }: Call): string => answer ?? 'unanswered';
  const when = (instant: number): string => `${Math.round(instant - notBefore)} ms`;
  const events = [
    ...changes.map((change) => ({
      tick: change.tick,
      text: `${change.kind}${change.kind === 'reschedule' ? ` to ${when(change.at)}` : ''} ${told(change)}`,
    })),
    ...deliveries.flatMap(({ tick, queue, by, marked, attempt, settlement }) => [
      { tick, text: `${marked ? 'again ' : ''}from ${queue} at ${when(by)}${attempt ? ` as attempt ${attempt}` : ''}` },
      ...(settlement ? [{ tick: settlement.tick, text: `${settlement.verdict} ${told(settlement)}` }] : []),
    ]),
  ].sort((a, b) => a.tick - b.tick);
  const head = `message ${number} for ${queues.join(' and ')}, due ${new Date(notBefore).toISOString()}`;
  return `${head}: ${[`send ${told(send)}`, ...events.map(({ text }) => text)].join(', ')}`;
}
