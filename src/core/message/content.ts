/*
 *   content = exchange (1 + n), routing key (1 + n), properties (4 + n), body
 */
import { ByteReader, type ByteWriter } from '../bytes.ts';
import { Properties } from './properties.ts';

/** Where a store keeps a content. */
export interface ContentRef {
  /** Given by the store when the content is committed, and never changed after that. */
  address: number;
  /** Of the whole content, encoded. */
  readonly bytes: number;
  readonly bodyBytes: number;
}

/** The address of a content that was damaged before its entry came from another store. It reads as damaged here too. */
export const LOST_ADDRESS = 2 ** 52;

export interface ContentParts {
  readonly exchange: string;
  readonly routingKey: string;
  readonly properties: Properties;
  readonly body: Buffer;
}

/** A message exactly as it was published. It is written once, and shared by every copy of the message. */
export interface Content extends ContentParts {
  readonly ref: ContentRef;
}

export function bytesOf({ exchange, routingKey, properties, body }: ContentParts): number {
  return 6 + Buffer.byteLength(exchange) + Buffer.byteLength(routingKey) + properties.bytes.length + body.length;
}

export function newContent(parts: ContentParts): Content {
  const { exchange, routingKey, properties, body } = parts;
  const bytes = bytesOf(parts);
  return { exchange, routingKey, properties, body, ref: { address: -1, bytes, bodyBytes: body.length } };
}

export function writeContent(writer: ByteWriter, { exchange, routingKey, properties, body }: Content): void {
  writer.shortText(exchange).shortText(routingKey).u32(properties.bytes.length).raw(properties.bytes).raw(body);
}

export function readContent(ref: ContentRef, bytes: Buffer, at: number): Content {
  const reader = new ByteReader(bytes, at, at + ref.bytes);
  return {
    exchange: reader.shortText(),
    routingKey: reader.shortText(),
    properties: new Properties(reader.slice(reader.u32())),
    body: reader.slice(ref.bodyBytes),
    ref,
  };
}
