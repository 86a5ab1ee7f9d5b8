import { type Field, identityOf, type Table } from '../message/table.ts';
import { Arguments } from '../topology/arguments.ts';
import { type Effort, ROUTE_STEPS_MAX } from './effort.ts';
import { TopicTrie } from './topic-trie.ts';

export const MATCH_TYPES = ['direct', 'fanout', 'topic', 'headers'] as const;
export type MatchType = (typeof MATCH_TYPES)[number];

export interface Pattern {
  readonly routingKey: string;
  readonly arguments: Table;
}

export interface Subject {
  readonly keys: readonly string[];
  /** Called only by those that match on headers. */
  headers(): Table;
  /** A matcher adds its steps, and may give up once they are past the limit. */
  readonly effort: Effort;
}

/** The bindings of one exchange, indexed for its type. */
export interface Matcher<B extends Pattern> {
  add(binding: B): void;
  remove(binding: B): void;
  /** Appends the bindings that match. One may come more than once. */
  match(subject: Subject, into: B[]): void;
}

export function newMatcher<B extends Pattern>(type: MatchType): Matcher<B> {
  switch (type) {
    case 'direct':
      return new DirectMatcher();
    case 'fanout':
      return new FanoutMatcher();
    case 'topic':
      return new TopicTrie();
    case 'headers':
      return new HeadersMatcher();
  }
}

class DirectMatcher<B extends Pattern> implements Matcher<B> {
  readonly #byKey = new Map<string, Set<B>>();

  add(binding: B): void {
    this.#byKey.set(binding.routingKey, (this.#byKey.get(binding.routingKey) ?? new Set<B>()).add(binding));
  }

  remove(binding: B): void {
    const bindings = this.#byKey.get(binding.routingKey);
    if (bindings?.delete(binding) && bindings.size === 0) this.#byKey.delete(binding.routingKey);
  }

  match({ keys, effort }: Subject, into: B[]): void {
    // A key that is repeated would bring all its bindings again.
    for (const key of keys.length > 1 ? new Set(keys) : keys) {
      for (const binding of this.#byKey.get(key) ?? []) into.push(binding);
    }
    effort.steps += keys.length - 1;
  }
}

class FanoutMatcher<B extends Pattern> implements Matcher<B> {
  readonly #all = new Set<B>();

  add(binding: B): void {
    this.#all.add(binding);
  }

  remove(binding: B): void {
    this.#all.delete(binding);
  }

  match(_subject: Subject, into: B[]): void {
    for (const binding of this.#all) into.push(binding);
  }
}

/** Widths do not matter, but an integer, a float and a timestamp never match each other. */
function matchedAs(value: Field): string {
  return value.type === 'float' || value.type === 'timestamp' ? `${value.type} ${value.value}` : identityOf(value);
}

interface HeaderTest {
  readonly needsAll: boolean;
  /** A void value asks only that the header be present. */
  readonly pairs: readonly (readonly [name: string, identity: string | undefined])[];
}

export function headerTestOf(args: Table): HeaderTest {
  const mode = new Arguments(args, 'a binding').choice('x-match', ['all', 'any', 'all-with-x', 'any-with-x']) ?? 'all';
  const counts = (name: string): boolean => (mode.endsWith('-with-x') ? name !== 'x-match' : !name.startsWith('x-'));
  return {
    needsAll: mode.startsWith('all'),
    pairs: [...args]
      .filter(([name]) => counts(name))
      .map(([name, value]) => [name, value.type === 'void' ? undefined : matchedAs(value)]),
  };
}

class HeadersMatcher<B extends Pattern> implements Matcher<B> {
  readonly #tests = new Map<B, HeaderTest>();

  add(binding: B): void {
    this.#tests.set(binding, headerTestOf(binding.arguments));
  }

  remove(binding: B): void {
    this.#tests.delete(binding);
  }

  match(subject: Subject, into: B[]): void {
    if (this.#tests.size === 0) return;
    const { effort } = subject;
    const table = subject.headers();
    effort.steps += table.bytes.length >> 3;
    const headers = new Map(Array.from(table, ([name, value]) => [name, matchedAs(value)]));
    const holds = ([name, identity]: HeaderTest['pairs'][number]): boolean => {
      effort.steps++;
      return identity === undefined ? headers.has(name) : headers.get(name) === identity;
    };
    for (const [binding, { needsAll, pairs }] of this.#tests) {
      if (effort.steps > ROUTE_STEPS_MAX) return;
      if (needsAll ? pairs.every(holds) : pairs.some(holds)) into.push(binding);
    }
  }
}
