/* From the flags of `send` and `schedules set` to a message. */
import { isUtf8 } from 'node:buffer';
import type { Body, Headers, HeaderValue, Payload, Timestamp, When } from '../../api/types.ts';
import { BODY_BYTES_MAX } from '../../core/limits.ts';
import { parseInstant } from '../../core/time/instant.ts';
import type { Context } from '../command.ts';
import { Failure, usage } from '../failure.ts';
import { atMostOne, defined, wholeNumber } from '../flags.ts';
import { readInput } from '../input.ts';
import { shellWord } from './present.ts';

type Passed = 'queue' | 'exchange' | 'routingKey' | 'topic' | 'tag' | 'group' | 'contentType' | 'ttl';
type Ids = 'messageId' | 'correlationId' | 'replyTo';

export interface PayloadFlags extends Pick<Payload, Passed | Ids>, Body {
  bodyFile?: string;
  header?: string[];
  priority?: string;
}

export interface WhenFlags {
  delay?: string;
  at?: string;
  level?: string;
}

export function whenOf(flags: WhenFlags, timezone: string): When {
  atMostOne(flags, 'delay', 'at', 'level');
  const { delay, at } = flags;
  return defined({ delay, at, level: wholeNumber('--level', flags.level), timezone: at && timezone });
}

export function checkDestination(flags: PayloadFlags): void {
  const { queue, exchange, topic, tag } = flags;
  atMostOne(flags, 'queue', 'exchange', 'topic');
  atMostOne(flags, 'queue', 'routingKey', 'topic');
  if (tag !== undefined && topic === undefined) throw usage('--tag goes with --topic');
  if ((queue ?? exchange ?? topic) === undefined) throw usage('say where it goes, with --queue, --exchange or --topic');
}

/** For flags that have passed `checkDestination`. It may wait for stdin. */
export async function payloadOf(
  context: Context,
  flags: PayloadFlags,
  positional: string | undefined,
): Promise<Payload> {
  const { queue, exchange, routingKey, topic, tag, group, contentType, ttl, messageId, correlationId, replyTo } = flags;
  return defined({
    ...{ queue, exchange, routingKey, topic, tag, group, contentType, ttl, messageId, correlationId, replyTo },
    priority: wholeNumber('--priority', flags.priority, 0),
    headers: flags.header && tableOf('--header', flags.header, (text) => text),
    ...(await bodyOf(context, flags, positional)),
  });
}

/** Reads `name=value`, whose value goes through `plain`, and `name:=JSON`. */
export function tableOf(
  flag: string,
  given: readonly string[],
  plain: (text: string, name: string) => HeaderValue,
): Headers {
  const table = new Map<string, HeaderValue>();
  for (const pair of given) {
    const [, name, isJson, text = ''] = /^([^=]+?)(:?)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined) throw usage(`${flag} is "${pair}"; write it as name=value`);
    if (table.has(name)) throw usage(`${flag} gives ${name} twice; give it once`);
    table.set(name, isJson ? parseJson(`${flag} ${name}`, text) : plain(text, name));
  }
  return Object.fromEntries(table);
}

/** The broker checks the types of arguments, and most are numbers. */
export function typed(text: string): HeaderValue {
  return /^(?:0|-?[1-9]\d{0,14}|true|false)$/.test(text) ? JSON.parse(text) : text;
}

function parseJson(what: string, text: string): HeaderValue {
  try {
    return JSON.parse(text);
  } catch {
    throw usage(`${what} has := but its value is not JSON; use = for text`);
  }
}

async function bodyOf(context: Context, flags: PayloadFlags, positional: string | undefined): Promise<Body> {
  const { body, bodyBase64, bodyFile } = flags;
  atMostOne(flags, 'body', 'bodyBase64', 'bodyFile');
  if (positional !== undefined && (body ?? bodyBase64 ?? bodyFile) !== undefined) {
    throw usage('the body is given twice; quote a value that has spaces in it');
  }
  if (bodyBase64 !== undefined) return { bodyBase64 };
  if (body !== undefined) return { body };
  if (positional !== undefined && positional !== '-') return { body: positional };
  if ((bodyFile ?? positional) === undefined && context.stdin.isTTY) {
    throw usage('give a body: as an argument, with --body or --body-file, or on stdin');
  }
  const bytes = await readBody(context, bodyFile === '-' ? undefined : bodyFile);
  return isUtf8(bytes) ? { body: bytes.toString() } : { bodyBase64: bytes.toString('base64') };
}

async function readBody(context: Context, path: string | undefined): Promise<Buffer> {
  const bytes = await readInput(context, { what: 'the body', path, bytesMax: BODY_BYTES_MAX });
  if (bytes) return bytes;
  throw new Failure(
    'limit-exceeded',
    `the body is over the limit of ${BODY_BYTES_MAX / 2 ** 20} MiB; send a reference to it`,
  );
}

/** What to do about a destination that has no route. What is due already will have been parked by then. */
export function routeRemedy({ queue, exchange, routingKey = '' }: Payload, isDue: boolean): string {
  const name = shellWord(exchange || (queue ?? routingKey));
  if (exchange)
    return `Bind a queue to it over AMQP${isDue ? `, and then run: tarry replay --exchange ${name}` : ' before then.'}`;
  return `To mend that, run: tarry queues declare ${name}${isDue ? ` && tarry replay --queue ${name}` : ''}`;
}

/** A time in the past means now, but it is often a mistyped date. */
export function warnIfPast({ out }: Context, { at, timezone }: When, dueAt: Timestamp): void {
  const now = Date.parse(dueAt);
  if (at !== undefined && parseInstant(at, { now, timezone }) < now)
    out.warn(`${at} is in the past, so it is due at once`);
}
