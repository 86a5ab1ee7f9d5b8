/*
 * A message as Alibaba's XML has it. Its body is text, and its properties have no escapes:
 *
 *   properties = name:value|name:value|
 */

import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import type { HoldOptions } from '../../core/control/types.ts';
import type { ContentParts } from '../../core/message/content.ts';
import { quote } from '../../core/time/typed.ts';
import { FIRST_CHECK, TAGS, toRocketMq } from '../mapping.ts';
import { AliyunError } from './errors.ts';
import { type Element, isWritable, type Tree } from './xml.ts';

/** Tarry's own. With the value `base64` it says that the body is written so, in either direction. */
const BODY_ENCODING = '__BODYENCODING';
const FIRST_CHECK_SECONDS_MAX = 86_400;
/** Alibaba's pace, for a day. */
const CHECKS = { checkEveryMs: 10_000, checksMax: 8640 };
const PROPERTIES_BYTES_MAX = 32 << 10;

export interface Published {
  readonly body: Buffer;
  /** With the tag. */
  readonly properties: ReadonlyMap<string, string>;
  readonly digest: string;
  /** Set if it asks to be a half message. */
  readonly firstCheckMs: number | undefined;
}

export interface Offer {
  readonly id: string;
  readonly content: ContentParts;
  readonly handle: string;
  readonly times: number;
  readonly at: number;
  readonly until: number;
}

export function readMessage(elements: readonly Element[]): Published {
  const fields = new Map(elements);
  const text = fields.get('MessageBody');
  if (text === undefined || fields.size < elements.length)
    throw invalid('a Message takes one MessageBody, and at most one MessageTag and one Properties');
  const properties = readProperties(fields.get('Properties') ?? '');
  const tag = fields.get('MessageTag');
  if (tag) properties.set(TAGS, tag);
  const body = decodeBody(text, properties.get(BODY_ENCODING));
  properties.delete(BODY_ENCODING);
  return { body, properties, digest: digestOf(text), firstCheckMs: firstCheckOf(properties.get(FIRST_CHECK)) };
}

export function holdOf(firstCheckMs: number | undefined): HoldOptions {
  return { ...CHECKS, checkAfterMs: firstCheckMs ?? CHECKS.checkEveryMs };
}

export function writeMessage({ id, content, handle, times, at, until }: Offer): Tree {
  const { tag, uniqueKey, properties, sentAt } = toRocketMq(content);
  const plain = isUtf8(content.body) ? content.body.toString() : undefined;
  const isText = plain !== undefined && isWritable(plain);
  const text = isText ? plain : content.body.toString('base64');
  if (isText) properties.delete(BODY_ENCODING);
  else properties.set(BODY_ENCODING, 'base64');
  return {
    MessageId: uniqueKey ?? id,
    MessageBodyMD5: digestOf(text),
    MessageBody: text,
    ReceiptHandle: handle,
    PublishTime: sentAt ?? at,
    FirstConsumeTime: at,
    NextConsumeTime: until,
    ConsumedTimes: times,
    MessageTag: tag || undefined,
    Properties: Array.from(properties, (pair) => `${pair.map(withoutSeparators).join(':')}|`).join('') || undefined,
  };
}

function readProperties(text: string): Map<string, string> {
  if (Buffer.byteLength(text) > PROPERTIES_BYTES_MAX)
    throw invalid(`Properties is over the limit of ${PROPERTIES_BYTES_MAX} bytes: put the rest in the body`);
  const properties = new Map<string, string>();
  for (const pair of text.split('|').filter(Boolean)) {
    // Node's SDK lets a key such as order:42 through.
    const colon = pair.indexOf(':');
    if (colon < 1) throw invalid(`the property ${quote(pair)} is not name:value; a value cannot hold |`);
    properties.set(pair.slice(0, colon), pair.slice(colon + 1));
  }
  return properties;
}

/** The SDKs would drop such a pair without a word. */
const withoutSeparators = (text: string): string => text.replace(/[:|]/g, encodeURIComponent);

function decodeBody(text: string, encoding: string | undefined): Buffer {
  if (encoding === undefined) return Buffer.from(text);
  const body = Buffer.from(text, 'base64');
  if (encoding === 'base64' && body.toString('base64') === text) return body;
  throw invalid(`${BODY_ENCODING} can only be base64, and the body must then be that, padded and on one line`);
}

function firstCheckOf(seconds: string | undefined): number | undefined {
  if (seconds === undefined) return undefined;
  if (/^[1-9]\d*$/.test(seconds) && Number(seconds) <= FIRST_CHECK_SECONDS_MAX) return Number(seconds) * 1000;
  throw invalid(`${FIRST_CHECK} must be from 1 to ${FIRST_CHECK_SECONDS_MAX} seconds, not ${quote(seconds)}`);
}

const digestOf = (text: string): string => hash('md5', text).toUpperCase();

const invalid = (why: string): AliyunError => new AliyunError('InvalidArgument', why);
