import { Refusal } from '../errors.ts';
import { NAME_BYTES_MAX } from '../limits.ts';
import { describeField, type Field, identityOf, type Table } from '../message/table.ts';

/** Reads the arguments of one declaration, and refuses those of the wrong type or range. */
export class Arguments {
  readonly #table: Table;
  readonly #subject: string;

  /** `subject` is what is being declared, as `describe` words it. */
  constructor(table: Table, subject: string) {
    this.#table = table;
    this.#subject = subject;
  }

  get(name: string): Field | undefined {
    return this.#table.get(name);
  }

  integer(name: string, min: number, max = Number.POSITIVE_INFINITY): number | undefined {
    const value = this.#table.get(name);
    if (!value) return undefined;
    if (value.type === 'integer' && value.value >= min && value.value <= max) return value.value;
    const range = Number.isFinite(max) ? ` from ${min} to ${max}` : Number.isFinite(min) ? ` of ${min} or more` : '';
    throw this.#expected(name, `an integer${range}`, value);
  }

  boolean(name: string): boolean | undefined {
    const value = this.#table.get(name);
    if (!value || value.type === 'boolean') return value?.value;
    throw this.#expected(name, 'true or false', value);
  }

  name(name: string): string | undefined {
    const value = this.#table.get(name);
    if (!value) return undefined;
    if (value.type === 'text' && Buffer.byteLength(value.value) <= NAME_BYTES_MAX) return value.value;
    throw this.#expected(name, `text of up to ${NAME_BYTES_MAX} bytes`, value);
  }

  choice<const C extends string>(name: string, choices: readonly C[]): C | undefined {
    const value = this.#table.get(name);
    if (!value) return undefined;
    const choice = choices.find((candidate) => value.type === 'text' && candidate === value.value);
    if (choice === undefined) throw this.#expected(name, `one of ${choices.join(', ')}`, value);
    return choice;
  }

  forbid(names: readonly string[], why: string): void {
    const name = names.find((candidate) => this.#table.get(candidate));
    if (name) throw this.invalid(name, why);
  }

  invalid(name: string, why: string): Refusal {
    return new Refusal('invalid-argument', `invalid arg '${name}' for ${this.#subject}: ${why}`);
  }

  #expected(name: string, wanted: string, value: Field): Refusal {
    return this.invalid(name, `expected ${wanted}, got ${describeField(value)}`);
  }
}

/** Worded as RabbitMQ words it, because some frameworks match on that. */
export function describe(
  kind: 'queue' | 'exchange' | 'policy',
  { vhost, name }: { vhost: string; name: string },
): string {
  return `${kind} '${name}' in vhost '${vhost}'`;
}

/** Refuses a declaration that differs in `what` from the one that exists. */
export function requireSame(subject: string, what: string, received: unknown, current: unknown): void {
  if (received === current) return;
  const shown = (value: unknown): string => (value === undefined ? 'none' : `'${value}'`);
  throw new Refusal(
    'conflict',
    `inequivalent arg '${what}' for ${subject}: received ${shown(received)} but current is ${shown(current)}`,
  );
}

export function requireSameArguments(subject: string, names: readonly string[], received: Table, current: Table): void {
  for (const name of names) {
    const pair = [received.get(name), current.get(name)];
    // Text keeps its own quotes only where they tell "5" from 5.
    const isAllText = pair.every((value) => !value || value.type === 'text');
    const [one, other] = pair.map((value) => value && (isAllText ? value.value : identityOf(value)));
    requireSame(subject, name, one, other);
  }
}
