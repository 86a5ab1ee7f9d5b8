/* Reads RabbitMQ's definitions format. A file of the wrong shape is refused whole, before anything is changed. */
import type { PasswordHash } from '../access/passwords.ts';
import { messageOf, Refusal } from '../errors.ts';
import { NAME_BYTES_MAX } from '../limits.ts';
import type { Table } from '../message/table.ts';
import { quote } from '../time/typed.ts';

/** How arguments are written as JSON, which is for the API to say. */
export interface TableJson {
  tableOf(values: Readonly<Record<string, unknown>>, path: string): Table;
  jsonOf(table: Table): Readonly<Record<string, unknown>>;
}

export type Json = Readonly<Record<string, unknown>>;

/** RabbitMQ has the first two. */
export const LIMIT_NAMES = {
  connections: 'max-connections',
  queues: 'max-queues',
  channels: 'max-channels',
  pending: 'max-pending',
  lanes: 'max-lanes',
} as const;

/** The last is Tarry's own, and RabbitMQ cannot check it. */
export const HASH_NAMES: Record<PasswordHash['algorithm'], string> = {
  sha256: 'rabbit_password_hashing_sha256',
  sha512: 'rabbit_password_hashing_sha512',
  md5: 'rabbit_password_hashing_md5',
  scrypt: 'tarry_password_hashing_scrypt',
};

const isObject = (value: unknown): value is Json => typeof value === 'object' && !!value && !Array.isArray(value);
const isPair = (value: unknown): boolean => Array.isArray(value) && value.length === 2 && typeof value[0] === 'string';

/** One object of the file. It notes which fields were asked for, so that the others can be reported. */
export class Item {
  readonly #fields: Json;
  readonly #path: string;
  readonly #read = new Set<string>();

  constructor(value: unknown, path: string) {
    if (!isObject(value)) throw malformed(path || 'the file', 'must be a JSON object');
    this.#fields = value;
    this.#path = path;
  }

  /** Those with something in them. */
  get unread(): string[] {
    return Object.keys(this.#fields).filter((key) => !this.#read.has(key) && !isEmpty(this.#fields[key]));
  }

  /** Null counts as absent. */
  any(key: string): unknown {
    this.#read.add(key);
    return (Object.hasOwn(this.#fields, key) ? this.#fields[key] : undefined) ?? undefined;
  }

  optionalText(key: string): string | undefined {
    const value = this.any(key);
    if (value === undefined) return undefined;
    if (typeof value !== 'string' || /\p{Surrogate}/u.test(value)) throw this.wrong(key, 'must be text');
    return value;
  }

  text(key: string, otherwise?: string): string {
    const value = this.optionalText(key) ?? otherwise;
    if (value === undefined) throw this.wrong(key, 'is missing');
    return value;
  }

  name(key: string, otherwise?: string): string {
    const value = this.text(key, otherwise);
    if (Buffer.byteLength(value) > NAME_BYTES_MAX) throw this.wrong(key, `is over ${NAME_BYTES_MAX} bytes long`);
    return value;
  }

  flag(key: string, otherwise: boolean): boolean {
    const value = this.any(key) ?? otherwise;
    if (value === true || value === 'true') return true;
    if (value === false || value === 'false') return false;
    throw this.wrong(key, 'must be true or false');
  }

  integer(key: string, otherwise: number): number {
    const value = this.any(key) ?? otherwise;
    if (!Number.isSafeInteger(value)) throw this.wrong(key, 'must be a whole number');
    return value as number;
  }

  /** Erlang writes some as lists of pairs, and an empty one as `[]`. */
  object(key: string): Json {
    const value = this.any(key);
    if (isEmpty(value)) return {};
    if (Array.isArray(value) && value.every(isPair)) return Object.fromEntries(value);
    if (!isObject(value)) throw this.wrong(key, 'must be an object');
    return value;
  }

  child(key: string): Item {
    return new Item(this.object(key), this.#at(key));
  }

  table(key: string, json: TableJson): Table {
    const values = this.object(key);
    try {
      return json.tableOf(values, this.#at(key));
    } catch (error) {
      throw this.wrong(key, `cannot be read: ${messageOf(error)}`);
    }
  }

  /** A list, or in older files one text with commas. */
  words(key: string): string[] {
    const value = this.any(key) ?? [];
    const words = typeof value === 'string' ? value.split(',') : value;
    if (!Array.isArray(words) || words.some((word) => typeof word !== 'string')) {
      throw this.wrong(key, 'must be a list of words');
    }
    return words.map((word) => word.trim()).filter(Boolean);
  }

  items(key: string): Item[] {
    const value = this.any(key) ?? [];
    if (!Array.isArray(value)) throw this.wrong(key, 'must be a list');
    return value.map((item, index) => new Item(item, `${this.#at(key)}[${index}]`));
  }

  wrong(key: string, complaint: string): Refusal {
    return malformed(this.#at(key), complaint);
  }

  #at(key: string): string {
    return this.#path ? `${this.#path}.${key}` : key;
  }
}

export function isEmpty(value: unknown): boolean {
  return (
    value === undefined || value === null || value === '' || (typeof value === 'object' && !Object.keys(value).length)
  );
}

export const listed = (names: readonly string[]): string => names.map(quote).join(', ');

export function malformed(path: string, complaint: string): Refusal {
  return new Refusal('invalid-argument', `nothing was imported from these definitions: ${path} ${complaint}`);
}
