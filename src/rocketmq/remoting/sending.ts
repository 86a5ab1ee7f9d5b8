import { setImmediate as nextTurn } from 'node:timers/promises';
import type { NewMessage } from '../../core/control/types.ts';
import { Unavailable } from '../../core/errors.ts';
import { fromRocketMq } from '../mapping.ts';
import { REQUEST } from './codes.ts';
import { isCompressed, tooLarge, unpack } from './compression.ts';
import type { Request } from './frames.ts';
import { QUEUES } from './limits.ts';
import type { Link, Reply, Responder } from './link.ts';
import { idInHandle, Receipt } from './receipt.ts';
import { DELIVERABLE_BYTES_MAX, readBatch, readProperties, type Unpacked } from './records.ts';
import { requireTopicName } from './subscribing.ts';
import { type CheckBacks, takeHold } from './transactions.ts';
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

/** A batch is all or nothing. */
export function send(link: Link, sending: Sending, responder: Responder, checkBacks: CheckBacks): void {
  const { request, names, topic, queueId: queueNumber } = sending;
  const { session, options } = link;
  const { blockedBy } = session.gate;
  if (blockedBy) throw new Unavailable(`no message is accepted for now: ${blockedBy}`);
  requireTopicName(topic);
  const time = { now: options.clock.now(), delayLevelsMs: options.delayLevelsMs };
  const sentAt = request.fields.integer(names.sentAt, 0) || Math.floor(time.now);
  const messages: NewMessage[] = [];
  for (const { flag, body, properties } of sending.messages) {
    const hold = takeHold(properties, request.fields.optional(names.group));
    if (hold) checkBacks.add(hold.producerGroup);
    const { content, when } = fromRocketMq({ topic, properties, body, sentAt, flag, queueNumber }, time);
    messages.push({ content, when, hold });
  }

  const creating = session.topics.use(topic);
  const canRecall = request.version >= RECALLING_VERSION_MIN && messages[0]?.when !== undefined;
  const receipt = new Receipt(link, responder, queueNumber, canRecall ? topic : undefined);
  if (!creating) schedule(link, messages, receipt);
  // The next request waits until this one is in line, and not until it is on disk.
  else link.during(creating.then(() => schedule(link, messages, receipt))).catch((error) => receipt.reject(error));
}

function schedule({ session: { control } }: Link, messages: readonly NewMessage[], receipt: Receipt): void {
  if (messages.length === 1) control.scheduleOne(messages[0] as NewMessage, receipt);
  else
    control.schedule(messages).then(
      (accepted) => receipt.resolveBatch(accepted),
      (error) => receipt.reject(error),
    );
}

/** If this succeeds, the message will never be delivered. */
export async function recall({ session }: Link, fields: Fields): Promise<Reply> {
  const id = idInHandle(fields.text('recallHandle'));
  await session.control.cancel({ id });
  return { fields: { msgId: id } };
}
