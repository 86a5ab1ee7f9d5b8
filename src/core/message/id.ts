import { crc32 } from 'node:zlib';
import { invariant } from '../errors.ts';
import type { LaneId, Leased, Pending, Ready } from './entry.ts';

/**
 * The place where a message was first stored. A store can therefore find it with no index, and needs to keep a
 * forwarding record only for a message that has moved.
 */
export interface MessageId {
  /** `hashOfLane`, or 0 for a message that went straight to a queue. */
  readonly lane: number;
  readonly at: number;
  readonly seq: number;
}

let lastLane: LaneId | undefined;
let lastHash = 0;

export function hashOfLane(lane: LaneId): number {
  // Messages come in runs of one lane.
  if (lane !== lastLane) [lastLane, lastHash] = [lane, crc32(lane)];
  return lastHash;
}

/** The entry must have its `seq`. */
export function idOf(entry: Pending | Ready | Leased): MessageId {
  if ('lane' in entry) return entry.id ?? { lane: hashOfLane(entry.lane), at: entry.dueAt, seq: entry.seq };
  return entry.journey.id ?? { lane: 0, at: 0, seq: entry.seq };
}

const FIVE_DIGITS = 36 ** 5;

/** In two halves, because `toString(36)` is several times slower on a number that is not a small integer. */
export function base36(value: number): string {
  const high = Math.floor(value / FIVE_DIGITS);
  const low = ((value - high * FIVE_DIGITS) | 0).toString(36);
  return high === 0 ? low : (high | 0).toString(36) + low.padStart(5, '0');
}

export function formatId({ lane, at, seq }: MessageId): string {
  return `${base36(lane)}-${base36(at)}-${base36(seq)}`;
}

export function parseId(text: string): MessageId | undefined {
  const parts = /^([0-9a-z]{1,7})-([0-9a-z]{1,9})-([0-9a-z]{1,10})$/.exec(text);
  const [lane, at, seq] = parts?.slice(1).map((part) => Number.parseInt(part, 36)) ?? [];
  if (lane === undefined || at === undefined || seq === undefined) return undefined;
  return formatId({ lane, at, seq }) === text ? { lane, at, seq } : undefined;
}

/**
 * An id as two numbers of 63 bits, for a protocol that has no room for text.
 *
 *   first = lane's high 17 bits, at (46)      second = lane's low 15 bits, seq (48)
 */
export function idToNumbers(given: string | MessageId): [bigint, bigint] {
  const id = typeof given === 'string' ? parseId(given) : given;
  invariant(id, 'only an id is turned into numbers');
  const lane = BigInt(id.lane);
  return [((lane >> 15n) << 46n) | BigInt(id.at), (BigInt.asUintN(15, lane) << 48n) | BigInt(id.seq)];
}

/** Any numbers give an id, though perhaps of no message. */
export function idFromNumbers(first: bigint, second: bigint): string {
  const bits = (value: bigint, from: bigint, count: number): number => Number(BigInt.asUintN(count, value >> from));
  const lane = bits(first, 46n, 17) * 2 ** 15 + bits(second, 48n, 15);
  return formatId({ lane, at: bits(first, 0n, 46), seq: bits(second, 0n, 48) });
}
