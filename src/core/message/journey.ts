/*
 *   journey = due time (varint, 0 for none), length (varint), the rarer parts as JSON
 */
import type { ByteReader, ByteWriter } from '../bytes.ts';
import type { Content } from './content.ts';

export type DeathReason = 'rejected' | 'expired' | 'maxlen' | 'delivery_limit';

/** All the deaths of a message in one queue for one reason. Apart from `count`, it describes the first of them. */
export interface Death {
  readonly queue: string;
  readonly reason: DeathReason;
  readonly count: number;
  readonly seconds: number;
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

/**
 * What the broker has done to one copy of a message. It lies beside the content, so a move never rewrites a body,
 * and headers that a client sends are never mistaken for history.
 */
export interface Journey {
  /** Set once the message has served its delay. */
  readonly dueAt?: number | undefined;
  readonly deadLetter?: DeadLetter | undefined;
}

export interface Message {
  readonly content: Content;
  readonly journey: Journey;
}

export const JUST_PUBLISHED: Journey = {};

export function writeJourney(writer: ByteWriter, { dueAt, deadLetter }: Journey): void {
  writer.varint(dueAt ?? 0);
  if (deadLetter) {
    const json = JSON.stringify({ deadLetter });
    writer.varint(Buffer.byteLength(json)).text(json);
  } else writer.varint(0);
}

export function readJourney(reader: ByteReader): Journey {
  const dueAt = reader.varint() || undefined;
  const json = reader.text(reader.varint());
  if (json) return { dueAt, ...JSON.parse(json) };
  return dueAt ? { dueAt } : JUST_PUBLISHED;
}
