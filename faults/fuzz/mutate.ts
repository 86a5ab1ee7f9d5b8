/* Turns sound inputs into nearly sound ones, which reach much further into a parser than noise does. */
import type { Random } from '../random.ts';

export const INPUT_BYTES_MAX = 256 << 10;

/** Lengths and counts go wrong at these. */
const EDGES = ['00', '01', '7f', '80', 'ff', '0000', 'ffff', '00000000', '7fffffff', '80000000', 'ffffffff', '01000000']
  .concat('7fffffffffffffff', '8000000000000000', '7ff8000000000000', 'ffffffffffffff7f', 'c328', 'eda080')
  .map((hex) => Buffer.from(hex, 'hex'));

export const ODD_TEXTS: readonly string[] = [
  ...['', ' ', '0', '-1', '-0', '1e309', '0.5', 'NaN', '2147483648', '9007199254740993', '9'.repeat(400)],
  ...['__proto__', 'constructor', 'toString', 'null', '[]', '{}', '"', '\\', '%', '%00', '&#0;', ']]>', '<a>'],
  ...['\0', '\r\n', '\x01', '\x02', '\ud800', '\ufeff', '😀', '分钟', 'İ', '１', 'x'.repeat(256), '单'.repeat(86)],
];

type Edit = (bytes: Buffer, at: number, random: Random, others: readonly Buffer[]) => Buffer;

const replace = (bytes: Buffer, at: number, length: number, put: Buffer): Buffer =>
  Buffer.concat([bytes.subarray(0, at), put, bytes.subarray(at + length)]);
const overwrite = (bytes: Buffer, at: number, put: Buffer): Buffer =>
  replace(bytes, at, put.length, put).subarray(0, bytes.length);

function pieceOf(bytes: Buffer, random: Random): Buffer {
  const start = random.below(bytes.length);
  return bytes.subarray(start, start + 1 + random.below(24));
}

/** These keep the length, so the frame around them stays whole. */
const IN_PLACE: readonly Edit[] = [
  (bytes, at, random) => overwrite(bytes, at, Buffer.of((bytes[at] ?? 0) ^ (1 << random.below(8)))),
  (bytes, at, random) => overwrite(bytes, at, Buffer.of((bytes[at] ?? 0) + random.below(9) - 4)),
  (bytes, at, random) => overwrite(bytes, at, Buffer.of(random.below(256))),
  (bytes, at, random) => overwrite(bytes, at, random.pick(EDGES)),
  (bytes, at, random, others) => overwrite(bytes, at, pieceOf(random.pick(others), random)),
];

const RESIZING: readonly Edit[] = [
  (bytes, at) => bytes.subarray(0, at),
  (bytes, at, random) => replace(bytes, at, 1 + random.below(8), Buffer.alloc(0)),
  (bytes, at, random) => replace(bytes, at, random.below(4), Buffer.from(random.pick(ODD_TEXTS))),
  (bytes, at, random, others) => replace(bytes, at, 0, pieceOf(random.pick(others), random)),
  // A long run shows a parser that recurses, or takes quadratic time.
  (bytes, at, random) => {
    const piece = bytes.subarray(at, at + 1 + random.below(6));
    const length = random.chance(0.02) ? INPUT_BYTES_MAX : random.below(300);
    return piece.length === 0 ? bytes : replace(bytes, at, 0, Buffer.alloc(length - (length % piece.length), piece));
  },
];

export function mutate(samples: readonly Buffer[], random: Random): Buffer {
  let bytes = random.pick(samples);
  do {
    const edit = random.pick(random.chance(0.6) ? IN_PLACE : RESIZING);
    bytes = edit(bytes, random.below(bytes.length), random, samples);
  } while (random.chance(0.5) && bytes.length < INPUT_BYTES_MAX);
  return bytes;
}

/** The same JSON with one value replaced, so that it passes the syntax and meets the rules. */
export function mutateValue(value: unknown, random: Random): unknown {
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  if (entries.length === 0 || random.chance(0.05)) {
    if (typeof value === 'string' && random.chance(0.4)) return String(mutate([Buffer.from(value)], random));
    return random.chance(0.6) ? random.pick(ODD_TEXTS) : random.pick([null, true, 0, -1, 0.5, 2 ** 53, 1e308, [], {}]);
  }
  const index = random.below(entries.length);
  const [name, inner] = entries[index] as [string, unknown];
  entries[index] = random.chance(0.1) ? [random.pick(ODD_TEXTS), inner] : [name, mutateValue(inner, random)];
  return Array.isArray(value) ? entries.map(([, each]) => each) : Object.fromEntries(entries);
}
