/*
 * A RocketMQ message as Tarry keeps it, for both protocols:
 *
 *   topic           exchange                 UNIQ_KEY        message-id
 *   TAGS            routing key              __SHARDINGKEY   x-message-group
 *   a timer         the due time             any other       a text header of its name
 */
import { isUtf8 } from 'node:buffer';
import type { NewMessage, When } from '../core/control/types.ts';
import { Refusal } from '../core/errors.ts';
import { NAME_BYTES_MAX } from '../core/limits.ts';
import type { ContentParts } from '../core/message/content.ts';
import { GROUP_HEADER, QUEUE_NUMBER_HEADER } from '../core/message/labels.ts';
import { Properties } from '../core/message/properties.ts';
import { decimalText, type Edits, type Field, field, type Table } from '../core/message/table.ts';
import type { TimeContext } from '../core/message/timing.ts';
import { DELAY_MS_MAX } from '../core/time/duration.ts';
import { parseInstant } from '../core/time/instant.ts';
import { quote } from '../core/time/typed.ts';

export const TAGS = 'TAGS';
export const UNIQUE_KEY = 'UNIQ_KEY';
/** Seconds. Over Alibaba's HTTP it is all that marks a half message. */
export const FIRST_CHECK = '__TransCheckT';
const SHARDING_KEY = '__SHARDINGKEY';

/** Epoch milliseconds. AMQP's `timestamp` has only seconds. */
const SENT_AT_HEADER = 'x-rocketmq-sent-at';
const FLAG_HEADER = 'x-rocketmq-flag';
const OWN_HEADERS = new Set([SENT_AT_HEADER, FLAG_HEADER, QUEUE_NUMBER_HEADER]);

/** As headers of their own names they would be taken for routing keys. */
const HEADER_OF = new Map([
  ['CC', 'x-rocketmq-cc'],
  ['BCC', 'x-rocketmq-bcc'],
]);
const PROPERTY_OF = new Map([
  [GROUP_HEADER, SHARDING_KEY],
  ...Array.from(HEADER_OF, ([property, header]) => [header, property] as const),
]);

/** Of several the first counts, as in RocketMQ. */
const TIMERS = ['DELAY', 'TIMER_DELAY_SEC', 'TIMER_DELAY_MS', 'TIMER_DELIVER_MS', '__STARTDELIVERTIME'] as const;
/** So that a message which is sent on is not delayed or held again. `WAIT` is for a broker. */
const NOT_KEPT = new Set([TAGS, UNIQUE_KEY, FIRST_CHECK, 'WAIT', 'DELAY', 'TIMER_DELAY_SEC', 'TIMER_DELAY_MS']);

export interface Sent {
  /** With its namespace, if it has one. */
  readonly topic: string;
  /** The tag is `TAGS`. */
  readonly properties: ReadonlyMap<string, string>;
  readonly body: Buffer;
  readonly sentAt: number;
  readonly flag?: number | undefined;
  readonly queueNumber?: number | undefined;
}

export interface Shown {
  /** Empty if it has none. */
  readonly tag: string;
  /** Its `UNIQ_KEY` or `message-id`, if it has one. */
  readonly uniqueKey: string | undefined;
  /** Without those two. Each protocol leaves out what its own syntax cannot carry. */
  readonly properties: Map<string, string>;
  readonly sentAt: number | undefined;
  readonly flag: number;
  readonly queueNumber: number | undefined;
}

/** Throws a `Refusal`. `when` is undefined for a message that asks for no delay. */
export function fromRocketMq(sent: Sent, time: TimeContext): Pick<NewMessage, 'content' | 'when'> {
  const { topic, properties, body, sentAt, flag, queueNumber } = sent;
  const headers: Edits = [[SENT_AT_HEADER, field.integer(sentAt)]];
  if (flag) headers.push([FLAG_HEADER, field.integer(flag)]);
  if (queueNumber !== undefined) headers.push([QUEUE_NUMBER_HEADER, field.integer(queueNumber)]);
  for (const [name, value] of properties) {
    if (NOT_KEPT.has(name) || OWN_HEADERS.has(name)) continue;
    if (name !== SHARDING_KEY)
      headers.push([HEADER_OF.get(name) ?? short("a property's name", name), field.text(value)]);
    else if (value !== '' && !properties.has(GROUP_HEADER)) headers.push([GROUP_HEADER, field.text(value)]);
  }
  const uniqueKey = properties.get(UNIQUE_KEY);
  const content = {
    exchange: short('the topic', topic),
    routingKey: short('the tag', properties.get(TAGS) ?? ''),
    properties: Properties.persistent(headers, uniqueKey && short(UNIQUE_KEY, uniqueKey)),
    body,
  };
  return { content, when: whenOf(properties, time) };
}

/** For a message from any protocol. Headers that are tables, arrays or bytes other than UTF-8 have no form here. */
export function toRocketMq({ routingKey, properties: all }: ContentParts): Shown {
  const { headers } = all;
  const properties = new Map<string, string>();
  for (const [header, value] of headers) {
    const name = PROPERTY_OF.get(header) ?? header;
    const text = scalarText(value);
    if (text !== undefined && !OWN_HEADERS.has(name) && !NOT_KEPT.has(name) && !properties.has(name))
      properties.set(name, text);
  }
  const seconds = all.get('timestamp');
  return {
    tag: routingKey,
    uniqueKey: all.get('messageId') || undefined,
    properties,
    sentAt: integerIn(headers, SENT_AT_HEADER) ?? (seconds === undefined ? undefined : seconds * 1000),
    flag: (integerIn(headers, FLAG_HEADER) ?? 0) | 0,
    queueNumber: integerIn(headers, QUEUE_NUMBER_HEADER),
  };
}

function whenOf(properties: ReadonlyMap<string, string>, { now, delayLevelsMs }: TimeContext): When | undefined {
  for (const name of TIMERS) {
    const text = properties.get(name);
    if (text === undefined) continue;
    if (!/^-?\d{1,19}$/.test(text))
      throw new Refusal('invalid-time', `${name} must be a whole number, not ${quote(text)}`);
    const value = Number(text);
    // Level 0, and a deliver time of 0, are how clients say "none".
    if (value <= 0) continue;
    // RocketMQ, too, takes a level past its last for the last.
    if (name === 'DELAY') return { level: Math.min(value, delayLevelsMs.length) };
    const isRelative = name.startsWith('TIMER_DELAY');
    const ms = name === 'TIMER_DELAY_SEC' ? value * 1000 : value;
    if ((isRelative ? ms : ms - now) > DELAY_MS_MAX)
      throw new Refusal('invalid-time', `${name} of ${text} is past the limit of 10 years`);
    return isRelative ? { delayMs: ms } : { at: parseInstant(ms, { now }) };
  }
  return undefined;
}

function short(what: string, text: string): string {
  if (text.length * 3 <= NAME_BYTES_MAX || Buffer.byteLength(text) <= NAME_BYTES_MAX) return text;
  throw new Refusal('limit-exceeded', `${what}, ${quote(text)}, is longer than the limit of ${NAME_BYTES_MAX} bytes`);
}

function integerIn(headers: Table, name: string): number | undefined {
  const value = headers.get(name);
  return value?.type === 'integer' && value.exact === undefined ? value.value : undefined;
}

function scalarText(item: Field): string | undefined {
  switch (item.type) {
    case 'text':
      return item.exact ? undefined : item.value;
    case 'bytes':
      return isUtf8(item.value) ? item.value.toString() : undefined;
    case 'integer':
    case 'float':
    case 'timestamp':
      return String(item.exact ?? item.value);
    case 'decimal':
      return decimalText(item);
    case 'boolean':
      return String(item.value);
    default:
      return undefined;
  }
}
