import { setImmediate as nextTurn } from 'node:timers/promises';
import { Malformed } from '../../core/bytes.ts';
import type { Acceptance, NewMessage } from '../../core/control/types.ts';
import { Unavailable } from '../../core/errors.ts';
import { idToNumbers } from '../../core/message/id.ts';
import { quote } from '../../core/time/typed.ts';
import { fromRocketMq } from '../mapping.ts';
import { REQUEST } from './codes.ts';
import { isCompressed, tooLarge, unpack } from './compression.ts';
import type { Request } from './frames.ts';
import { QUEUES } from './limits.ts';
import type { Link, Reply } from './link.ts';
import { DELIVERABLE_BYTES_MAX, readBatch, readProperties, type Unpacked } from './records.ts';
import { BROKER_NAME } from './routes.ts';
import { requireTopicName } from './subscribing.ts';
import { takeHold } from './transactions.ts';
import type { Fields } from './values.ts';

const LONG_NAMES = {
  group: 'producerGroup',
  topic: 'topic',
  queue: 'queueId',
  systemFlag: 'sysFlag',
  sentAt: 'bornTimestamp',
  flag: 'flag',
  properties: 'properties',
  retries: 'reconsumeTimes',
  retriesMax: 'maxReconsumeTimes',
  batch: 'batch',
};
const SHORT_NAMES: typeof LONG_NAMES = {
  group: 'a',
  topic: 'b',
  queue: 'e',
  systemFlag: 'f',
  sentAt: 'g',
  flag: 'h',
  properties: 'i',
  retries: 'j',
  retriesMax: 'l',
  batch: 'm',
};
/** 5.0.0. Older clients have no use for a recall handle. */
const RECALLING_VERSION_MIN = 413;
const QUICK_UNPACK_BYTES_MAX = 256 << 10;

export interface Sending {
  readonly request: Request;
  readonly names: typeof LONG_NAMES;
  readonly topic: string;
  readonly queueId: number;
  readonly messages: readonly Unpacked[];
}

export function readSend(link: Link, request: Request): Sending {
  const { code, fields } = request;
  const names = code === REQUEST.send ? LONG_NAMES : SHORT_NAMES;
  const topic = fields.text(names.topic);
  const systemFlag = fields.integer(names.systemFlag, 0);
  const body = isCompressed(systemFlag) ? unpackFairly(link, request.body, systemFlag) : request.body;
  if (body.length > DELIVERABLE_BYTES_MAX) throw tooLarge('the body');
  const messages =
    code === REQUEST.sendBatch || fields.optional(names.batch) === 'true'
      ? readBatch(body)
      : [
          {
            flag: fields.integer(names.flag, 0) | 0,
            body,
            properties: readProperties(fields.optional(names.properties) ?? ''),
          },
        ];
  return { request, names, topic, queueId: Math.max(0, fields.integer(names.queue, 0)) % QUEUES, messages };
}

/** A few bytes can ask for much work, so other clients get their turn after it. */
function unpackFairly(link: Link, packed: Buffer, systemFlag: number): Buffer {
  let body: Buffer | undefined;
  try {
    body = unpack(packed, systemFlag);
    return body;
  } finally {
    if (!body || body.length > QUICK_UNPACK_BYTES_MAX) void link.during(nextTurn());
  }
}

/** A batch is all or nothing. `holding` is told of a producer group that will have check-backs to answer. */
export function send(link: Link, sending: Sending, holding: (producerGroup: string) => void): Promise<Reply> {
  const { request, names, topic, queueId: queueNumber } = sending;
  const { session, options } = link;
  const { blockedBy } = session.gate;
  if (blockedBy) throw new Unavailable(`no message is accepted for now: ${blockedBy}`);
  requireTopicName(topic);
  const time = { now: options.clock.now(), delayLevelsMs: options.delayLevelsMs };
  const sentAt = request.fields.integer(names.sentAt, 0) || Math.floor(time.now);
  const messages = sending.messages.map(({ flag, body, properties }): NewMessage => {
    const hold = takeHold(properties, request.fields.optional(names.group));
    if (hold) holding(hold.producerGroup);
    const { content, when } = fromRocketMq({ topic, properties, body, sentAt, flag, queueNumber }, time);
    return { content, when, hold };
  });

  const canRecall =
    request.version >= RECALLING_VERSION_MIN && messages.length === 1 && messages[0]?.when !== undefined;
  const answer = (accepted: Acceptance[]): Reply => replyFor(link, { topic, queueNumber, canRecall }, accepted);
  const creating = session.topics.use(topic);
  if (!creating) return session.control.schedule(messages).then(answer);
  // Wrapped, so that the next request waits until this one is in line, and not until it is on disk.
  const inLine = creating.then(() => ({ accepted: session.control.schedule(messages) }));
  return link.during(inLine).then(({ accepted }) => accepted.then(answer));
}

/** A message's id travels as its two offsets, which a client repeats when it ends a transaction. */
function replyFor(
  { here }: Link,
  { topic, queueNumber, canRecall }: { topic: string; queueNumber: number; canRecall: boolean },
  accepted: readonly Acceptance[],
): Reply {
  const numbers = accepted.map(({ id }) => idToNumbers(id));
  const { id, dueAt } = accepted[0] as Acceptance;
  return {
    fields: {
      msgId: numbers.map(([, physical]) => here.hex + physical.toString(16).toUpperCase().padStart(16, '0')).join(),
      queueId: String(queueNumber),
      queueOffset: String(numbers[0]?.[0]),
      recallHandle: canRecall
        ? Buffer.from(`v1 ${topic} ${BROKER_NAME} ${dueAt} ${id}`).toString('base64url')
        : undefined,
      // Keeps a client that traces from reporting each send.
      TRACE_ON: 'false',
    },
  };
}

/** If this succeeds, the message will never be delivered. */
export async function recall({ session }: Link, fields: Fields): Promise<Reply> {
  const handle = fields.text('recallHandle');
  const words = Buffer.from(handle, 'base64url').toString().split(' ');
  const id = words.at(-1);
  if (words[0] !== 'v1' || words.length < 5 || !id) throw new Malformed(`${quote(handle)} is not a recall handle`);
  await session.control.cancel({ id });
  return { fields: { msgId: id } };
}
