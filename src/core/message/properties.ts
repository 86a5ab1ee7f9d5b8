/*
 * A message's properties, kept encoded as in AMQP 0-9-1:
 *
 *   flags (2), then the value of each property whose flag is set, from the highest bit down
 */
import { ByteReader, ByteWriter, Malformed } from '../bytes.ts';
import { type Edits, Table } from './table.ts';

const LAYOUT = [
  ['contentType', 'text'],
  ['contentEncoding', 'text'],
  ['headers', 'table'],
  ['deliveryMode', 'octet'],
  ['priority', 'octet'],
  ['correlationId', 'text'],
  ['replyTo', 'text'],
  ['expiration', 'text'],
  ['messageId', 'text'],
  ['timestamp', 'seconds'],
  ['type', 'text'],
  ['userId', 'text'],
  ['appId', 'text'],
  ['clusterId', 'text'],
] as const;

type Slot = (typeof LAYOUT)[number];
type Kind = Slot[1];
type Value<K extends Kind> = { text: string; table: Table; octet: number; seconds: number }[K];

export type PropertyValues = { [S in Slot as S[0]]?: Value<S[1]> | undefined };
export type PropertyName = keyof PropertyValues;

const KINDS: readonly Kind[] = LAYOUT.map(([, kind]) => kind);
const POSITION = Object.fromEntries(LAYOUT.map(([name], position) => [name, position])) as Record<PropertyName, number>;
const flagAt = (position: number): number => 0x8000 >> position;
const UNDEFINED_FLAGS = 0b11;
const PERSISTENT = 2;

export class Properties {
  static readonly NONE: Properties = new Properties(Buffer.alloc(2));
  readonly bytes: Buffer;
  #headers: Table | undefined;

  /** For bytes that have been checked before. */
  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  /** Checks all of `bytes`. */
  static parse(bytes: Buffer): Properties {
    const properties = new Properties(bytes);
    const reader = new ByteReader(bytes);
    const flags = reader.u16();
    if (flags & UNDEFINED_FLAGS) throw new Malformed('the property flags name a property that does not exist');
    for (let position = 0; position < KINDS.length; position++) {
      if (!(flags & flagAt(position))) continue;
      if (position === POSITION.headers) properties.#headers = Table.read(reader);
      else skipValue(reader, position);
    }
    if (!reader.done) throw new Malformed('bytes are left over after the properties');
    return properties;
  }

  static of(values: PropertyValues): Properties {
    return Properties.NONE.with(values);
  }

  /** What `of` gives for these three, several times as fast. */
  static persistent(headers: Edits, messageId: string | undefined): Properties {
    const flags = flagAt(POSITION.headers) | flagAt(POSITION.deliveryMode);
    const writer = new ByteWriter(128).u16(messageId === undefined ? flags : flags | flagAt(POSITION.messageId));
    writer.sized(() => Table.EMPTY.writeWith(writer, headers)).u8(PERSISTENT);
    if (messageId !== undefined) writer.shortText(messageId);
    return new Properties(writer.finish());
  }

  /** Empty if there are none. */
  get headers(): Table {
    this.#headers ??= this.get('headers') ?? Table.EMPTY;
    return this.#headers;
  }

  /** Whether it has nothing but its delivery mode, as is common. */
  get isBare(): boolean {
    return (this.#flags & ~flagAt(POSITION.deliveryMode)) === 0;
  }

  get<N extends PropertyName>(name: N): PropertyValues[N] {
    const wanted = POSITION[name];
    if (!(this.#flags & flagAt(wanted))) return undefined;
    return readValue(this.#readerAt(wanted), wanted) as PropertyValues[N];
  }

  /** A copy with other headers. */
  withHeaders(edits: Edits): Properties {
    const { bytes, headers } = this;
    const flags = this.#flags;
    const reader = this.#readerAt(POSITION.headers);
    const writer = new ByteWriter(bytes.length + 16 + 48 * edits.length)
      .u16(flags | flagAt(POSITION.headers))
      .raw(bytes, 2, reader.at);
    writer.sized(() => headers.writeWith(writer, edits));
    if (flags & flagAt(POSITION.headers)) skipValue(reader, POSITION.headers);
    return new Properties(writer.raw(bytes, reader.at).finish());
  }

  /** A copy in which these properties are set, or removed where undefined. All others keep their bytes. */
  with(values: PropertyValues): Properties {
    const reader = new ByteReader(this.bytes);
    const writer = new ByteWriter(this.bytes.length + (values.headers?.bytes.length ?? 0) + 16);
    const before = reader.u16();
    let changed = 0;
    for (const name in values) changed |= flagAt(POSITION[name as PropertyName]);
    let flags = before & ~changed;
    writer.reserve(2);
    for (let position = 0; position < LAYOUT.length; position++) {
      const flag = flagAt(position);
      const start = reader.at;
      if (before & flag) skipValue(reader, position);
      if (changed & flag) {
        const value = values[(LAYOUT[position] as Slot)[0]];
        if (value === undefined) continue;
        writeValue(writer, position, value);
        flags |= flag;
      } else if (before & flag) writer.raw(this.bytes, start, reader.at);
    }
    writer.bytes.writeUInt16BE(flags, 0);
    return new Properties(writer.finish());
  }

  get #flags(): number {
    return ((this.bytes[0] as number) << 8) | (this.bytes[1] as number);
  }

  #readerAt(wanted: number): ByteReader {
    const flags = this.#flags;
    const reader = new ByteReader(this.bytes, 2);
    for (let position = 0; position < wanted; position++) if (flags & flagAt(position)) skipValue(reader, position);
    return reader;
  }
}

function skipValue(reader: ByteReader, position: number): void {
  const kind = KINDS[position];
  if (kind === 'text') reader.skip(reader.u8());
  else if (kind === 'table') reader.skip(reader.u32());
  else reader.skip(kind === 'octet' ? 1 : 8);
}

function readValue(reader: ByteReader, position: number): Value<Kind> {
  const kind = KINDS[position];
  if (kind === 'text') return reader.text(reader.u8());
  if (kind === 'table') return new Table(reader.slice(reader.u32()));
  return kind === 'octet' ? reader.u8() : reader.u64();
}

function writeValue(writer: ByteWriter, position: number, value: Value<Kind>): void {
  if (typeof value === 'string') writer.shortText(value);
  else if (value instanceof Table) writer.u32(value.bytes.length).raw(value.bytes);
  else if (KINDS[position] === 'octet') writer.u8(value);
  else writer.u64(value);
}
