import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import {
  FRAME,
  FrameReader,
  PROTOCOL_HEADER,
  readContentHeader,
  writeContentFrames,
  writeMethodFrame,
} from '../../src/amqp/codec/frames.ts';
import { readMethod } from '../../src/amqp/codec/methods.ts';
import { ByteWriter } from '../../src/core/bytes.ts';
import { Properties } from '../../src/core/message/properties.ts';
import { field, Table } from '../../src/core/message/table.ts';

const FRAME_MAX = 131_072;
const CLOSE = { replyCode: 200, replyText: '', classId: 0, methodId: 0 };
const CAPABILITIES = field.table({
  'connection.blocked': field.boolean(true),
  authentication_failure_close: field.boolean(true),
});
/** Flags and numbers that are left out are written as zero. */
const DEFAULTS = {
  'connection.start-ok': {
    clientProperties: Table.of({ capabilities: CAPABILITIES }),
    mechanism: 'PLAIN',
    response: Buffer.from('\0guest\0guest'),
    locale: 'en_US',
  },
  'connection.tune-ok': { channelMax: 2047, frameMax: FRAME_MAX },
  'connection.open': { vhost: '/' },
  'connection.close': CLOSE,
  'channel.close': CLOSE,
};
const BLANKS = { exchange: '', routingKey: '', queue: '', consumerTag: '', arguments: Table.EMPTY };
const CARRIES_MESSAGE = new Set(['basic.deliver', 'basic.get-ok', 'basic.return']);

export function frame(type, channel, payload = Buffer.alloc(0)) {
  return new ByteWriter().u8(type).u16(channel).u32(payload.length).raw(payload).u8(0xce).finish();
}

export function method(channel, name, fields = {}) {
  const writer = new ByteWriter();
  writeMethodFrame(writer, channel, { name, ...BLANKS, ...DEFAULTS[name], ...fields });
  return writer.finish();
}

export function header(channel, bodyBytes, properties = Properties.NONE.bytes) {
  return frame(FRAME.header, channel, new ByteWriter().u16(60).u16(0).u64(bodyBytes).raw(properties).finish());
}

export function body(channel, content) {
  return frame(FRAME.body, channel, Buffer.from(content));
}

/** All the frames of one publish. */
export function message(channel, routingKey, content, { properties = {}, ...fields } = {}) {
  const writer = new ByteWriter().raw(method(channel, 'basic.publish', { routingKey, ...fields }));
  const parts = { properties: Properties.of(properties).bytes, body: Buffer.from(content) };
  writeContentFrames(writer, channel, parts, FRAME_MAX);
  return writer.finish();
}

export function repeat(count, make) {
  return Buffer.concat(Array.from({ length: count }, (_, index) => make(index)));
}

export const HEARTBEAT = frame(FRAME.heartbeat, 0);

/** A client that sends whatever bytes it is given, and answers nothing by itself. */
export class RawClient {
  /** Methods, with `body` if they carry a message, and heartbeats, that have come and were not yet taken. */
  inbox = [];
  #reader = new FrameReader(FRAME_MAX);
  #incomplete;
  #wake = () => {};

  constructor(socket) {
    this.socket = socket;
    this.port = socket.localPort;
    this.closed = new Promise((resolve) => socket.on('close', resolve));
    socket.on('data', (chunk) => this.#read(chunk));
    socket.on('close', () => this.#wake());
    // A reset shows as the end of the connection.
    socket.on('error', () => {});
  }

  static async connect(port) {
    const socket = connect({ host: '127.0.0.1', port, noDelay: true });
    onTestFinished(() => void socket.destroy());
    await once(socket, 'connect');
    return new RawClient(socket);
  }

  /** Logged in, with channel 1 open. */
  static async open(port, { start, tune } = {}) {
    const client = await RawClient.connect(port);
    await client.greet();
    client.write(method(0, 'connection.start-ok', start));
    await client.expect('connection.tune');
    client.write(method(0, 'connection.tune-ok', tune));
    await client.call(0, 'connection.open');
    await client.call(1, 'channel.open');
    return client;
  }

  greet() {
    this.write(PROTOCOL_HEADER);
    return this.expect('connection.start');
  }

  write(...parts) {
    this.socket.write(parts.length === 1 ? parts[0] : Buffer.concat(parts));
  }

  /** Undefined once the connection has ended. */
  async next() {
    while (this.inbox.length === 0 && !this.socket.closed) await new Promise((resolve) => (this.#wake = resolve));
    return this.inbox.shift();
  }

  async expect(name, fields = {}) {
    const got = await this.next();
    expect({ ...got, body: undefined }).toMatchObject({ name, ...fields });
    return got;
  }

  /** Passes over everything else. */
  async until(name, accept = () => true) {
    for (;;) {
      const got = await this.next();
      if (!got) throw new Error(`the connection ended before ${name}`);
      if (got.name === name && accept(got)) return got;
    }
  }

  call(channel, name, fields) {
    this.write(method(channel, name, fields));
    return this.expect(`${name}-ok`, { channel });
  }

  /** All that comes until the connection ends. */
  async rest() {
    await this.closed;
    return this.inbox.splice(0);
  }

  #read(chunk) {
    this.#reader.push(chunk);
    for (let next = this.#reader.next(); next; next = this.#reader.next()) this.#add(next);
    this.#wake();
  }

  #add({ type, channel, payload }) {
    if (type === FRAME.heartbeat) this.inbox.push({ name: 'heartbeat' });
    else if (type === FRAME.method) {
      const got = { channel, ...readMethod(payload) };
      if (CARRIES_MESSAGE.has(got.name)) this.#incomplete = { got, parts: [] };
      else this.inbox.push(got);
    } else {
      const incomplete = this.#incomplete;
      if (type === FRAME.header) incomplete.missing = readContentHeader(payload).bodyBytes;
      else {
        incomplete.missing -= payload.end - payload.at;
        incomplete.parts.push(payload.slice(payload.end - payload.at));
      }
      if (incomplete.missing > 0) return;
      const frameBytes = incomplete.parts.map(({ length }) => length + 8);
      this.inbox.push({ ...incomplete.got, body: Buffer.concat(incomplete.parts), frameBytes });
    }
  }
}
