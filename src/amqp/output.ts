import type { Socket } from 'node:net';
import { ByteWriter } from '../core/bytes.ts';
import { Window } from '../core/consuming/window.ts';
import type { ContentParts } from '../core/message/content.ts';
import { writeContentFrames, writeHeartbeatFrame, writeMethodFrame } from './codec/frames.ts';
import type { Method } from './codec/methods.ts';
import { FRAME_MAX, OUTLET_BYTES, UNSENT_BYTES_MAX } from './limits.ts';

/** A write that waits in a socket costs far more memory than a small reply has bytes, so those are gathered up to this. */
const QUEUED_WRITE_BYTES_MIN = 64 << 10;
/** What an unsent delivery costs beyond its content. Uncounted, one-byte messages took 110 MiB to fill an outlet. */
const DELIVERY_BYTES = 512;

/** Gathers the frames of one turn of the event loop into one write. */
export class Output {
  frameMax = FRAME_MAX;
  /** Set by each write. Whoever sends heartbeats clears it. */
  wrote = false;
  readonly outlet = new Window(OUTLET_BYTES);
  readonly #socket: Socket;
  #writer: ByteWriter | undefined;
  #scheduled = false;
  #lastLength = 0;
  #outletBytes = 0;
  #beforeWrite: (() => void)[] = [];
  #afterWrite: ((sent: boolean) => void)[] = [];

  constructor(socket: Socket) {
    this.#socket = socket;
  }

  /** The socket's `drain` follows, if the client ever catches up. */
  get clientIsBehind(): boolean {
    return this.#socket.writableLength + (this.#writer?.length ?? 0) > UNSENT_BYTES_MAX;
  }

  method(channel: number, method: Method): void {
    writeMethodFrame(this.#open(), channel, method);
  }

  message(channel: number, method: Method, { properties, body }: ContentParts): void {
    const writer = this.#open();
    writeMethodFrame(writer, channel, method);
    writeContentFrames(writer, channel, { properties: properties.bytes, body }, this.frameMax);
  }

  heartbeat(): void {
    writeHeartbeatFrame(this.#open());
  }

  /** Gives a delivery's bytes back to the outlet when what has been gathered has left. */
  releaseAfterWrite(bytes: number): void {
    this.#open();
    this.outlet.take(DELIVERY_BYTES);
    this.#outletBytes += bytes + DELIVERY_BYTES;
  }

  /** A last chance to add frames to the coming write. */
  beforeWrite(callback: () => void): void {
    this.#open();
    this.#beforeWrite.push(callback);
  }

  /** Calls back when what has been gathered is with the operating system, or never will be. */
  afterWrite(callback: (sent: boolean) => void): void {
    this.#open();
    this.#afterWrite.push(callback);
  }

  flush(): void {
    const writer = this.#writer;
    if (!writer) return;
    for (const callback of this.#beforeWrite) callback();
    const callbacks = this.#afterWrite;
    const outletBytes = this.#outletBytes;
    this.#writer = undefined;
    this.#beforeWrite = [];
    this.#afterWrite = [];
    this.#outletBytes = 0;
    this.#lastLength = writer.length;
    const done = (sent: boolean): void => {
      this.outlet.giveBack(outletBytes);
      for (const callback of callbacks) callback(sent);
      if (this.#writer) this.#schedule();
    };
    this.wrote = true;
    if (!this.#socket.writable) done(false);
    // A write that was cut off by the socket's end reports no error.
    else this.#socket.write(writer.finish(), (error) => done(!error && !this.#socket.destroyed));
  }

  #open(): ByteWriter {
    this.#writer ??= new ByteWriter(Math.min(Math.max(256, this.#lastLength), 1 << 18));
    this.#schedule();
    return this.#writer;
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    process.nextTick(() => {
      this.#scheduled = false;
      // What is kept back is looked at again when the write ahead of it ends.
      const mustQueue = this.#socket.writable && this.#socket.writableLength > 0;
      if (!mustQueue || (this.#writer?.length ?? 0) >= QUEUED_WRITE_BYTES_MIN) this.flush();
    });
  }
}
