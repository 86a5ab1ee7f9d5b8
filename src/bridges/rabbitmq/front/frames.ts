/* Looks at a frame without reading it, so that it can still be passed on as it came. */
import { FRAME, type Frame, PREFIX_BYTES } from '../../../amqp/codec/frames.ts';
import { idsOf, METHOD_NAMES, type Method, type MethodName, readMethod } from '../../../amqp/codec/methods.ts';
import { ByteReader } from '../../../core/bytes.ts';

const NAMES = new Map(
  METHOD_NAMES.map((name) => {
    const { classId, methodId } = idsOf(name);
    return [(classId << 16) | methodId, name];
  }),
);

export const startOf = ({ payload }: Frame): number => payload.at - PREFIX_BYTES;
export const endOf = ({ payload }: Frame): number => payload.end + 1;
export const payloadBytesOf = ({ payload }: Frame): number => payload.end - payload.at;

export function readerOf({ payload }: Frame, skipped = 0): ByteReader {
  return new ByteReader(payload.bytes, payload.at + skipped, payload.end);
}

/** Undefined for content, heartbeats, and methods that only RabbitMQ may know. */
export function nameOf(frame: Frame): MethodName | undefined {
  if (frame.type !== FRAME.method || payloadBytesOf(frame) < 4) return undefined;
  return NAMES.get(frame.payload.bytes.readInt32BE(frame.payload.at));
}

/** For a frame whose name is known. */
export function methodIn<N extends MethodName>(frame: Frame): Method<N> {
  return readMethod(readerOf(frame)) as Method<N>;
}

export function bodyBytesIn(header: Frame): number {
  return readerOf(header, 4).u64();
}

/** For a frame that has to wait, and would keep the whole chunk that it was read in. */
export function copyOf(frame: Frame): Frame {
  const bytes = Buffer.from(frame.payload.bytes.subarray(startOf(frame), endOf(frame)));
  return { type: frame.type, channel: frame.channel, payload: new ByteReader(bytes, PREFIX_BYTES, bytes.length - 1) };
}
