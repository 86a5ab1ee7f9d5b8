/*
 *   backup = "tarry backup\n", frames
 *   frame  = type (1), payload length (4), CRC-32 (4), payload, CRC-32 (4)
 *
 * Each CRC covers the types, lengths and payloads of all frames so far, so a frame that is lost, repeated or out of
 * place fails too. The first spares believing a damaged length.
 */
import { crc32 } from 'node:zlib';
import { ByteWriter } from '../core/bytes.ts';
import { invariant } from '../core/errors.ts';
import { MaintenanceError } from '../maintenance/errors.ts';

export const MAGIC = Buffer.from('tarry backup\n');
/** Above the largest record, which is a recurring schedule with the largest body. */
const PAYLOAD_BYTES_MAX = 256 << 20;

export interface Frame {
  readonly type: string;
  readonly payload: Buffer;
}

export class FrameWriter {
  #sum = 0;

  frame(type: string, write: (payload: ByteWriter) => void, capacity = 256): Buffer {
    const writer = new ByteWriter(capacity + 13).text(type);
    const start = writer.reserve(8) + 8;
    write(writer);
    const { bytes, length } = writer;
    invariant(length - start <= PAYLOAD_BYTES_MAX, 'a frame of a backup can be read again');
    bytes.writeUInt32BE(length - start, 1);
    this.#sum = crc32(bytes.subarray(0, 5), this.#sum);
    bytes.writeUInt32BE(this.#sum, 5);
    this.#sum = crc32(bytes.subarray(start, length), this.#sum);
    return writer.u32(this.#sum).finish();
  }
}

/** Hands out only frames that have passed their check. */
export class FrameReader {
  /** How much has been read. */
  bytes = 0;
  readonly #source: AsyncIterator<Uint8Array>;
  #rest: Buffer = Buffer.alloc(0);
  #sum = 0;

  constructor(source: AsyncIterable<Uint8Array>) {
    this.#source = source[Symbol.asyncIterator]();
  }

  async begin(): Promise<void> {
    if ((await this.#take(MAGIC.length)).equals(MAGIC)) return;
    throw new MaintenanceError(
      'not-a-backup',
      'this is not a backup made by "tarry backup"; unpack one that is compressed',
    );
  }

  async next(): Promise<Frame> {
    const head = await this.#checked(5);
    const length = head.readUInt32BE(1);
    if (length > PAYLOAD_BYTES_MAX) throw this.damaged();
    return { type: head.toString('latin1', 0, 1), payload: await this.#checked(length) };
  }

  async end(): Promise<void> {
    if ((await this.#take(1)).length > 0) throw this.damaged();
  }

  async close(): Promise<void> {
    await this.#source.return?.();
  }

  damaged(): MaintenanceError {
    return new MaintenanceError('backup-damaged', `the backup is damaged before byte ${this.bytes}; use another copy`);
  }

  async #checked(length: number): Promise<Buffer> {
    const bytes = await this.#take(length + 4);
    if (bytes.length < length + 4) {
      throw new MaintenanceError(
        'backup-incomplete',
        `the backup is cut short at byte ${this.bytes}; use a complete one`,
      );
    }
    const covered = bytes.subarray(0, length);
    this.#sum = crc32(covered, this.#sum);
    if (this.#sum !== bytes.readUInt32BE(length)) throw this.damaged();
    return covered;
  }

  /** Shorter if the source ends first. */
  async #take(length: number): Promise<Buffer> {
    const chunks: Uint8Array[] = [this.#rest];
    for (let held = this.#rest.length; held < length; ) {
      const { done, value } = await this.#source.next();
      if (done) break;
      chunks.push(value);
      held += value.length;
    }
    const all = chunks.length === 1 ? this.#rest : Buffer.concat(chunks);
    this.#rest = all.subarray(length);
    this.bytes += all.length - this.#rest.length;
    return all.subarray(0, length);
  }
}
