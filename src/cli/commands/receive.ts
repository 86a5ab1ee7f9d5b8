import type { ReceivedMessage } from '../../api/types.ts';
import type { Source, Tarry } from '../../client/index.ts';
import { parseDuration } from '../../core/time/duration.ts';
import type { Context } from '../command.ts';
import { Failure, failureOf, usage } from '../failure.ts';
import { atMostOne, wholeNumber } from '../flags.ts';
import { fields } from '../table.ts';
import { count } from '../words.ts';
import { contentFields } from './present.ts';
import { localTime } from './times.ts';

interface ReceiveFlags {
  queue?: string;
  topic?: string;
  consumerGroup?: string;
  max?: string;
  wait?: string;
  follow?: boolean;
  ack?: boolean;
  lease?: string;
}

/** Short enough for the usual proxies. */
const POLL_MS_MAX = 25_000;
/** Few, because all of them are leased while a slow reader takes the first. */
const BATCH_MESSAGES = 100;

export async function receive(context: Context, flags: ReceiveFlags, positional?: string): Promise<void> {
  const { out, signal } = context;
  const { follow = false, ack = true, lease } = flags;
  const source = sourceOf(flags, positional);
  atMostOne(flags, 'wait', 'follow');
  const max = wholeNumber('--max', flags.max) ?? (follow ? Number.POSITIVE_INFINITY : 1);
  let patienceMs = follow ? Number.POSITIVE_INFINITY : parseDuration(flags.wait ?? 0);
  const tarry = await context.connect();

  let received = 0;
  while (received < max) {
    const wait = Math.min(patienceMs, POLL_MS_MAX);
    const request = { max: Math.min(max - received, BATCH_MESSAGES), wait, lease, signal };
    const messages = await tarry.receive(source, request).catch((error: unknown) => {
      if (!signal.aborted) throw error;
      if (!follow) throw new Failure('interrupted', `interrupted after ${count(received, 'message')}`);
    });
    // Ctrl-C is how following is meant to end.
    if (messages === undefined) break;
    await handOver(context, tarry, { source, messages, ack, follow, isFirst: received === 0 });
    received += messages.length;
    if (follow) continue;
    patienceMs = messages.length > 0 ? 0 : patienceMs - wait;
    if (messages.length === 0 && patienceMs === 0) break;
  }
  if (!follow) await out.endList('messages');
  const place = typeof source === 'string' ? `in ${source}` : `for ${source.group} in topic ${source.topic}`;
  if (received === 0 && !follow) out.note(`No message is ready ${place}.`);
  if (received > 0 && !ack) out.note(`Not acked: back in the queue when the lease of ${lease ?? '30s'} ends.`);
}

function sourceOf({ queue, topic, consumerGroup: group }: ReceiveFlags, positional: string | undefined): Source {
  const [name, another] = [positional, queue, topic].filter((each) => each !== undefined);
  if (name === undefined || another !== undefined) throw usage('name one queue or topic, as in: tarry receive orders');
  if ((topic === undefined) !== (group === undefined)) throw usage('--topic and --consumer-group go together');
  return group === undefined ? name : { topic: name, group };
}

interface Batch {
  source: Source;
  messages: readonly ReceivedMessage[];
  ack: boolean;
  follow: boolean;
  isFirst: boolean;
}

/** Acks only what the output has taken, and gives the rest back. */
async function handOver(
  context: Context,
  tarry: Tarry,
  { source, messages, ack, follow, isFirst }: Batch,
): Promise<void> {
  const { out, timezone } = context;
  let printed = 0;
  try {
    for (const message of messages) {
      if (!out.json) await out.lines([...(isFirst && printed === 0 ? [] : ['']), ...linesOf(message, timezone)]);
      else await (follow ? out.result(message, []) : out.jsonItems('messages', [message]));
      printed++;
    }
  } finally {
    // If this fails, the end of their lease brings them back.
    if (printed < messages.length) await tarry.nack(source, messages.slice(printed), { delay: 0 }).catch(() => {});
    if (ack && printed > 0) await acknowledge(tarry, source, messages.slice(0, printed));
  }
}

/** Takes no signal: what was printed is acked even after Ctrl-C. */
async function acknowledge(tarry: Tarry, source: Source, messages: readonly ReceivedMessage[]): Promise<void> {
  let stale = messages.length;
  try {
    stale = (await tarry.ack(source, messages)).stale.length;
  } catch (error) {
    const { code, message, details } = failureOf(error);
    if (code !== 'lease-lost') throw new Failure(code, `${message}; what was printed may be delivered again`, details);
  }
  if (stale === 0) return;
  const outcome = `the lease of ${count(stale, 'printed message')} ended before the ack, so expect a repeat`;
  throw new Failure('lease-lost', `${outcome}; give a slow reader a longer --lease`);
}

function linesOf(message: ReceivedMessage, timezone: string): string[] {
  const { id, key, dueAt, attempt, topic, tag, routingKey } = message;
  const exchange = topic === undefined && message.exchange;
  return fields([
    ['Id', id],
    ['Key', key],
    ['Due', dueAt && `${localTime(dueAt, timezone)} ${timezone}`],
    ['Attempt', attempt],
    ['Topic', topic],
    ['Tag', tag],
    ['Exchange', exchange || undefined],
    ['Routing key', exchange ? routingKey : undefined],
    ...contentFields(message),
  ]);
}
