/* Tarry as a client of RabbitMQ. A connection is not mended: when it has ended, its owner opens another. */
import type { Socket } from 'node:net';
import { FRAME, FrameReader, PROTOCOL_HEADER } from '../../amqp/codec/frames.ts';
import { startHeartbeat } from '../../amqp/heartbeat.ts';
import { FRAME_MAX } from '../../amqp/limits.ts';
import { Output } from '../../amqp/output.ts';
import type { Cancel, Clock } from '../../core/clock.ts';
import { messageOf } from '../../core/errors.ts';
import { field, Table } from '../../core/message/table.ts';
import { type Address, openSocket } from './address.ts';
import { Channel } from './channel.ts';

const CONNECT_MS_MAX = 10_000;
const ANSWER_MS_MAX = 60_000;
const GOODBYE_MS_MAX = 1000;
const CAPABILITIES = ['basic.nack', 'consumer_cancel_notify', 'connection.blocked', 'authentication_failure_close'];

export interface ConnectionOptions {
  /** RabbitMQ shows it in its list of connections. */
  readonly name: string;
  readonly clock: Clock;
  /** Closes it. */
  readonly signal: AbortSignal;
  /** With RabbitMQ's reason, or with none when it reads again. */
  blocked?(reason: string | undefined): void;
}

export class Connection {
  /** Resolves, with the cause, when its socket has closed. */
  readonly ended: Promise<Error>;
  readonly #address: Address;
  readonly #options: ConnectionOptions;
  readonly #socket: Socket;
  readonly #output: Output;
  readonly #reader = new FrameReader(FRAME_MAX);
  readonly #main: Channel;
  readonly #channels = new Map<number, Channel>();
  #stopHeartbeat: Cancel | undefined;
  #isOpen = false;
  #blocked = false;
  #heard = false;
  /** Counts all but heartbeats. */
  #frames = 0;

  private constructor(address: Address, options: ConnectionOptions) {
    this.#address = address;
    this.#options = options;
    this.#socket = openSocket(address)
      .on('data', (chunk: Buffer) => this.#read(chunk))
      .on('error', (error) => this.#main.end(new Error(describe(error))))
      .on('close', () => this.#main.end(new Error('RabbitMQ ended the connection without a reason')));
    this.ended = new Promise((resolve) => this.#socket.on('close', () => resolve(this.failure as Error)));
    this.#output = new Output(this.#socket);
    this.#main = new Channel(0, this.#output);
    this.#channels.set(0, this.#main);
    this.#main.events.notice = (notice) => {
      this.#blocked = notice.name === 'connection.blocked';
      options.blocked?.(notice.name === 'connection.blocked' ? notice.reason : undefined);
    };
    const close = (): void => this.close();
    options.signal.addEventListener('abort', close);
    this.#main.onEnd((error) => {
      options.signal.removeEventListener('abort', close);
      this.#stopHeartbeat?.();
      for (const channel of this.#channels.values()) channel.end(error);
      this.#hangUp();
    });
  }

  static async open(address: Address, options: ConnectionOptions): Promise<Connection> {
    options.signal.throwIfAborted();
    const connection = new Connection(address, options);
    const cancel = options.clock.after(CONNECT_MS_MAX, () =>
      connection.close(new Error(`RabbitMQ did not let Tarry in within ${CONNECT_MS_MAX / 1000} s`)),
    );
    try {
      await connection.#handshake();
      return connection;
    } catch (error) {
      connection.close();
      throw error;
    } finally {
      cancel();
    }
  }

  /** Why it has ended. */
  get failure(): Error | undefined {
    return this.#main.failure;
  }

  get frameMax(): number {
    return this.#output.frameMax;
  }

  async channel(): Promise<Channel> {
    if (this.failure) throw this.failure;
    let id = 1;
    while (this.#channels.has(id) && !this.#channels.get(id)?.failure) id++;
    const channel = new Channel(id, this.#output);
    this.#channels.set(id, channel);
    await this.answer(channel.call({ name: 'channel.open' }));
    return channel;
  }

  /** Ends the connection if RabbitMQ goes quiet meanwhile. One that has blocked us is waited for, while its heart beats. */
  answer<T>(promise: Promise<T>): Promise<T> {
    let cancel: Cancel;
    const watch = (): void => {
      const [frames, wasBlocked] = [this.#frames, this.#blocked];
      cancel = this.#options.clock.after(ANSWER_MS_MAX, () => {
        if (wasBlocked || frames !== this.#frames) watch();
        else this.close(new Error(`RabbitMQ gave no answer for ${ANSWER_MS_MAX / 1000} s`));
      });
    };
    watch();
    return promise.finally(() => cancel());
  }

  /** Frames that have been read already still arrive. */
  setReading(on: boolean): void {
    if (on) this.#socket.resume();
    else if (!this.failure) this.#socket.pause();
  }

  close(cause = new Error('Tarry closed the connection')): void {
    if (this.#isOpen) {
      this.#main.send({ name: 'connection.close', replyCode: 200, replyText: 'Goodbye', classId: 0, methodId: 0 });
    }
    this.#main.end(cause);
  }

  async #handshake(): Promise<void> {
    const { user, password, external, vhost, heartbeatSeconds } = this.#address;
    const main = this.#main;
    this.#socket.write(PROTOCOL_HEADER);
    const { mechanisms } = await main.expect('connection.start');
    const mechanism = external ? 'EXTERNAL' : 'PLAIN';
    if (!mechanisms.toString().split(' ').includes(mechanism)) {
      throw new Error(`RabbitMQ does not offer the login mechanism ${mechanism}; see its auth_mechanisms`);
    }
    main.send({
      name: 'connection.start-ok',
      clientProperties: Table.of({
        product: field.text('Tarry'),
        connection_name: field.text(this.#options.name),
        capabilities: field.table(Object.fromEntries(CAPABILITIES.map((name) => [name, field.boolean(true)]))),
      }),
      mechanism,
      response: Buffer.from(external ? '' : `\0${user}\0${password}`),
      locale: 'en_US',
    });
    const tune = await main.expect('connection.tune');
    const frameMax = Math.min(tune.frameMax || FRAME_MAX, FRAME_MAX);
    this.#output.frameMax = frameMax;
    main.send({ name: 'connection.tune-ok', channelMax: tune.channelMax, frameMax, heartbeat: heartbeatSeconds });
    await main.call({ name: 'connection.open', vhost });
    if (this.failure) throw this.failure;
    this.#isOpen = true;
    this.#stopHeartbeat = startHeartbeat({
      seconds: heartbeatSeconds,
      clock: this.#options.clock,
      output: this.#output,
      heard: () => {
        const heard = this.#heard || this.#socket.isPaused();
        this.#heard = false;
        return heard;
      },
      lost: () => this.close(new Error(`RabbitMQ has been silent for ${2 * heartbeatSeconds} s`)),
    });
  }

  #read(chunk: Buffer): void {
    this.#heard = true;
    try {
      this.#reader.push(chunk);
      for (let frame = this.#reader.next(); frame; frame = this.#reader.next()) {
        if (frame.type === FRAME.heartbeat) continue;
        this.#frames++;
        if (!this.failure) this.#channels.get(frame.channel)?.take(frame);
        // The answer to our goodbye.
        else if (frame.channel === 0) this.#socket.destroy();
      }
    } catch (error) {
      const hint = this.#frames === 0 ? '; check the port, and whether it needs amqps://' : '';
      this.close(new Error(`the answer is not AMQP 0-9-1 (${messageOf(error)})${hint}`));
      this.#socket.destroy();
    }
  }

  /** RabbitMQ drops acks that it has not handled when a socket closes, so its answer is awaited for a moment. */
  #hangUp(): void {
    const socket = this.#socket;
    if (!this.#isOpen || socket.destroyed) {
      socket.destroy();
      return;
    }
    this.#output.flush();
    socket.resume().once(
      'close',
      this.#options.clock.after(GOODBYE_MS_MAX, () => socket.destroy()),
    );
  }
}

/** A name with several addresses fails with an error for each, and no message of its own. */
function describe(error: Error): string {
  return error instanceof AggregateError ? error.errors.map(messageOf).join(', ') : error.message.trim();
}
