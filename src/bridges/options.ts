import { Refusal, SetupError } from '../core/errors.ts';
import { NAME_BYTES_MAX } from '../core/limits.ts';
import { folded, nearest } from '../core/spelling.ts';
import { quote } from '../core/time/typed.ts';

/** As it was typed. A name with no value counts as unset. */
export type OptionValues = ReadonlyMap<string, string | readonly string[] | undefined>;

export interface BridgeSettings {
  readonly name: string;
  /** Of a known kind. Once the settings are loaded it has the password in it. */
  readonly url: string;
  readonly options: OptionValues;
}

/** These are read with the settings. */
export const SECRET_OPTIONS = ['password', 'passwordFile', 'passwordVariable'] as const;

/** One bridge's options. `routingKey`, `routing-key` and `routing_key` are the same. Each is undefined if it is not given. */
export class Options {
  readonly #values: OptionValues;
  readonly #known: string[];

  /** `known` have been read elsewhere. */
  constructor(values: OptionValues, known: readonly string[] = []) {
    this.#values = values;
    this.#known = [...known];
  }

  text(name: string): string | undefined {
    const value = this.#get(name);
    if (typeof value === 'object') throw new SetupError(`${name}: takes one value, not a list`);
    return value;
  }

  /** Of a queue, an exchange or the like. It may be empty. */
  name(name: string): string | undefined {
    return this.parsed(name, (text) => {
      if (Buffer.byteLength(text) <= NAME_BYTES_MAX) return text;
      throw new SetupError(`is longer than the limit of ${NAME_BYTES_MAX} bytes`);
    });
  }

  list(name: string): readonly string[] | undefined {
    const value = this.#get(name);
    return typeof value === 'string' ? [value] : value;
  }

  whole(name: string, min: number, max: number): number | undefined {
    return this.parsed(name, (text) => {
      if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
      throw new SetupError(`${quote(text)} is not a whole number from ${min} to ${max}`);
    });
  }

  /** Puts the option's name before any complaint. */
  parsed<Value>(name: string, parse: (text: string) => Value): Value | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : within(name, () => parse(text));
  }

  refuseUnread(): void {
    const known = this.#known;
    for (const name of this.#values.keys()) {
      if (known.some((each) => folded(each) === folded(name))) continue;
      const meant = nearest(name, known);
      const remedy = meant === undefined ? `the options are ${known.join(', ')}` : `did you mean ${meant}?`;
      // A value that has slipped into a name may be a secret.
      throw new SetupError(`unknown option ${quote(name.replace(/[^\w-].*/s, '…'))}; ${remedy}`);
    }
  }

  #get(name: string): string | readonly string[] | undefined {
    if (!this.#known.includes(name)) this.#known.push(name);
    return [...this.#values].find(([given]) => folded(given) === folded(name))?.[1];
  }
}

/** Says where a mistake is. */
export function within<Value>(place: string, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    if (error instanceof SetupError || error instanceof Refusal) throw new SetupError(`${place}: ${error.message}`);
    throw error;
  }
}

export function decodeUrlPart(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    throw new SetupError('write a % in the URL as %25');
  }
}
