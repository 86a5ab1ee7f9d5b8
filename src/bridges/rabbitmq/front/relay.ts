import type { Socket } from 'node:net';
import { type Frame, FrameReader } from '../../../amqp/codec/frames.ts';
import { Intake, type IntakeEvents } from '../../../amqp/intake.ts';
import { FRAME_MAX, OUTLET_BYTES, UNFINISHED_BYTES_MAX, UNSENT_BYTES_MAX } from '../../../amqp/limits.ts';
import type { Cancel, Clock } from '../../../core/clock.ts';
import { Wire } from './wire.ts';

export interface RelayEvents extends Pick<IntakeEvents, 'greeted' | 'broken'> {
  fromClient(frame: Frame): void;
  fromUpstream(frame: Frame): void;
  /** Whether the front itself waits for an answer from RabbitMQ. */
  isAsking(): boolean;
}

/** Two sockets as frames. Each is read only while the other takes what is written, so that TCP pushes back through both. */
export class Relay {
  readonly intake: Intake;
  readonly toClient: Wire;
  readonly toUpstream: Wire;
  readonly #client: Socket;
  readonly #upstream: Socket;
  readonly #events: RelayEvents;
  /** RabbitMQ does not cut a content header to `frame_max`. */
  readonly #reader = new FrameReader(UNFINISHED_BYTES_MAX);
  #upstreamIsFull = false;

  constructor(client: Socket, upstream: Socket, events: RelayEvents) {
    this.#client = client;
    this.#upstream = upstream;
    this.#events = events;
    this.toClient = new Wire(client, this.reviewUpstream);
    this.toUpstream = new Wire(upstream, () => this.#reviewClient());
    const output = {
      get clientIsBehind(): boolean {
        return client.writableLength > UNSENT_BYTES_MAX;
      },
    };
    const { greeted, broken, fromClient: frame } = events;
    // It has no gate, which only the messages for Tarry wait at.
    this.intake = new Intake(client, output, { greeted, broken, frame, blocked: () => {}, isCancel: () => false });
    this.intake.reader.frameMax = FRAME_MAX;
    upstream.on('data', (chunk: Buffer) => this.#read(chunk));
    client.on('drain', this.reviewUpstream).on('close', this.reviewUpstream);
  }

  /** An answer may lie behind deliveries that the client will not read until it has finished writing. */
  readonly reviewUpstream = (): void => {
    const limit = this.#events.isAsking() ? UNSENT_BYTES_MAX : OUTLET_BYTES;
    if (this.#client.writable && this.#client.writableLength > limit) this.#upstream.pause();
    else this.#upstream.resume();
  };

  /** While Tarry keeps the client waiting, its heartbeats wait too, and RabbitMQ would give it up. */
  standInForHeartbeats(clock: Clock, seconds: number): Cancel {
    const tick = (): void => {
      const waitsForTarry = this.#client.isPaused() && !this.#upstreamIsFull && !this.#upstream.isPaused();
      if (waitsForTarry) this.toUpstream.heartbeat();
      cancel = clock.after(seconds * 500, tick);
    };
    let cancel = clock.after(seconds * 500, tick);
    return () => cancel();
  }

  #read(chunk: Buffer): void {
    try {
      this.#reader.push(chunk);
      for (let frame = this.#reader.next(); frame; frame = this.#reader.next()) this.#events.fromUpstream(frame);
    } catch (error) {
      this.#upstream.destroy(error as Error);
    }
  }

  #reviewClient(): void {
    const upstream = this.#upstream;
    if (this.#upstreamIsFull || upstream.writableLength <= OUTLET_BYTES) return;
    this.#upstreamIsFull = true;
    const drained = new Promise<void>((resolve) => {
      const done = (): void => {
        upstream.off('drain', done).off('close', done);
        this.#upstreamIsFull = false;
        resolve();
      };
      upstream.on('drain', done).on('close', done);
    });
    void this.intake.during(drained);
  }
}
