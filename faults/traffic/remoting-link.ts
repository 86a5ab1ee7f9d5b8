/* RocketMQ's own clients are Java programs, too slow to start and to reconnect for this. The tests have those. */
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { LOOPBACK } from '../../bench/servers/host.ts';
import { ByteReader, ByteWriter } from '../../src/core/bytes.ts';
import { REPLY } from '../../src/rocketmq/remoting/codes.ts';
import { FLAG, FrameReader, type Request } from '../../src/rocketmq/remoting/frames.ts';
import { readProperties } from '../../src/rocketmq/remoting/records.ts';
import { CALL_MS_MAX, Unexpected } from './client.ts';

/** 5.3, which is given recall handles. */
const VERSION = 479;
/** The size of a record's parts between its length and its body. */
const RECORD_HEAD_BYTES = 80;
const UNEXPECTED_CODES: readonly number[] = [REPLY.unsupported, REPLY.illegalMessage, REPLY.denied, REPLY.noTopic];

export class RemotingLink {
  readonly #socket: Socket;
  readonly #calls = new Map<number, (reply?: Request) => void>();
  #opaque = 0;

  private constructor(socket: Socket) {
    this.#socket = socket;
    const reader = new FrameReader();
    socket.on('data', (chunk: Buffer) => {
      reader.push(chunk);
      for (let frame = reader.next(); frame; frame = reader.next()) {
        if (frame.flag & FLAG.response) this.#calls.get(frame.opaque)?.(frame);
      }
    });
    socket.on('timeout', () => socket.destroy());
    // The calls fail at the close that follows.
    socket.on('error', () => {});
    socket.on('close', () => {
      for (const end of this.#calls.values()) end();
    });
  }

  /** It lasts until `cut`. */
  static async open(port: number, cut: AbortSignal): Promise<RemotingLink> {
    const socket = connect({ host: LOOPBACK, port, noDelay: true, timeout: CALL_MS_MAX, signal: cut });
    const link = new RemotingLink(socket);
    await once(socket, 'connect');
    return link;
  }

  /** Fails unless the reply is a success, or says that there is nothing new. */
  async call(code: number, fields: Readonly<Record<string, string | number>>, body = ''): Promise<Request> {
    const opaque = ++this.#opaque;
    const header = Buffer.from(JSON.stringify({ code, opaque, language: 'JAVA', version: VERSION, extFields: fields }));
    const rest = Buffer.from(body);
    const reply = await new Promise<Request | undefined>((resolve) => {
      if (this.#socket.destroyed) resolve(undefined);
      this.#calls.set(opaque, resolve);
      const frame = new ByteWriter().u32(4 + header.length + rest.length).u32(header.length);
      this.#socket.write(frame.raw(header).raw(rest).finish());
    });
    this.#calls.delete(opaque);
    if (!reply) throw new Error('the remoting connection ended');
    if (reply.code === REPLY.success || reply.code === REPLY.nothingNew) return reply;
    const Failure = UNEXPECTED_CODES.includes(reply.code) ? Unexpected : Error;
    throw new Failure(`remoting answered the request ${code} with ${reply.code}`);
  }
}

export function* recordsIn(bytes: Buffer): Generator<{ body: string; properties: Map<string, string> }> {
  for (const all = new ByteReader(bytes); !all.done; ) {
    const record = new ByteReader(all.slice(all.u32() - 4), RECORD_HEAD_BYTES);
    const body = record.text(record.u32());
    record.shortText();
    yield { body, properties: readProperties(record.text(record.u16())) };
  }
}
