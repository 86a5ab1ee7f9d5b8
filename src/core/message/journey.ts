/*
 *   journey = due time (varint, 0 for none), id (0, or lane + 1, at, seq as varints), length (varint), the rarer parts as JSON
 */
import type { ByteReader, ByteWriter } from '../bytes.ts';
import type { Content } from './content.ts';
import type { MessageId } from './id.ts';

export type DeathReason = 'rejected' | 'expired' | 'maxlen' | 'delivery_limit';

/** All the deaths of a message in one queue for one reason. Apart from `count`, it describes the first of them. */
export interface Death {
  readonly queue: string;
  readonly reason: DeathReason;
  readonly count: number;
  readonly firstAt: number;
  readonly exchange: string;
  readonly routingKey: string;
  /** Whether the CC header still counted among the routing keys. */
  readonly withCc: boolean;
  readonly expiration?: string | undefined;
}

export type DeathSummary = Pick<Death, 'queue' | 'reason' | 'exchange'>;

export interface DeadLetter {
  /** The dead-letter exchange. */
  readonly exchange: string;
  /** Once set, it replaces all of the published routing keys. */
  readonly routingKey?: string | undefined;
  /** Newest first. */
  readonly deaths: readonly Death[];
  readonly first: DeathSummary;
  readonly last: DeathSummary;
}

/** A message's record in the queue that is retrying it. */
export interface Retry {
  /** Retries so far that a consumer asked for, which is also the place in `x-retry-delays`. */
  readonly count: number;
  /** Deliveries before the latest retry. */
  readonly deliveries: number;
  /** Those that ended in failure, as `x-delayed-retry-*` counts them. */
  readonly failures: number;
}

/**
 * What the broker has done to one copy of a message. It lies beside the content, so a move never rewrites a body,
 * and headers that a client sends are never mistaken for history.
 */
export interface Journey {
  /** The id that consumers see. It is set when the message leaves the place that the id names. */
  readonly id?: MessageId | undefined;
  readonly retry?: Retry | undefined;
  /** Set once the message has served its delay. */
  readonly dueAt?: number | undefined;
  readonly deadLetter?: DeadLetter | undefined;
}

export interface Message {
  readonly content: Content;
  readonly journey: Journey;
}

export const JUST_PUBLISHED: Journey = {};

/** The copies of a fanout share their journey, and are written one after another. */
let last: { readonly journey: Journey; readonly json: string } | undefined;

export function writeJourney(writer: ByteWriter, journey: Journey): void {
  const { id, retry, dueAt, deadLetter } = journey;
  writeId(writer.varint(dueAt ?? 0), id);
  if (retry || deadLetter) {
    if (last?.journey !== journey) last = { journey, json: JSON.stringify({ retry, deadLetter }) };
    writer.longText(last.json);
  } else writer.longText('');
}

export function readJourney(reader: ByteReader): Journey {
  const dueAt = reader.varint() || undefined;
  const id = readId(reader);
  const json = reader.longText();
  if (json) return { id, dueAt, ...JSON.parse(json) };
  return id || dueAt ? { id, dueAt } : JUST_PUBLISHED;
}

export function writeId(writer: ByteWriter, id: MessageId | undefined): void {
  if (id)
    writer
      .varint(id.lane + 1)
      .varint(id.at)
      .varint(id.seq);
  else writer.varint(0);
}

export function readId(reader: ByteReader): MessageId | undefined {
  const lane = reader.varint() - 1;
  return lane < 0 ? undefined : { lane, at: reader.varint(), seq: reader.varint() };
}
