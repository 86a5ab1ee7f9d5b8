/* Judges a history by the promises. It shares no code with the broker. Each problem begins with its sort. */
import {
  type Batch,
  type Delivery,
  type History,
  type Message,
  RETRY_DELAYS_MS,
  ROUTES,
  TTL_MS,
  UNCONSUMED,
} from './history.ts';
import { firstSeen, isExplicable } from './key-model.ts';
import type { Wall } from './wall.ts';

/** What falls due this shortly before a calm moment may still be on its way. */
const ON_ITS_WAY_MS = 3000;

export interface Evidence {
  readonly history: History;
  readonly wall: Wall;
  readonly retiredAt: ReadonlyMap<string, number>;
  /** When the recurring schedule should have run. */
  readonly runsAt: readonly number[];
}

export function* judge(evidence: Evidence): Generator<string> {
  const { history, wall, runsAt } = evidence;
  for (const batch of history.batches) yield* judgeBatch(batch, evidence);
  for (const [key, calls] of history.keys) {
    if (!isExplicable(calls, wall)) yield `inexplicable: no order of the calls on ${key} fits ${JSON.stringify(calls)}`;
  }
  for (const message of [...history.messages.values(), ...history.runs.values()])
    if (message.deliveries.length > 0) yield* judgeCopies(message, evidence);
  yield* judgeOrder(evidence);
  for (const at of runsAt) if (!history.runs.has(at)) yield `lost: the run of ${at}`;
  for (const [at, run] of history.runs) {
    if (!runsAt.includes(at)) yield `never sent: a run at ${at}`;
    if (firstSeen(run) < wall.reaches(at, 0)) yield `early: the run of ${at}`;
  }
}

function* judgeBatch({ messages, answer, askedAt, endedAt }: Batch, { history, wall }: Evidence): Generator<string> {
  const routed = messages.filter(({ to }) => to !== 'nowhere');
  if (answer !== undefined && answer !== 'ok') yield `refused: ${messages[0]?.body}, with ${answer}`;
  if (answer === undefined && routed.every(({ deliveries }) => deliveries.length === 0)) return;
  const askedFor = Math.floor(wall.lowest(askedAt, endedAt));
  for (const message of routed) {
    const { body, to, delayMs, dueAt = askedFor + delayMs } = message;
    const seenAt = firstSeen(message);
    const mayComeAt = wall.reaches(dueAt + (to === 'expiring' ? TTL_MS : 0), askedAt);
    if (message.deliveries.length === 0) yield `lost: ${body}`;
    else if (dueAt < askedFor + delayMs)
      yield `early: ${body} was given a due time ${askedFor + delayMs - dueAt} ms short`;
    else if (seenAt < mayComeAt) yield `early: ${body} came at ${seenAt}, and was due at ${mayComeAt}`;
    else if (message.dueAt !== undefined && !UNCONSUMED.includes(to)) {
      if (wall.reaches(dueAt - delayMs - 1, askedAt) > endedAt) yield `late: ${body} was given too late a due time`;
      const missed = history.calms.find((at) => at > mayComeAt + ON_ITS_WAY_MS && at < seenAt);
      if (missed) yield `late: ${body} was due at ${mayComeAt}, and had not come at ${missed}`;
    }
  }
}

function* judgeCopies({ body, to, deliveries }: Message, evidence: Evidence): Generator<string> {
  const inQueue = (queue: string): Delivery[] =>
    deliveries.filter((delivery) => delivery.queue === queue).sort((a, b) => a.attempt - b.attempt);
  const died = to === 'retrying' && inQueue('dead').length > 0;
  const queues: readonly string[] = died ? ['retrying', 'dead'] : ROUTES[to];
  for (const { queue } of deliveries) if (!queues.includes(queue)) yield `never sent: ${body} to ${queue}`;
  for (const queue of queues) {
    const attempts = inQueue(queue);
    const ending = died && queue === 'retrying' ? 'reject' : 'ack';
    if (attempts.at(-1)?.settlement?.verdict !== ending) yield `lost: the copy of ${body} in ${queue}`;
    let retries = 0;
    for (const [index, delivery] of attempts.entries()) {
      if (delivery.marked !== delivery.attempt > 1) yield `unmarked: attempt ${delivery.attempt} of ${body}`;
      const next = attempts[index + 1];
      const fault = next && faultOfRepeat(delivery, next, retries, evidence);
      if (fault) yield `${fault}: ${body} in ${queue}, ${JSON.stringify([delivery, next])}`;
      if (delivery.settlement?.verdict === 'reject' && delivery.settlement.answer === 'ok') retries++;
    }
    const rejects = attempts.filter(({ settlement }) => settlement?.verdict === 'reject').length;
    if (ending === 'reject' && rejects <= RETRY_DELAYS_MS.length) yield `early: ${body} died with retries left`;
  }
}

function faultOfRepeat(before: Delivery, next: Delivery, retries: number, evidence: Evidence): string | undefined {
  const { wall, retiredAt } = evidence;
  const { settlement, lease } = before;
  if (next.attempt === before.attempt) return 'doubled';
  if (settlement?.answer === 'ok' && settlement.verdict === 'ack') return 'repeated after its ack';
  if (settlement?.answer === 'ok' && settlement.verdict === 'reject') {
    const { askedAt, endedAt } = settlement;
    const delayMs = RETRY_DELAYS_MS[retries];
    if (delayMs === undefined) return 'retried too often';
    return next.seenAt < wall.reaches(wall.lowest(askedAt, endedAt) + delayMs - 1, askedAt) ? 'early' : undefined;
  }
  if (settlement && settlement.verdict !== 'ack' && settlement.askedAt <= next.seenAt) return undefined;
  const leaseEndedAt = 'node' in lease ? retiredAt.get(lease.node) : wall.reaches(lease.until, lease.askedAt);
  return leaseEndedAt !== undefined && leaseEndedAt <= next.seenAt ? undefined : 'leased twice';
}

/** A group shows its lane's order whichever nodes deliver it, since a message waits for the ack of the one before. */
function* judgeOrder({ history, wall }: Evidence): Generator<string> {
  const grouped = history.batches.flatMap((batch) =>
    batch.messages.flatMap((message) => {
      const { group, dueAt, deliveries } = message;
      if (group === undefined || dueAt === undefined) return [];
      const acks = deliveries.flatMap(({ settlement }) => (settlement?.verdict === 'ack' ? settlement.askedAt : []));
      const mayComeAt = wall.reaches(dueAt, batch.askedAt);
      return { ...message, dueAt, batch, mayComeAt, seenAt: firstSeen(message), ackedAt: Math.min(...acks) };
    }),
  );
  for (const [i, first] of grouped.entries()) {
    for (const [j, second] of grouped.entries()) {
      if (first.group !== second.group || first.ackedAt <= second.seenAt || first.dueAt > second.dueAt) continue;
      const isTied = first.dueAt === second.dueAt;
      const storedBy = isTied ? second.batch.askedAt : second.mayComeAt;
      if (first.batch === second.batch ? !isTied || i < j : first.batch.endedAt < storedBy)
        yield `out of order: ${second.body} came before ${first.body} was done`;
    }
  }
}
