/*
 * How each kind of list orders and encodes its items. What the key or the list's name tells is not repeated.
 *
 *   entry    = address, content bytes, body bytes (varints), journey, then one of
 *   in lane  = cause (1), key (varint + n), moved id, the rarer parts as JSON or as `=` and a queue's name (varint + n)
 *   a copy of a held entry, whose rank is not its due time, has that (varint) in front
 *   in queue = priority (1), expiry, deliveries, group (varints), then blocked (1) if ready, or if leased its deadline and extended (1)
 */
import { crc32 } from 'node:zlib';
import type { ByteReader, ByteWriter } from '../../core/bytes.ts';
import {
  CAUSES,
  type Entry,
  type Held,
  type Leased,
  NEVER,
  NO_NODE,
  type NodeId,
  type Parked,
  type Pending,
  type Ready,
  type Scheduled,
} from '../../core/message/entry.ts';
import { readId, readJourney, writeId, writeJourney } from '../../core/message/journey.ts';
import type { Memo } from '../store.ts';
import type { Position } from './keys.ts';

export interface StoredMemo extends Memo {
  readonly seq: number;
}

export interface Items {
  scheduled: Scheduled;
  held: Held;
  /** A second copy of each held entry, in the order of their next check-backs. */
  checks: Held;
  /** A further copy of each that is offered, by producer group and sender. */
  offered: Held;
  parked: Parked;
  ready: Ready;
  /** Ready entries that wait behind their group, by group. */
  blocked: Ready;
  /** A second copy of each ready entry that has a TTL, in the order of expiry. */
  expiring: Ready;
  /** The leases of one node. */
  leased: Leased;
  /** Leases that have a deadline, in the order of those. */
  lent: Leased;
  /** A second copy, by `seq`, of each that is no longer at the deadline which its receipt names. */
  extended: Leased;
  /** A second copy of each memo that has a due time. */
  memos: StoredMemo;
}

export type Kind = keyof Items;

export interface ListName<K extends Kind = Kind> {
  readonly kind: K;
  /** A lane or a queue. */
  readonly owner: string;
  /** The holder of leases. */
  readonly node?: NodeId | undefined;
}

export interface ItemCodec<T> {
  rank(item: T): number;
  write(value: ByteWriter, item: T): void;
  read(value: ByteReader, position: Position, list: ListName): T;
}

/** In place of the JSON, with a queue's name behind it. Every message from the front or a source has just that. */
const QUEUE_ALONE = '=';

function writeCopy(value: ByteWriter, { ref, journey }: Entry): ByteWriter {
  writeJourney(value.varint(ref.address).varint(ref.bytes).varint(ref.bodyBytes), journey);
  return value;
}

function readRef(value: ByteReader): Entry['ref'] {
  return { address: value.varint(), bytes: value.varint(), bodyBytes: value.varint() };
}

/** A time that may be `NEVER`, which is written as 0. */
const writeTime = (value: ByteWriter, time: number): ByteWriter => value.varint(time === NEVER ? 0 : time + 1);
const readTime = (value: ByteReader): number => (value.varint() || NEVER) - 1;

function writePending(value: ByteWriter, entry: Pending): void {
  const { onlyQueue } = entry;
  writeId(
    writeCopy(value, entry)
      .u8(CAUSES.indexOf(entry.cause))
      .longText(entry.key ?? ''),
    entry.id,
  );
  if (entry.state === 'parked') {
    const { reason, detail, origin } = entry;
    value.longText(JSON.stringify({ onlyQueue, reason, detail, origin }));
  } else if (entry.state === 'held') {
    value.longText(JSON.stringify({ onlyQueue, hold: entry.hold, offered: entry.offered }));
  } else if (onlyQueue === undefined) value.longText('');
  else value.longText(entry.seat ? JSON.stringify({ onlyQueue, seat: entry.seat }) : QUEUE_ALONE + onlyQueue);
}

function readPending<E extends Pending>(value: ByteReader, { rank, seq }: Position, { kind, owner }: ListName): E {
  const entry = {
    state: kind,
    seq,
    ref: readRef(value),
    journey: readJourney(value),
    lane: owner,
    dueAt: rank,
    cause: CAUSES[value.u8()],
    key: value.longText() || undefined,
    id: readId(value),
    onlyQueue: undefined,
    seat: undefined,
  };
  const rare = value.longText();
  if (!rare) return entry as unknown as E;
  return Object.assign(entry, rare.startsWith(QUEUE_ALONE) ? { onlyQueue: rare.slice(1) } : JSON.parse(rare));
}

const HELD_COPY: Omit<ItemCodec<Held>, 'rank'> = {
  write: (value, entry) => writePending(value.varint(entry.dueAt), entry),
  read: (value, { seq }, { owner }) => readPending(value, { rank: value.varint(), seq }, { kind: 'held', owner }),
};

/** The lowest rank of a producer group's offers, or of those from one sender: 32 bits of the one's hash, and 16 of the other's. */
export function offerRank(producerGroup: string | undefined, user: string | undefined): number {
  return crc32(producerGroup ?? '') * 2 ** 16 + (user === undefined ? 0 : crc32(user) % 2 ** 16);
}

function writeInQueue(value: ByteWriter, entry: Ready | Leased): void {
  writeTime(writeCopy(value, entry).u8(entry.priority), entry.expiresAt).varint(entry.deliveries).varint(entry.group);
  if (entry.state === 'ready') value.u8(Number(entry.blocked));
  else writeTime(value, entry.deadline).u8(Number(entry.extended));
}

function readInQueue(value: ByteReader, { seq }: Position, { owner }: ListName): Omit<Ready, 'state' | 'blocked'> {
  return {
    seq,
    ref: readRef(value),
    journey: readJourney(value),
    queue: owner,
    priority: value.u8(),
    expiresAt: readTime(value),
    deliveries: value.varint(),
    group: value.varint(),
  };
}

function readReady(value: ByteReader, position: Position, list: ListName): Ready {
  const { seq, ref, journey, queue, priority, expiresAt, deliveries, group } = readInQueue(value, position, list);
  return {
    state: 'ready',
    seq,
    ref,
    journey,
    queue,
    priority,
    expiresAt,
    deliveries,
    group,
    blocked: value.u8() === 1,
  };
}

function readLeased(value: ByteReader, position: Position, list: ListName): Leased {
  return {
    state: 'leased',
    ...readInQueue(value, position, list),
    node: list.node ?? NO_NODE,
    deadline: readTime(value),
    extended: value.u8() === 1,
  };
}

export function writeMemo(value: ByteWriter, memo: StoredMemo): void {
  writeTime(value.varint(memo.seq), memo.dueAt).text(JSON.stringify([memo.name, memo.value]));
}

export function readMemo(reader: ByteReader): StoredMemo {
  const seq = reader.varint();
  const dueAt = readTime(reader);
  const [name, value] = JSON.parse(reader.text(reader.end - reader.at));
  return { name, value, dueAt, seq };
}

export const CODECS: { readonly [K in Kind]: ItemCodec<Items[K]> } = {
  scheduled: { rank: (entry) => entry.dueAt, write: writePending, read: readPending },
  held: { rank: (entry) => entry.dueAt, write: writePending, read: readPending },
  checks: { rank: ({ hold }) => hold.checkAt, ...HELD_COPY },
  offered: { rank: ({ hold }) => offerRank(hold.producerGroup, hold.user), ...HELD_COPY },
  parked: { rank: (entry) => entry.dueAt, write: writePending, read: readPending },
  ready: { rank: (entry) => 255 - entry.priority, write: writeInQueue, read: readReady },
  blocked: { rank: (entry) => entry.group, write: writeInQueue, read: readReady },
  expiring: { rank: (entry) => entry.expiresAt, write: writeInQueue, read: readReady },
  leased: { rank: () => 0, write: writeInQueue, read: readLeased },
  extended: { rank: () => 0, write: writeInQueue, read: readLeased },
  lent: { rank: (entry) => entry.deadline, write: writeInQueue, read: readLeased },
  memos: { rank: (memo) => memo.dueAt, write: writeMemo, read: readMemo },
};
