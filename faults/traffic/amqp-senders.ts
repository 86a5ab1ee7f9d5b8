import type { ConfirmChannel, Options } from 'amqplib';
import type { Sending } from '../ledger/history.ts';
import { overAmqp } from './amqp.ts';
import { type Client, compose, restBeforeChange, someDelayMs, someDueTime, type Visit } from './client.ts';
import { BOTH, EXCHANGE, QUEUE } from './topology.ts';

const BURST_MAX = 60;
const TO_PLAIN = [QUEUE.plain];

interface Route {
  readonly exchange?: string;
  readonly routingKey?: string;
  readonly options?: Options.Publish;
}

interface Group {
  name: number;
  /** The number of its last confirmed message. */
  last?: number | undefined;
}

type Way = (delayMs: number, at: number) => Route & Sending;

/** Each way in which a message can wait and move. */
const WAYS: readonly Way[] = [
  () => ({ queues: TO_PLAIN, routingKey: QUEUE.plain }),
  (delayMs) => ({
    queues: TO_PLAIN,
    delayMs,
    routingKey: QUEUE.plain,
    options: { headers: { 'x-deliver-in': delayMs } },
  }),
  (_, at) => ({ queues: BOTH, at, exchange: EXCHANGE.fanout, options: { headers: { 'x-deliver-at': at } } }),
  (delayMs) => ({ queues: BOTH, delayMs, exchange: EXCHANGE.delayed, options: { headers: { 'x-delay': delayMs } } }),
  (delayMs) => ({ queues: TO_PLAIN, delayMs, routingKey: QUEUE.waiting, options: { expiration: delayMs } }),
  () => ({ queues: [QUEUE.work, QUEUE.plain], routingKey: QUEUE.work }),
];

/** Resolves with whether it was confirmed. */
function publish(
  channel: ConfirmChannel,
  { exchange = '', routingKey = '', options }: Route,
  body = '',
): Promise<boolean> {
  return new Promise<boolean>((resolve) => {
    channel.publish(exchange, routingKey, Buffer.from(body), options, (error) => resolve(!error));
  }).catch(() => false);
}

async function send(visit: Visit, channel: ConfirmChannel, way: Route & Sending): Promise<number | undefined> {
  const { exchange, routingKey, options, ...sending } = way;
  const { message, reply, body } = compose(visit, sending);
  const confirmed = await publish(channel, way, body);
  reply(confirmed ? 'done' : 'unknown');
  return confirmed ? message.number : undefined;
}

/** Bursts of one way, so that releases, expiries and rejections come in bursts too. */
export const publishBursts: Client = overAmqp(async (visit, channel) => {
  const { random } = visit;
  for (let count = 1; await visit.turn(count); count = 1 + random.below(BURST_MAX)) {
    const way = random.pick(WAYS)(someDelayMs(visit), someDueTime(visit));
    await Promise.all(Array.from({ length: count }, () => send(visit, channel, way)));
  }
});

/** Due times out of order, with many ties. */
export const publishToLane: Client = overAmqp(async (visit, channel) => {
  const sending = { queues: [QUEUE.lane], routingKey: QUEUE.lane, channel: {} };
  while (await visit.turn(10)) {
    const times = Array.from({ length: 10 }, () => Math.ceil(someDueTime(visit, 0) / 50) * 50);
    await Promise.all(
      times.map((at) => send(visit, channel, { ...sending, at, options: { headers: { 'x-deliver-at': at } } })),
    );
  }
});

/** Groups outlive connections and brokers. */
export function publishToGroups(): Client {
  const groups = Array.from({ length: 4 }, (_, name): Group => ({ name }));
  let names = groups.length;
  return overAmqp(async (visit, channel) => {
    const sendNext = async (group: Group): Promise<void> => {
      // A group moves by one message in a round trip, so a long one would hold up the drain.
      if (visit.random.chance(0.1)) Object.assign(group, { name: names++, last: undefined });
      const options = { headers: { 'x-message-group': `group ${group.name}` } };
      const way = { queues: [QUEUE.groups], routingKey: QUEUE.groups, follows: group.last, options };
      group.last = (await send(visit, channel, way)) ?? group.last;
    };
    while (await visit.turn(groups.length)) await Promise.all(groups.map(sendNext));
  });
}

/** Schedules under a key, then cancels or replaces. */
export const publishWithKeys: Client = overAmqp(async (visit, channel) => {
  const { ledger, random } = visit;
  let returned = false;
  channel.on('return', () => {
    returned = true;
  });
  const keyed = (key: string, at: number): Route => ({
    exchange: EXCHANGE.fanout,
    options: { headers: { 'x-deliver-at': at, 'x-schedule-key': key } },
  });
  while (await visit.turn(2)) {
    const at = someDueTime(visit, 0.2);
    const { message, reply, body } = compose(visit, { queues: BOTH, at });
    const key = `ledger:${message.number}`;
    const confirmed = await publish(channel, keyed(key, at), body);
    reply(confirmed ? 'done' : 'unknown');
    if (!confirmed) return;
    await restBeforeChange(visit, at);

    if (random.chance(0.5)) {
      const cancelled = ledger.change(message, { kind: 'cancel' });
      returned = false;
      const answered = await publish(channel, {
        exchange: 'tarry.cancel',
        routingKey: key,
        options: { mandatory: true },
      });
      cancelled(!answered ? 'unknown' : returned ? 'absent' : 'done');
    } else {
      const nextAt = someDueTime(visit);
      const next = compose(visit, { queues: BOTH, at: nextAt });
      const replaced = ledger.change(message, { kind: 'replace', by: next.message });
      const answered = await publish(channel, keyed(key, nextAt), next.body);
      next.reply(answered ? 'done' : 'unknown');
      // A confirm does not say whether the key was pending.
      replaced(answered && ledger.isSurelyPending(message, { ignoringLastChange: true }) ? 'done' : 'unknown');
    }
  }
});
