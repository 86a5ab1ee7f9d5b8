/* Sets of keys, numbers and bytes on their way to and from the database. */
import { ByteReader, ByteWriter } from '../../core/bytes.ts';

const BYTEA_OID = 17;
const HEADER_BYTES = 20;
/** A run costs a statement, which is as much as looking this many rows up one by one. */
const RUN_LENGTH_MIN = 8;
/** An item's key ends in its `seq`, of which these are the low bytes. */
const COUNTER_BYTES = 4;

/** A `bytea[]` in PostgreSQL's binary form. As text it would be twice the size, and parsed a character at a time. */
export class ByteaArray {
  readonly #writer = new ByteWriter(1024).u32(1).u32(0).u32(BYTEA_OID).u32(0).u32(1);
  #count = 0;

  add(write: (writer: ByteWriter) => void): void {
    this.#writer.sized(() => write(this.#writer));
    this.#count++;
  }

  addBytes(bytes: Buffer): void {
    this.#writer.u32(bytes.length).raw(bytes);
    this.#count++;
  }

  finish(): Buffer {
    this.#writer.bytes.writeUInt32BE(this.#count, 12);
    return this.#writer.finish();
  }
}

export function* elementsOf(byteaArray: Buffer): Generator<ByteReader> {
  for (const reader = new ByteReader(byteaArray, HEADER_BYTES); !reader.done; ) {
    const start = reader.skip(reader.u32());
    yield new ByteReader(byteaArray, start, reader.at);
  }
}

export const numbers = (values: Iterable<number>): string => `{${[...values].join()}}`;

/**
 * Keys of one length. What came together mostly leaves together, so they often count up. No other key lies between
 * the ends of such a run, so one scan of the index finds exactly its rows.
 */
export class KeyRuns {
  readonly singles = new ByteaArray();
  readonly firsts = new ByteaArray();
  readonly lasts = new ByteaArray();
  #first = Buffer.alloc(0);
  #length = 0;

  add(key: Buffer): void {
    if (!this.#continues(key)) {
      this.close();
      if (this.#first.length !== key.length) this.#first = Buffer.alloc(key.length);
      this.#first.set(key);
    }
    this.#length++;
  }

  /** Puts the last run in the arrays. */
  close(): void {
    const [key, length] = [this.#first, this.#length];
    if (length === 0) return;
    this.#length = 0;
    const at = key.length - COUNTER_BYTES;
    const start = key.readUInt32BE(at);
    const addTo = (array: ByteaArray, offset: number): void => {
      key.writeUInt32BE(start + offset, at);
      array.addBytes(key);
    };
    if (length < RUN_LENGTH_MIN) for (let offset = 0; offset < length; offset++) addTo(this.singles, offset);
    else {
      addTo(this.firsts, 0);
      addTo(this.lasts, length - 1);
    }
  }

  #continues(key: Buffer): boolean {
    const first = this.#first;
    const at = key.length - COUNTER_BYTES;
    if (this.#length === 0 || key.readUInt32BE(at) !== first.readUInt32BE(at) + this.#length) return false;
    for (let index = 0; index < at; index++) if (key[index] !== first[index]) return false;
    return true;
  }
}

/** Sorts distinct addresses into the runs that count up with `valueAt` unchanged, and the rest. */
export function runsOf(
  addresses: Iterable<number>,
  valueAt: (address: number) => unknown = () => 0,
): Record<'singles' | 'firsts' | 'lasts', number[]> {
  const sorted = Float64Array.from(addresses).sort();
  const runs: ReturnType<typeof runsOf> = { singles: [], firsts: [], lasts: [] };
  for (let start = 0, end = 1; start < sorted.length; start = end++) {
    const first = sorted[start] as number;
    const value = valueAt(first);
    while (sorted[end] === first + end - start && valueAt(first + end - start) === value) end++;
    if (end - start < RUN_LENGTH_MIN) for (let n = 0; n < end - start; n++) runs.singles.push(first + n);
    else {
      runs.firsts.push(first);
      runs.lasts.push(first + end - start - 1);
    }
  }
  return runs;
}

/** Decodes rows of one column in hex. `pg` has no binary results, and its own decoder makes a buffer for each value. */
export function fromHex(rows: readonly [string][]): ByteReader[] {
  const bytes = Buffer.allocUnsafe(rows.reduce((sum, [text]) => sum + text.length / 2, 0));
  let end = 0;
  return rows.map(([text]) => {
    const start = end;
    end += bytes.write(text, start, 'hex');
    return new ByteReader(bytes, start, end);
  });
}
