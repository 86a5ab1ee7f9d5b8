/* Reading a request's parameters. What is wrong throws `Malformed`, which fails that request alone. */
import { Malformed } from '../../core/bytes.ts';
import { quote } from '../../core/time/typed.ts';
import { JSON_BODY_BYTES_MAX } from './limits.ts';

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A header's `extFields`, or an object in a JSON body. */
export class Fields {
  readonly #values: Readonly<Record<string, unknown>>;

  constructor(values: Readonly<Record<string, unknown>>) {
    this.#values = values;
  }

  static inBody(body: Buffer): Fields {
    if (body.length > JSON_BODY_BYTES_MAX)
      throw new Malformed(`a JSON body of ${body.length} bytes is over the limit of ${JSON_BODY_BYTES_MAX}`);
    let values: unknown;
    try {
      values = JSON.parse(body.toString());
    } catch {
      throw new Malformed('the body is not JSON');
    }
    if (!isObject(values)) throw new Malformed('the body is not a JSON object');
    return new Fields(values);
  }

  get names(): string[] {
    return Object.keys(this.#values);
  }

  /** Java sends only text. Other clients send numbers as they are. */
  optional(name: string): string | undefined {
    const value = this.#values[name];
    if (typeof value === 'string') return value;
    return typeof value === 'number' || typeof value === 'boolean' ? String(value) : undefined;
  }

  text(name: string): string {
    const value = this.optional(name);
    if (!value) throw new Malformed(`the request lacks ${name}`);
    return value;
  }

  integer(name: string, fallback?: number): number {
    const text = this.optional(name);
    if (!text && fallback !== undefined) return fallback;
    const value = Number(text || this.text(name));
    if (!Number.isSafeInteger(value)) throw notWhole(name, this.text(name));
    return value;
  }

  long(name: string): bigint {
    const text = this.text(name);
    if (!/^-?\d{1,19}$/.test(text)) throw notWhole(name, text);
    return BigInt(text);
  }

  object(name: string): Fields {
    const value = this.#values[name];
    if (!isObject(value)) throw new Malformed(`${name} must be an object`);
    return new Fields(value);
  }

  list(name: string): Fields[] {
    const value = this.#values[name] ?? [];
    if (!Array.isArray(value) || !value.every(isObject)) throw new Malformed(`${name} must be a list of objects`);
    return value.map((item) => new Fields(item));
  }
}

export function jsonBody(value: unknown): Buffer {
  return Buffer.from(JSON.stringify(value));
}

function notWhole(name: string, text: string): Malformed {
  return new Malformed(`${name} must be a whole number within range, not ${quote(text)}`);
}
