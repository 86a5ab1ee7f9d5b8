import { connect as connectPlain, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { FRAME, FrameReader, PROTOCOL_HEADER, writeMethodFrame } from '../../src/amqp/codec/frames.ts';
import { type Method, type MethodName, readMethod } from '../../src/amqp/codec/methods.ts';
import { type ByteReader, ByteWriter } from '../../src/core/bytes.ts';
import { field, Table, textOf } from '../../src/core/message/table.ts';
import { nowMs } from '../clock.ts';

export const CHANNEL = 1;
const FRAME_BYTES_MAX = 131_072;

/** Class 60, method 60. */
const BASIC_DELIVER = 0x003c_003c;

export interface ConnectionOptions {
  readonly url: string;
  /** How long the broker may leave a request unanswered. */
  readonly patienceMs: number;
  readonly signal?: AbortSignal | undefined;
}

/** What the broker sends unasked. */
export interface Listener {
  onMethod?(method: Method): void;
  /** Takes deliveries in place of `onMethod`, which spares decoding their names. */
  onDeliver?(deliveryTag: number): void;
  /** `readAtMs` is when the socket gave up these bytes. */
  onBody?(payload: ByteReader, readAtMs: number): void;
  /** After all the frames of one read. */
  onRead?(): void;
}

/** Just enough of an AMQP client: one channel, one request at a time, no heartbeats. Any error ends it. */
export class Connection {
  listener: Listener = {};
  /** The product and version that the broker announced. */
  server = '';
  frameMax = FRAME_BYTES_MAX;
  readonly patienceMs: number;
  /** Rejects with the cause when the connection ends. */
  readonly failed: Promise<never>;
  readonly #socket: Socket;
  readonly #frames = new FrameReader(FRAME_BYTES_MAX);
  #expected: { name: MethodName; resolve(method: Method): void } | undefined;

  private constructor(socket: Socket, { patienceMs, signal }: ConnectionOptions) {
    this.#socket = socket.setNoDelay();
    this.patienceMs = patienceMs;
    const abort = (): void => this.fail(signal?.reason);
    signal?.addEventListener('abort', abort);
    this.failed = new Promise((_, reject) => {
      socket.on('error', reject).on('close', () => {
        signal?.removeEventListener('abort', abort);
        reject(new Error('the broker closed the connection'));
      });
    });
    // Between requests nobody is waiting; the next one sees the failure.
    this.failed.catch(() => {});
    socket.on('data', (chunk: Buffer) => {
      try {
        this.#read(chunk);
      } catch (error) {
        this.fail(error as Error);
      }
    });
  }

  /** Lends a connection to `use`, and closes it afterwards. */
  static async with<T>(options: ConnectionOptions, use: (connection: Connection) => Promise<T>): Promise<T> {
    options.signal?.throwIfAborted();
    const url = new URL(options.url);
    const connection = new Connection(dial(url), options);
    try {
      await connection.#handshake(url);
      const result = await use(connection);
      const close = { name: 'connection.close', replyCode: 200, replyText: '', classId: 0, methodId: 0 } as const;
      await connection.call(close, 'connection.close-ok');
      return result;
    } finally {
      connection.#socket.destroy();
    }
  }

  write(frames: Buffer): void {
    this.#socket.write(frames);
  }

  send(method: Method): void {
    const writer = new ByteWriter();
    writeMethodFrame(writer, method.name.startsWith('connection.') ? 0 : CHANNEL, method);
    this.write(writer.finish());
  }

  call<N extends MethodName>(method: Method, reply: N): Promise<Method<N>> {
    this.send(method);
    return this.#expect(reply);
  }

  fail(error: Error): void {
    this.#socket.destroy(error);
  }

  async #expect<N extends MethodName>(name: N): Promise<Method<N>> {
    const timer = setTimeout(() => this.fail(new Error(`no ${name} in ${this.patienceMs / 1000} s`)), this.patienceMs);
    const reply = new Promise<Method>((resolve) => {
      this.#expected = { name, resolve };
    });
    return (await Promise.race([reply, this.failed]).finally(() => clearTimeout(timer))) as Method<N>;
  }

  async #handshake(url: URL): Promise<void> {
    this.write(PROTOCOL_HEADER);
    const { serverProperties } = await this.#expect('connection.start');
    this.server = ['product', 'version'].map((name) => textOf(serverProperties.get(name) ?? field.text('?'))).join(' ');
    const login = url.username ? [url.username, url.password].map(decodeURIComponent) : ['guest', 'guest'];
    const tune = await this.call(
      {
        name: 'connection.start-ok',
        clientProperties: Table.of({
          product: field.text('tarry-bench'),
          capabilities: field.table({ authentication_failure_close: field.boolean(true) }),
        }),
        mechanism: 'PLAIN',
        response: Buffer.from(['', ...login].join('\0')),
        locale: 'en_US',
      },
      'connection.tune',
    );
    this.frameMax = Math.min(tune.frameMax || FRAME_BYTES_MAX, FRAME_BYTES_MAX);
    this.send({ name: 'connection.tune-ok', channelMax: CHANNEL, frameMax: this.frameMax, heartbeat: 0 });
    const vhost = decodeURIComponent(url.pathname.slice(1)) || '/';
    await this.call({ name: 'connection.open', vhost }, 'connection.open-ok');
    await this.call({ name: 'channel.open' }, 'channel.open-ok');
  }

  #read(chunk: Buffer): void {
    const readAtMs = nowMs();
    this.#frames.push(chunk);
    for (let frame = this.#frames.next(); frame; frame = this.#frames.next()) {
      if (frame.type === FRAME.body) this.listener.onBody?.(frame.payload, readAtMs);
      else if (frame.type === FRAME.method) this.#readMethod(frame.payload);
    }
    this.listener.onRead?.();
  }

  #readMethod(payload: ByteReader): void {
    if (this.listener.onDeliver && payload.bytes.readUInt32BE(payload.at) === BASIC_DELIVER) {
      payload.skip(4);
      payload.skip(payload.u8());
      this.listener.onDeliver(payload.u64());
    } else this.#dispatch(readMethod(payload));
  }

  #dispatch(method: Method): void {
    if (method.name === 'connection.close' || method.name === 'channel.close') {
      throw new Error(`the broker answered ${method.replyCode} ${method.replyText}`);
    }
    if (method.name === this.#expected?.name) {
      this.#expected.resolve(method);
      this.#expected = undefined;
    } else this.listener.onMethod?.(method);
  }
}

function dial(url: URL): Socket {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  return url.protocol === 'amqps:'
    ? connectTls({ host, port: Number(url.port || 5671), servername: isIP(host) ? undefined : host })
    : connectPlain({ host, port: Number(url.port || 5672) });
}
