import type { Socket } from 'node:net';
import { type Frame, writeContentFrames, writeHeartbeatFrame, writeMethodFrame } from '../../../amqp/codec/frames.ts';
import type { Method } from '../../../amqp/codec/methods.ts';
import { FRAME_MAX } from '../../../amqp/limits.ts';
import { ByteWriter } from '../../../core/bytes.ts';
import type { ContentParts } from '../../../core/message/content.ts';
import { endOf, startOf } from './frames.ts';

/** What goes out on one socket: frames that pass through, and the front's own between them. A turn makes one write. */
export class Wire {
  frameMax = FRAME_MAX;
  readonly #socket: Socket;
  readonly #wrote: () => void;
  #parts: Buffer[] = [];
  #writer: ByteWriter | undefined;
  /** The latest frames, which lie side by side in the chunk that they were read in. */
  #run: Buffer | undefined;
  #runStart = 0;
  #runEnd = 0;
  #scheduled = false;
  #sealed = false;

  constructor(socket: Socket, wrote: () => void) {
    this.#socket = socket;
    this.#wrote = wrote;
  }

  pass(frame: Frame): void {
    const { bytes } = frame.payload;
    const start = startOf(frame);
    if (bytes !== this.#run || start !== this.#runEnd) {
      this.#endRun();
      this.#run = bytes;
      this.#runStart = start;
      this.#schedule();
    }
    this.#runEnd = endOf(frame);
  }

  method(channel: number, method: Method): void {
    writeMethodFrame(this.#open(), channel, method);
  }

  message(channel: number, method: Method, { properties, body }: Pick<ContentParts, 'properties' | 'body'>): void {
    this.method(channel, method);
    writeContentFrames(this.#open(), channel, { properties: properties.bytes, body }, this.frameMax);
  }

  heartbeat(): void {
    writeHeartbeatFrame(this.#open());
  }

  /** Sends what there is, and drops whatever comes later. */
  seal(): void {
    this.flush();
    this.#sealed = true;
  }

  /** Speaks even when sealed. */
  sayLast(method: Method): void {
    this.flush();
    this.#sealed = false;
    this.method(0, method);
    this.seal();
  }

  readonly flush = (): void => {
    this.#endRun();
    this.#endWriter();
    this.#scheduled = false;
    const parts = this.#parts;
    if (parts.length === 0) return;
    this.#parts = [];
    const socket = this.#socket;
    if (this.#sealed || !socket.writable) return;
    socket.cork();
    for (const part of parts) socket.write(part);
    socket.uncork();
    this.#wrote();
  };

  #open(): ByteWriter {
    this.#endRun();
    this.#schedule();
    this.#writer ??= new ByteWriter();
    return this.#writer;
  }

  #endRun(): void {
    const run = this.#run;
    if (!run) return;
    this.#run = undefined;
    // A short run is copied, or it would keep its whole chunk for as long as it waits in the socket.
    if (2 * (this.#runEnd - this.#runStart) < run.length) {
      this.#writer ??= new ByteWriter();
      this.#writer.raw(run, this.#runStart, this.#runEnd);
      return;
    }
    this.#endWriter();
    this.#parts.push(run.subarray(this.#runStart, this.#runEnd));
  }

  #endWriter(): void {
    if (this.#writer) this.#parts.push(this.#writer.finish());
    this.#writer = undefined;
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    process.nextTick(this.flush);
  }
}
