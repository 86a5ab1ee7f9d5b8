import type { Message, Target } from '../../src/client/index.ts';
import type { History } from '../ledger/history.ts';
import type { Reply } from '../ledger/ledger.ts';
import { type Client, compose, restBeforeChange, someDelayMs, someDueTime, type Visit } from './client.ts';
import { QUEUE, TOPIC, TOPIC_QUEUES } from './topology.ts';
import { answerOf, noting } from './v1.ts';

const BATCH_MAX = 20;

/** A batch whose outcome is unknown is sent again under its idempotency key, to whichever broker comes next. */
export function scheduleBatches(): Client {
  let batch: { messages: Message[]; replies: Reply[]; idempotencyKey: string; doubted: boolean } | undefined;
  return async (visit) => {
    for (let count = 1; await visit.turn(count); count = 1 + visit.random.below(BATCH_MAX)) {
      if (!batch) {
        const delayMs = someDelayMs(visit);
        const all = Array.from({ length: count }, () => compose(visit, { queues: [QUEUE.leased], delayMs }));
        const messages = all.map(({ body }) => ({ queue: QUEUE.leased, delay: delayMs, body }));
        batch = {
          messages,
          replies: all.map(({ reply }) => reply),
          idempotencyKey: crypto.randomUUID(),
          doubted: false,
        };
      }
      const { messages, replies, idempotencyKey } = batch;
      try {
        await visit.tarry.scheduleBatch(messages, { idempotencyKey, signal: visit.cut });
      } catch (error) {
        batch.doubted ||= answerOf(error) === 'unknown';
        if (!batch.doubted) {
          for (const reply of replies) reply('refused');
          batch = undefined;
        }
        throw error;
      }
      for (const reply of replies) reply('done');
      batch = undefined;
    }
  };
}

interface Pending {
  readonly message: History;
  readonly key: string;
  readonly id: string;
  readonly at: number;
}

/** Schedules a message, and changes it until it is gone or left alone. */
export const scheduleAndChange: Client = async (visit) => {
  const { random, tarry, cut: signal } = visit;
  while (await visit.turn(2)) {
    const at = someDueTime(visit, 0.2);
    const { message, reply, body } = compose(visit, { queues: [QUEUE.plain], at });
    const key = `ledger:${message.number}`;
    const accepted = await noting(tarry.schedule({ queue: QUEUE.plain, key, at, body }, { signal }), reply);
    if (!accepted) return;
    reply('done');
    let pending: Pending | undefined = { message, key, id: accepted.id, at };
    while (pending && random.chance(0.8)) {
      await restBeforeChange(visit, pending.at);
      const target: Target = random.chance(0.5) ? { key } : { id: pending.id };
      pending = await random.pick([cancel, reschedule, replace])(visit, pending, target);
    }
  }
};

async function cancel({ ledger, tarry, cut }: Visit, { message }: Pending, target: Target): Promise<undefined> {
  const reply = ledger.change(message, { kind: 'cancel' });
  reply((await noting(tarry.cancel(target, { signal: cut }), reply)) ? 'done' : 'absent');
}

async function reschedule(visit: Visit, pending: Pending, target: Target): Promise<Pending | undefined> {
  const at = someDueTime(visit, 0.2);
  const reply = visit.ledger.change(pending.message, { kind: 'reschedule', at });
  if (!(await noting(visit.tarry.reschedule(target, { at }, { signal: visit.cut }), reply))) return undefined;
  reply('done');
  return { ...pending, at };
}

async function replace(visit: Visit, pending: Pending): Promise<Pending | undefined> {
  const { key } = pending;
  const at = someDueTime(visit, 0.2);
  const mode = visit.random.chance(0.25) ? 'keep' : 'replace';
  const { message, reply, body } = compose(visit, { queues: [QUEUE.plain], at });
  const replaced = mode === 'keep' ? () => {} : visit.ledger.change(pending.message, { kind: 'replace', by: message });
  const call = visit.tarry.schedule({ queue: QUEUE.plain, key, mode, at, body }, { signal: visit.cut });
  const accepted = await noting(call, reply, replaced);
  if (!accepted) return undefined;
  reply(accepted.outcome === 'kept' ? 'refused' : 'done');
  replaced(accepted.outcome === 'replaced' ? 'done' : 'absent');
  return accepted.outcome === 'kept' ? pending : { message, key, id: accepted.id, at };
}

/** Holds a message, and mostly ends its transaction. The rest is left to `answerCheckBacks`. */
export const holdAndResolve: Client = async (visit) => {
  const { random, tarry, cut: signal } = visit;
  const hold = { checkAfter: 300, checkEvery: 1000, checksMax: 100_000 };
  while (await visit.turn(1)) {
    const delayMs = random.chance(0.5) ? someDelayMs(visit) : 0;
    const { message, reply, body } = compose(visit, { queues: TOPIC_QUEUES, delayMs, held: true });
    const accepted = await noting(tarry.schedule({ topic: TOPIC, delay: delayMs, hold, body }, { signal }), reply);
    if (!accepted) return;
    reply('done');
    if (random.chance(0.8)) await resolve(visit, message, accepted.id);
  }
};

export const answerCheckBacks: Client = async (visit) => {
  const { ledger, tarry, leave } = visit;
  while (!leave.aborted) {
    const asked = await tarry.checkBacks({ topic: TOPIC, max: 100, wait: 1000, signal: leave });
    await Promise.all(
      asked.map(({ id, body = '' }) => {
        const message = ledger.find(body, { queue: 'a check-back' });
        return message && resolve(visit, message, id);
      }),
    );
  }
};

/** Its sender and a check-back come to the same decision. */
export function decisionOn({ number }: History): 'commit' | 'rollback' {
  return number % 4 === 0 ? 'rollback' : 'commit';
}

async function resolve({ ledger, tarry, cut }: Visit, message: History, id: string): Promise<void> {
  const kind = decisionOn(message);
  const reply = ledger.change(message, { kind });
  if (await noting(tarry[kind]({ id }, { signal: cut }), reply)) reply('done');
}
