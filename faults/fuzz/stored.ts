/*
 * What is read from a disk. Behind a checksum that holds, a record is what Tarry wrote, so its reader need only end
 * quickly. A backup can come from anywhere, so it is also tried with its checksums made right again.
 */
import { deepStrictEqual, ok } from 'node:assert';
import { Readable } from 'node:stream';
import { checkArchive } from '../../src/backup/archive.ts';
import { FrameWriter, MAGIC } from '../../src/backup/frames.ts';
import { ByteReader, ByteWriter, Malformed } from '../../src/core/bytes.ts';
import { newContent } from '../../src/core/message/content.ts';
import { NEVER } from '../../src/core/message/entry.ts';
import type { Properties } from '../../src/core/message/properties.ts';
import { MaintenanceError } from '../../src/maintenance/errors.ts';
import { readRecord, survivorsOf, writeRecord } from '../../src/store/level/segment.ts';
import { pack, unpack } from '../../src/store/level/septets.ts';
import { CODECS, type ItemCodec, type Kind } from '../../src/store/lists/items.ts';
import { Corrupt } from '../../src/store/lists/medium.ts';
import { bytesOf, PROPERTIES } from './samples.ts';
import type { Target } from './worker.ts';

const CONTENT = newContent({
  exchange: 'e',
  routingKey: 'k',
  properties: PROPERTIES[0] as Properties,
  body: Buffer.from('body'),
});
CONTENT.ref.address = 4096;
const RECORD = bytesOf((to) => writeRecord(to, CONTENT));

const ID = { lane: 7, at: 1_900_000_000_000, seq: 2 ** 40 };
const COPY = { seq: 1, ref: CONTENT.ref, journey: { id: ID, dueAt: ID.at, retry: { count: 1 } } };
const PENDING = { ...COPY, lane: 'l', dueAt: ID.at, cause: 'delay', key: 'k', id: ID };
const QUEUED = { ...COPY, queue: 'q', priority: 3, expiresAt: NEVER, deliveries: 2, group: 9 };
const ITEMS: readonly [Kind, object][] = [
  ['scheduled', { ...PENDING, state: 'scheduled', onlyQueue: 'q' }],
  ['parked', { ...PENDING, state: 'parked', reason: 'no-route' }],
  ['checks', { ...PENDING, state: 'held', hold: { checkAt: ID.at } }],
  ['ready', { ...QUEUED, state: 'ready', blocked: true }],
  ['lent', { ...QUEUED, state: 'leased', deadline: ID.at, extended: false }],
  ['memos', { name: 'm', value: 'v', dueAt: ID.at, seq: 1 }],
];

const HEADER = { format: 1, storeFormat: 1, version: '1', takenAt: '2030-01-01T00:00:00Z', vhosts: ['/'] };
const COUNTS = { scheduled: 1, held: 0, parked: 0, ready: 0, leased: 0, retained: 0 };
const SEPARATOR = '\x1e';
/** The types and payloads of a backup's frames. */
const UNSEALED = [
  `H${JSON.stringify({ ...HEADER, vhostsLeftOut: [] })}`,
  'R\x03key\x05value\x01k\x00',
  'B\x00\x00\x00bytes',
  `E${JSON.stringify({ counts: COUNTS })}`,
].join(SEPARATOR);

function sealed(text: string): Buffer {
  const writer = new FrameWriter();
  const frames = text
    .split(SEPARATOR)
    .map((frame) =>
      writer.frame(frame < '\x80' && frame ? frame.charAt(0) : '?', (to) =>
        to.raw(Buffer.from(frame.slice(1), 'latin1')),
      ),
    );
  return Buffer.concat([MAGIC, ...frames]);
}

const BACKUP = sealed(UNSEALED);

export const STORED: readonly Target[] = [
  {
    name: 'stored entries',
    samples: ITEMS.map(([kind, item], index) =>
      bytesOf((to) => (CODECS[kind] as ItemCodec<object>).write(to.u8(index), item)),
    ),
    refusals: [Malformed, SyntaxError, TypeError],
    read(input) {
      const [kind] = ITEMS[(input[0] ?? 0) % ITEMS.length] as [Kind, object];
      return CODECS[kind].read(new ByteReader(input, 1), { rank: 1, seq: 1 }, { kind, owner: 'o' });
    },
  },
  {
    name: 'stored contents',
    samples: [RECORD],
    refusals: [],
    read(input) {
      const content = readRecord(CONTENT.ref, input, 0);
      if (content) ok(input.subarray(0, RECORD.length).equals(RECORD), 'a damaged record was read');
      return content !== undefined;
    },
  },
  {
    name: 'body files',
    samples: [RECORD],
    refusals: [Corrupt],
    read(input) {
      const segment = { base: 4096, generation: 0, references: 1, liveBytes: RECORD.length, foldedThrough: 0 };
      const survivors = survivorsOf({ ...segment, fileBytes: RECORD.length }, input, new Map([[0, 1]]));
      deepStrictEqual(
        survivors.map(({ bytes }) => bytes),
        [RECORD],
      );
    },
  },
  {
    name: 'index text',
    samples: [bytesOf((to) => pack(RECORD, RECORD.length, to))],
    refusals: [],
    read(input) {
      const bytes = new ByteWriter();
      if (!unpack(input.toString('latin1'), bytes)) return false;
      return ok(bytesOf((to) => pack(bytes.bytes, bytes.length, to)).equals(input), 'two texts give the same bytes');
    },
  },
  {
    name: 'backups',
    samples: [BACKUP],
    refusals: [MaintenanceError],
    async read(input) {
      await checkArchive(Readable.from([input]));
      ok(input.equals(BACKUP), 'a damaged backup passed');
    },
  },
  {
    name: 'backups with right checksums',
    samples: [Buffer.from(UNSEALED, 'latin1')],
    refusals: [MaintenanceError],
    async read(input) {
      const { counts, vhosts, vhostsLeftOut } = await checkArchive(Readable.from([sealed(input.toString('latin1'))]));
      ok(Object.keys(COUNTS).every((state) => state in counts) && vhosts.join && vhostsLeftOut.join);
    },
  },
];
