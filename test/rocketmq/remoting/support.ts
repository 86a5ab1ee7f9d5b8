/* Remoting's bytes, written a second time: a client that shared the broker's codec would share its mistakes. */
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { ByteReader, ByteWriter } from '../../../src/core/bytes.ts';
import { startBroker } from '../../support/broker.ts';

export const CODE = {
  ...{ send: 310, sendLong: 10, sendBatch: 320, recall: 370, endTransaction: 37, checkTransaction: 39, route: 105 },
  ...{ heartbeat: 34, unregister: 35, members: 38, readOffset: 14, commit: 15, pull: 11, sendBack: 36, lock: 41 },
};
export const [OK, ERROR, UNSUPPORTED, ILLEGAL, DENIED, NO_TOPIC, NOTHING_NEW] = [0, 1, 3, 13, 16, 17, 19];
export const ONE_WAY = 2;
const CLIENT_5 = 479;

export const refusal = (code, text) => ({ code, remark: expect.stringContaining(text) });
export const bodiesOf = (messages) => messages.map(({ body }) => String(body));

export function framed(encoding, header, body = '') {
  const [head, rest] = [Buffer.from(header), Buffer.from(body)];
  const writer = new ByteWriter().u32(4 + head.length + rest.length).u32(encoding * 2 ** 24 + head.length);
  return writer.raw(head).raw(rest).finish();
}

/** Fields that are undefined are left out. */
export function encode({ code, opaque = 0, flag = 0, fields = {}, body = '', binary, key }) {
  const entries = Object.entries({ ...fields, AccessKey: key?.id }).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, String(value)]],
  );
  if (key) {
    const values = entries.toSorted(([a], [b]) => (a < b ? -1 : 1)).map(([, value]) => value);
    entries.push(['Signature', createHmac('sha1', key.secret).update(values.join('')).update(body).digest('base64')]);
  }
  if (!binary) {
    const extFields = Object.fromEntries(entries);
    return framed(0, JSON.stringify({ code, opaque, flag, language: 'JAVA', version: CLIENT_5, extFields }), body);
  }
  const header = new ByteWriter().u16(code).u8(0).u16(CLIENT_5).u32(opaque).u32(flag).u32(0);
  header.sized(() => {
    for (const [name, value] of entries) header.u16(name.length).text(name).u32(Buffer.byteLength(value)).text(value);
  });
  return framed(1, header.finish(), body);
}

function decode(frame) {
  const reader = new ByteReader(frame, 8, 8 + frame.readUIntBE(5, 3));
  const body = frame.subarray(reader.end);
  if (frame[4] === 0) {
    const { extFields, ...rest } = JSON.parse(reader.text(reader.end - 8));
    return { ...rest, fields: extFields, body, binary: false };
  }
  const [code, , , opaque, flag] = [reader.u16(), reader.u8(), reader.u16(), reader.u32(), reader.u32()];
  const remark = reader.text(reader.u32()) || undefined;
  const fields = {};
  for (reader.u32(); !reader.done; ) fields[reader.text(reader.u16())] = reader.text(reader.u32());
  return { code, opaque, flag, remark, fields, body, binary: true };
}

export const propertiesText = (properties) =>
  Object.entries(properties)
    .map(([name, value]) => `${name}\x01${value}\x02`)
    .join('');

export function recordsIn(bytes) {
  const records = [];
  for (const all = new ByteReader(bytes); !all.done; ) {
    const reader = new ByteReader(all.slice(all.u32() - 4), 12);
    const [flag, offset, physicalOffset] = [reader.u32(), reader.u64(), reader.u64()];
    const [, sentAt] = [reader.u32(), reader.u64()];
    reader.skip(24);
    const [retries] = [reader.u32(), reader.u64()];
    const [body, topic] = [reader.slice(reader.u32()), reader.shortText()];
    const pairs = reader.text(reader.u16()).split('\x02').filter(Boolean);
    const properties = Object.fromEntries(pairs.map((pair) => pair.split('\x01')));
    records.push({ flag, offset, physicalOffset, sentAt, retries, body, topic, properties });
  }
  return records;
}

export const sending = (body, properties = {}, fields = {}) => ({
  code: CODE.send,
  fields: { a: 'shop', b: 'orders', e: 0, f: 0, i: propertiesText(properties), ...fields },
  body,
});

export const heartbeat = ({ topic = 'orders', group = 'billing', subscription, ...more } = {}) => ({
  code: CODE.heartbeat,
  body: JSON.stringify({
    clientID: 'test',
    consumerDataSet: [{ groupName: group, subscriptionDataSet: [{ topic, subString: '*', ...subscription }], ...more }],
  }),
});

/** Sends whatever it is given. Unless told otherwise, it uses queue 0 of `orders`, as the consumer group `billing`. */
export class Remote {
  /** What has come and answers no call: the broker's own requests, and its last words. */
  unasked = [];
  #calls = new Map();
  #opaque = 0;
  #unread = [];
  #missing = 4;
  #wake = () => {};

  constructor(socket, { binary, key }) {
    Object.assign(this, { socket, binary, key });
    this.closed = new Promise((resolve) => socket.on('close', resolve));
    socket.on('data', (chunk) => this.#read(chunk));
    // A reset shows as the end of the connection.
    socket.on('error', () => {});
    socket.on('close', () => {
      for (const answer of this.#calls.values()) answer({ code: 'closed', body: Buffer.alloc(0) });
    });
  }

  /** `change` has the bytes after they are signed. */
  call(request, change = (bytes) => bytes) {
    const opaque = ++this.#opaque;
    this.socket.write(change(encode({ binary: this.binary, key: this.key, opaque, ...request })));
    return new Promise((resolve) => this.#calls.set(opaque, resolve));
  }

  async expect(request, code = OK) {
    const reply = await this.call(request);
    expect(reply.code, reply.remark).toBe(code);
    return reply;
  }

  async told(code) {
    while (!this.unasked.some((request) => request.code === code)) await new Promise((wake) => (this.#wake = wake));
    return this.unasked.find((request) => request.code === code);
  }

  async send(...bodies) {
    for (const body of bodies) await this.expect(sending(body));
  }

  onQueue(code, fields) {
    return this.call({ code, fields: { consumerGroup: 'billing', topic: 'orders', queueId: 0, ...fields } });
  }

  /** Resolves with the offset to pull from. */
  async subscribe() {
    await this.expect(heartbeat());
    return Number((await this.onQueue(CODE.readOffset)).fields.offset);
  }

  async pull(queueOffset, { commitOffset, ...more } = {}) {
    const sysFlag = commitOffset === undefined ? 2 : 3;
    const fields = { queueOffset, commitOffset, sysFlag, maxMsgNums: 32, suspendTimeoutMillis: 15_000, ...more };
    const reply = await this.onQueue(CODE.pull, fields);
    return { ...reply, next: Number(reply.fields?.nextBeginOffset), messages: recordsIn(reply.body) };
  }

  commit(commitOffset, more) {
    return this.onQueue(CODE.commit, { commitOffset, ...more });
  }

  #read(chunk) {
    this.#unread.push(chunk);
    this.#missing -= chunk.length;
    if (this.#missing > 0) return;
    let bytes = Buffer.concat(this.#unread);
    const wanted = () => (bytes.length < 4 ? 4 : 4 + bytes.readUInt32BE(0));
    for (; bytes.length >= wanted(); bytes = bytes.subarray(wanted())) {
      const frame = decode(bytes.subarray(0, wanted()));
      const answer = frame.flag & 1 && this.#calls.get(frame.opaque);
      if (answer) answer(frame);
      else this.unasked.push(frame);
    }
    this.#unread = [bytes];
    this.#missing = wanted() - bytes.length;
    this.#wake();
  }
}

export async function startRemoting(settings = {}) {
  const broker = await startBroker({ rocketmqPort: 0, ...settings });
  return {
    broker,
    async open(options = {}) {
      const socket = connect({ host: '127.0.0.1', port: broker.server.rocketmqPort, noDelay: true });
      onTestFinished(() => void socket.destroy());
      await once(socket, 'connect');
      return new Remote(socket, options);
    },
    async group(name = 'billing') {
      await broker.idle();
      return broker.session().topics.group('orders', name);
    },
    /** A new user's access key. */
    async keyOf(user, permissions, vhost = '/') {
      await broker.addUser(user, { [vhost]: permissions });
      return broker.directory.createAccessKey({ user, vhost });
    },
  };
}
