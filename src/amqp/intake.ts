import type { Socket } from 'node:net';
import type { Gate } from '../core/engine/gate.ts';
import { FRAME, type Frame, FrameReader, PROTOCOL_HEADER } from './codec/frames.ts';
import { HANDSHAKE_FRAME_MAX, WAITING_BYTES_MAX } from './limits.ts';
import type { Output } from './output.ts';

export interface IntakeEvents {
  /** The first eight bytes have come, or enough to tell that they are wrong. */
  greeted(speaksAmqp: boolean): void;
  frame(frame: Frame): void;
  /** Nothing can be read after this. */
  broken(error: unknown): void;
  /** Undefined when it is over. */
  blocked(reason: string | undefined): void;
  /** Whether the message that has begun on this channel goes to `tarry.cancel`. */
  isCancel(channel: number): boolean;
}

/** Turns a socket into frames, and stops reading it when the broker or the client is behind, so that TCP pushes back. */
export class Intake {
  /** Set once the client has a session. */
  gate: Gate | undefined;
  readonly reader = new FrameReader(HANDSHAKE_FRAME_MAX);
  readonly #socket: Socket;
  readonly #output: Pick<Output, 'clientIsBehind'>;
  readonly #events: IntakeEvents;
  #greeting: Buffer | undefined = Buffer.alloc(0);
  /** The frame that is waiting to go in. */
  #next: Frame | undefined;
  #waitingBytes = 0;
  #bytesHeard = 0;
  #blocked: string | undefined;
  #pumping = false;
  #mode: 'throttled' | 'unthrottled' | 'discarding' = 'throttled';

  constructor(socket: Socket, output: Pick<Output, 'clientIsBehind'>, events: IntakeEvents) {
    this.#socket = socket;
    this.#output = output;
    this.#events = events;
    socket.on('data', (chunk: Buffer) => this.#receive(chunk));
    socket.on('drain', this.#pump);
  }

  /** Whether the client has sent anything since the last call. It is not blamed for a wait that the broker imposed. */
  takeHeard(): boolean {
    // This count also has the heartbeats that wait in a paused socket.
    const { bytesRead } = this.#socket;
    const heard = bytesRead > this.#bytesHeard || (this.#next !== undefined && !this.#output.clientIsBehind);
    this.#bytesHeard = bytesRead;
    return heard;
  }

  waiting(change: number): void {
    this.#waitingBytes += change;
    if (change < 0 && this.#next && this.#waitingBytes < WAITING_BYTES_MAX / 2) this.#pump();
  }

  /** No further frame goes in until the work is done. */
  async during(work: Promise<void>): Promise<void> {
    this.waiting(WAITING_BYTES_MAX);
    await work.finally(() => this.waiting(-WAITING_BYTES_MAX));
  }

  /** Lets through what has been read and whatever follows. For a connection that is ending. */
  unthrottle(): void {
    if (this.#mode === 'throttled') this.#mode = 'unthrottled';
    this.gate?.stopWaiting(this.#pump);
    this.#pump();
  }

  discard(): void {
    this.#mode = 'discarding';
    this.#next = undefined;
    this.unthrottle();
  }

  #receive(chunk: Buffer): void {
    if (this.#mode === 'discarding') return;
    if (!this.#greeting) this.reader.push(chunk);
    else {
      const start = Buffer.concat([this.#greeting, chunk]);
      const length = Math.min(start.length, PROTOCOL_HEADER.length);
      const matches = start.compare(PROTOCOL_HEADER, 0, length, 0, length) === 0;
      this.#greeting = matches && length < PROTOCOL_HEADER.length ? start : undefined;
      if (this.#greeting) return;
      this.reader.push(start.subarray(length));
      this.#events.greeted(matches);
    }
    this.#pump();
  }

  readonly #pump = (): void => {
    if (this.#pumping) return;
    this.#pumping = true;
    try {
      while (this.#mode !== 'discarding') {
        const frame = this.#next ?? this.reader.next();
        this.#next = frame && this.#mustWait(frame) ? frame : undefined;
        if (!frame || this.#next) break;
        this.#events.frame(frame);
      }
    } catch (error) {
      this.discard();
      this.#events.broken(error);
    }
    this.#pumping = false;
    if (this.#next) this.#socket.pause();
    else this.#socket.resume();
  };

  #mustWait(frame: Frame): boolean {
    if (this.#mode !== 'throttled') return false;
    if (this.#waitingBytes >= WAITING_BYTES_MAX || this.#output.clientIsBehind) return true;
    // Only a connection that publishes is held at the gate, so that consumers can go on making room.
    const { gate } = this;
    if (frame.type !== FRAME.header || !gate) return false;
    const blocked = gate.blockedBy;
    // A cancel makes room too.
    if (blocked && !gate.storeIsAway && this.#events.isCancel(frame.channel)) return false;
    if (blocked !== this.#blocked) this.#events.blocked(blocked);
    this.#blocked = blocked;
    if (!gate.open) gate.wait(this.#pump);
    return !gate.open;
  }
}
