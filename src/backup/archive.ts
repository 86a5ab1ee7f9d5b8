/*
 * The frames of a backup, by type and in their order:
 *
 *   H  the header, as JSON
 *   R  records of the index: { key length (varint), key, value length (varint), value }
 *   B  a part of a body file: base (varint), generation (varint), offset (varint), bytes
 *   E  the end: the totals, as JSON
 */
import { ByteReader, type ByteWriter, Malformed } from '../core/bytes.ts';
import { holdsRetained } from '../core/topology/topic-rules.ts';
import { MaintenanceError } from '../maintenance/errors.ts';
import { FORMAT_VERSION } from '../store/level/directory.ts';
import type { Piece, Snapshot } from '../store/level/snapshot.ts';
import type { Row } from '../store/lists/medium.ts';
import type { Counts } from '../store/store.ts';
import { VERSION } from '../version.ts';
import { FrameReader, FrameWriter, MAGIC } from './frames.ts';

const BACKUP_FORMAT = 1;

export interface Origin {
  readonly takenAt: string;
  readonly vhosts: readonly string[];
  /** The broker's other vhosts, which live in PostgreSQL. */
  readonly vhostsLeftOut: readonly string[];
}

const STATES = ['scheduled', 'held', 'parked', 'ready', 'leased', 'retained'] as const;
export type Totals = Record<(typeof STATES)[number], number>;

export interface Summary extends Origin {
  /** Of the Tarry that made it. */
  readonly version: string;
  readonly bytes: number;
  readonly counts: Totals;
}

interface Header extends Origin {
  readonly format: number;
  readonly storeFormat: number;
  readonly version: string;
}

export function totalsOf({ lanes, queues }: Counts): Totals {
  const totals = { scheduled: 0, held: 0, parked: 0, ready: 0, leased: 0, retained: 0 };
  for (const { scheduled, held, parked } of lanes.values()) {
    totals.scheduled += scheduled;
    totals.held += held;
    totals.parked += parked;
  }
  for (const [id, { ready, leased }] of queues) {
    totals[holdsRetained(id) ? 'retained' : 'ready'] += ready;
    totals.leased += leased;
  }
  return totals;
}

export async function* writeArchive(snapshot: Snapshot, origin: Origin): AsyncIterable<Buffer> {
  const frames = new FrameWriter();
  const json = (type: string, value: object): Buffer => frames.frame(type, (to) => to.text(JSON.stringify(value)));
  yield MAGIC;
  yield json('H', { format: BACKUP_FORMAT, storeFormat: FORMAT_VERSION, version: VERSION, ...origin } satisfies Header);
  for await (const piece of snapshot.pieces()) {
    if (piece.kind === 'records') yield frames.frame('R', (to) => writeRows(to, piece.rows), 64 << 10);
    else {
      const { file, offset, bytes } = piece;
      const write = (to: ByteWriter): ByteWriter =>
        to.varint(file.base).varint(file.generation).varint(offset).raw(bytes);
      yield frames.frame('B', write, bytes.length + 24);
    }
  }
  yield json('E', { counts: totalsOf(snapshot.counts()) });
}

/** Ends without an error only if all of the source was a whole backup. */
export async function* readArchive(source: AsyncIterable<Uint8Array>): AsyncGenerator<Piece, Summary> {
  const frames = new FrameReader(source);
  try {
    await frames.begin();
    const first = await frames.next();
    if (first.type !== 'H') throw frames.damaged();
    const { format, storeFormat, version, takenAt, vhosts, vhostsLeftOut } = objectIn<Header>(first.payload);
    if (!Number.isInteger(format) || typeof version !== 'string') throw frames.damaged();
    if (format !== BACKUP_FORMAT || storeFormat !== FORMAT_VERSION) {
      throw new MaintenanceError(
        'backup-too-new',
        `Tarry ${version} made this backup, in a newer format: upgrade Tarry`,
      );
    }
    if (typeof takenAt !== 'string' || ![vhosts, vhostsLeftOut].every(Array.isArray)) throw frames.damaged();
    for (;;) {
      const { type, payload } = await frames.next();
      const reader = new ByteReader(payload);
      if (type === 'R') yield { kind: 'records', rows: readRows(reader) };
      else if (type === 'B') {
        const file = { base: reader.varint(), generation: reader.varint() };
        yield { kind: 'bodies', file, offset: reader.varint(), bytes: payload.subarray(reader.at) };
      } else if (type === 'E') {
        await frames.end();
        const { counts } = objectIn<{ counts: Totals }>(payload);
        if (!STATES.every((state) => Number.isInteger(counts?.[state]))) throw frames.damaged();
        return { takenAt, version, vhosts, vhostsLeftOut, bytes: frames.bytes, counts };
      } else throw frames.damaged();
    }
  } catch (error) {
    // Checksums hold for whatever a faulty program wrote, too.
    throw error instanceof Malformed || error instanceof SyntaxError ? frames.damaged() : error;
  } finally {
    await frames.close();
  }
}

const objectIn = <T>(payload: Buffer): T => JSON.parse(`${payload}`) ?? {};

export async function checkArchive(source: AsyncIterable<Uint8Array>): Promise<Summary> {
  for (const pieces = readArchive(source); ; ) {
    const { done, value } = await pieces.next();
    if (done) return value;
  }
}

function writeRows(writer: ByteWriter, rows: readonly Row[]): void {
  for (const { key, value } of rows) {
    writer.varint(key.length).raw(key);
    writer.varint(value.end - value.at).raw(value.bytes, value.at, value.end);
  }
}

function readRows(reader: ByteReader): Row[] {
  const rows: Row[] = [];
  while (!reader.done) {
    const key = reader.slice(reader.varint());
    const start = reader.skip(reader.varint());
    rows.push({ key, value: new ByteReader(reader.bytes, start, reader.at) });
  }
  return rows;
}
