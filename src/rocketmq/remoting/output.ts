import type { Socket } from 'node:net';
import { ByteWriter } from '../../core/bytes.ts';
import { Window } from '../../core/consuming/window.ts';
import { type Envelope, type Payload, writeFrame } from './frames.ts';
import { OUTLET_BYTES, UNSENT_BYTES_MAX } from './limits.ts';

const WRITES_WAITING_MAX = 4096;
const SPARE_BYTES = 1024;
const LIKELY_BYTES_MAX = 128 << 10;

/** Gathers the frames of one turn of the event loop into one write. */
export class Output {
  readonly outlet = new Window(OUTLET_BYTES);
  readonly #socket: Socket;
  readonly #wrote: () => void;
  #writer: ByteWriter | undefined;
  /** One turn is much like the last, and growing a buffer costs more than filling it. */
  #likelyBytes = SPARE_BYTES;
  #outletBytes = 0;
  #writesWaiting = 0;

  constructor(socket: Socket, wrote: () => void) {
    this.#socket = socket;
    this.#wrote = wrote;
  }

  /** Writes are counted too, because one that waits costs far more than a reply has bytes. */
  get clientIsBehind(): boolean {
    return this.#socket.writableLength > UNSENT_BYTES_MAX || this.#writesWaiting > WRITES_WAITING_MAX;
  }

  /** `outletBytes` go back to the outlet when the frame has left. */
  send(envelope: Envelope, payload: Payload, outletBytes = 0): void {
    if (!this.#writer) {
      this.#writer = new ByteWriter(this.#likelyBytes);
      process.nextTick(this.flush);
    }
    writeFrame(this.#writer, envelope, payload);
    this.#outletBytes += outletBytes;
  }

  readonly flush = (): void => {
    const [writer, outletBytes] = [this.#writer, this.#outletBytes];
    if (!writer) return;
    this.#writer = undefined;
    this.#likelyBytes = Math.min(writer.length, LIKELY_BYTES_MAX) + SPARE_BYTES;
    this.#outletBytes = 0;
    if (!this.#socket.writable) return;
    this.#writesWaiting++;
    this.#socket.write(writer.finish(), () => {
      this.#writesWaiting--;
      this.outlet.giveBack(outletBytes);
      this.#wrote();
    });
  };
}
