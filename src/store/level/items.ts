/*
 * How each kind of list orders and encodes its items. What the key or the list's name tells is not repeated.
 *
 *   entry = address, content bytes, body bytes (varints), journey, then what its state adds
 */
import type { ByteReader, ByteWriter } from '../../core/bytes.ts';
import {
  type Entry,
  type Leased,
  NEVER,
  type NodeId,
  type Parked,
  type ParkReason,
  type Ready,
  type Scheduled,
} from '../../core/message/entry.ts';
import { readJourney, writeJourney } from '../../core/message/journey.ts';
import type { Memo } from '../store.ts';
import type { Position } from './keys.ts';

export interface StoredMemo extends Memo {
  readonly seq: number;
}

export interface Items {
  scheduled: Scheduled;
  parked: Parked;
  ready: Ready;
  /** A second copy of each ready entry that has a TTL, in the order of expiry. */
  expiring: Ready;
  leased: Leased;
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

const CAUSES: readonly Scheduled['cause'][] = ['delay', 'dead-letter'];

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

function writeInQueue(value: ByteWriter, entry: Ready | Leased): void {
  writeTime(writeCopy(value, entry).u8(entry.priority), entry.expiresAt).varint(entry.deliveries);
}

function readReady(value: ByteReader, { seq }: Position, { owner }: ListName): Ready {
  return {
    state: 'ready',
    seq,
    ref: readRef(value),
    journey: readJourney(value),
    queue: owner,
    priority: value.u8(),
    expiresAt: readTime(value),
    deliveries: value.varint(),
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
  scheduled: {
    rank: (entry) => entry.dueAt,
    write: (value, entry) => writeCopy(value, entry).u8(CAUSES.indexOf(entry.cause)),
    read: (value, { rank, seq }, { owner }) => ({
      state: 'scheduled',
      seq,
      ref: readRef(value),
      journey: readJourney(value),
      lane: owner,
      dueAt: rank,
      cause: CAUSES[value.u8()] as Scheduled['cause'],
    }),
  },
  parked: {
    rank: (entry) => entry.dueAt,
    write(value, entry) {
      writeCopy(value, entry).shortText(entry.reason);
      if (entry.onlyQueue !== undefined) value.shortText(entry.onlyQueue);
    },
    read: (value, { rank, seq }, { owner }) => ({
      state: 'parked',
      seq,
      ref: readRef(value),
      journey: readJourney(value),
      lane: owner,
      dueAt: rank,
      reason: value.shortText() as ParkReason,
      onlyQueue: value.done ? undefined : value.shortText(),
    }),
  },
  ready: { rank: (entry) => 255 - entry.priority, write: writeInQueue, read: readReady },
  expiring: { rank: (entry) => entry.expiresAt, write: writeInQueue, read: readReady },
  leased: {
    rank: () => 0,
    write: writeInQueue,
    read: (value, position, list) => ({
      ...readReady(value, position, list),
      state: 'leased',
      node: list.node as NodeId,
    }),
  },
  memos: { rank: (memo) => memo.dueAt, write: writeMemo, read: readMemo },
};
