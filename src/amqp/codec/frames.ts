/*
 *   frame          = type (1), channel (2), payload length (4), payload, 0xCE
 *   content header = class id (2), weight (2), body length (8), properties
 *
 * A message is a method frame, a content header frame, and as many body frames as its length takes.
 */
import { ByteReader, type ByteWriter, Malformed } from '../../core/bytes.ts';
import { type Method, writeMethod } from './methods.ts';

export const PROTOCOL_HEADER: Buffer = Buffer.from('AMQP\x00\x00\x09\x01', 'latin1');
export const FRAME = { method: 1, header: 2, body: 3, heartbeat: 8 } as const;
export type FrameType = (typeof FRAME)[keyof typeof FRAME];

export const PREFIX_BYTES = 7;
export const FRAME_OVERHEAD_BYTES = PREFIX_BYTES + 1;
const FRAME_END = 0xce;
export const BASIC_CLASS = 60;
const NOTHING: Buffer = Buffer.alloc(0);

export interface Frame {
  readonly type: FrameType;
  readonly channel: number;
  /** Stands at the start of the payload and ends with it. */
  readonly payload: ByteReader;
}

/** Cuts a stream of bytes into frames. Payloads share memory with the chunks that were pushed. */
export class FrameReader {
  frameMax: number;
  #chunk: Buffer = NOTHING;
  #at = 0;
  /** A frame that spans chunks is put together here, so that bytes which trickle in are copied once. */
  #partial: Buffer | undefined;
  #filled = 0;

  constructor(frameMax: number) {
    this.frameMax = frameMax;
  }

  push(chunk: Buffer): void {
    this.#chunk = this.#at < this.#chunk.length ? Buffer.concat([this.#chunk.subarray(this.#at), chunk]) : chunk;
    this.#at = 0;
  }

  /** The next whole frame, if there is one. After `Malformed` the stream cannot be read further. */
  next(): Frame | undefined {
    if (!this.#partial) {
      const at = this.#at;
      const available = this.#chunk.length - at;
      if (available < PREFIX_BYTES) return undefined;
      const length = this.#frameLength(at);
      if (length <= available) {
        this.#at += length;
        return frameIn(this.#chunk, at, length);
      }
      this.#partial = Buffer.allocUnsafe(length);
      this.#filled = 0;
    }
    const partial = this.#partial;
    const copied = this.#chunk.copy(partial, this.#filled, this.#at);
    this.#at += copied;
    this.#filled += copied;
    if (this.#filled < partial.length) return undefined;
    this.#partial = undefined;
    return frameIn(partial, 0, partial.length);
  }

  #frameLength(at: number): number {
    const type = this.#chunk[at];
    if (type !== FRAME.method && type !== FRAME.header && type !== FRAME.body && type !== FRAME.heartbeat) {
      throw new Malformed(`there is no frame type ${type}`);
    }
    // RabbitMQ lets the payload alone reach frame_max, and some clients rely on that.
    const payloadLength = this.#chunk.readUInt32BE(at + 3);
    if (payloadLength > this.frameMax) {
      throw new Malformed(`a frame of ${payloadLength} bytes is larger than frame_max, ${this.frameMax}`);
    }
    return payloadLength + FRAME_OVERHEAD_BYTES;
  }
}

function frameIn(bytes: Buffer, at: number, length: number): Frame {
  const end = at + length - 1;
  if (bytes[end] !== FRAME_END) throw new Malformed('a frame does not end with 0xCE');
  return {
    type: bytes[at] as FrameType,
    channel: bytes.readUInt16BE(at + 1),
    payload: new ByteReader(bytes, at + PREFIX_BYTES, end),
  };
}

export interface ContentHeader {
  readonly classId: number;
  readonly bodyBytes: number;
  readonly properties: Buffer;
}

export function readContentHeader(payload: ByteReader): ContentHeader {
  const classId = payload.u16();
  payload.skip(2);
  return { classId, bodyBytes: payload.u64(), properties: payload.slice(payload.end - payload.at) };
}

export function writeMethodFrame(writer: ByteWriter, channel: number, method: Method): void {
  const start = beginFrame(writer, FRAME.method, channel);
  writeMethod(writer, method);
  endFrame(writer, start);
}

/** The frames that follow a method which carries a message. */
export function writeContentFrames(
  writer: ByteWriter,
  channel: number,
  { properties, body }: { properties: Buffer; body: Buffer },
  frameMax: number,
): void {
  const header = beginFrame(writer, FRAME.header, channel);
  endFrame(writer.u16(BASIC_CLASS).u16(0).u64(body.length).raw(properties), header);
  const step = frameMax - FRAME_OVERHEAD_BYTES;
  for (let at = 0; at < body.length; at += step) {
    const start = beginFrame(writer, FRAME.body, channel);
    endFrame(writer.raw(body, at, Math.min(at + step, body.length)), start);
  }
}

export function writeHeartbeatFrame(writer: ByteWriter): void {
  endFrame(writer, beginFrame(writer, FRAME.heartbeat, 0));
}

function beginFrame(writer: ByteWriter, type: FrameType, channel: number): number {
  return writer.u8(type).u16(channel).reserve(4);
}

function endFrame(writer: ByteWriter, lengthAt: number): void {
  writer.bytes.writeUInt32BE(writer.length - lengthAt - 4, lengthAt);
  writer.u8(FRAME_END);
}
