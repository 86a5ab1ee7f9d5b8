/* Reads the part of PCRE that can be matched without backtracking. Anything else is refused, never guessed at. */
import { Refusal } from '../errors.ts';
import { NESTING_MAX } from '../limits.ts';

const LENGTH_MAX = 2048;

/** A test of the place between two characters. */
export type Place = (before: string | undefined, after: string | undefined) => boolean;

export type Accepts = (character: string) => boolean;

export interface Look {
  readonly kind: 'look';
  readonly body: Part;
  readonly ahead: boolean;
  readonly negated: boolean;
}

export type Part =
  /** `only` is set if it accepts just that one. */
  | { readonly kind: 'character'; readonly accepts: Accepts; readonly only?: string }
  | { readonly kind: 'place'; readonly holds: Place }
  | { readonly kind: 'sequence'; readonly parts: readonly Part[] }
  | { readonly kind: 'choice'; readonly ways: readonly Part[] }
  | { readonly kind: 'repeat'; readonly body: Part; readonly min: number; readonly max: number }
  | Look;

export const atStart: Place = (before) => before === undefined;
const atEnd: Place = (_, after) => after === undefined;
const inWord = acceptorOf(/\w/);
const atBoundary: Place = (before = ' ', after = ' ') => inWord(before) !== inWord(after);
const PLACES: Record<string, Place> = {
  '^': atStart,
  '\\A': atStart,
  $: atEnd,
  '\\z': atEnd,
  '\\Z': atEnd,
  '\\b': atBoundary,
  '\\B': (before, after) => !atBoundary(before, after),
};

const NAMED_SETS = new Map(
  Object.entries({
    alnum: 'a-zA-Z0-9',
    alpha: 'a-zA-Z',
    digit: '0-9',
    lower: 'a-z',
    space: '\\s',
    upper: 'A-Z',
    word: '\\w',
    xdigit: '0-9a-fA-F',
  }),
);

export function badPattern(text: string, why: string): Refusal {
  const shown = JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
  return new Refusal('invalid-argument', `the pattern ${shown} cannot be used: ${why}`);
}

export function parsePattern(text: string): Part {
  if (text.length > LENGTH_MAX) throw badPattern(text, `it is longer than the limit of ${LENGTH_MAX} characters`);
  return new Parser(text).whole();
}

const literal = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;

/** Remembers its answers for ASCII, which is what most names are made of. */
function acceptorOf(set: RegExp): Accepts {
  const known = new Int8Array(128);
  return (character) => {
    const code = character.charCodeAt(0);
    if (code >= known.length) return set.test(character);
    known[code] ||= set.test(character) ? 1 : -1;
    return known[code] === 1;
  };
}

class Parser {
  readonly #text: string;
  readonly #flags: string;
  #rest: string;

  constructor(text: string) {
    this.#text = text;
    this.#rest = text;
    this.#flags = this.#take(/^\(\?i\)/) ? 'iu' : 'u';
  }

  whole(): Part {
    const part = this.#choice(0);
    return this.#rest ? this.#fail('a ) has no (') : part;
  }

  #choice(depth: number): Part {
    if (depth > NESTING_MAX) this.#fail(`its groups are nested deeper than the limit of ${NESTING_MAX}`);
    const ways: Part[] = [];
    do {
      const parts: Part[] = [];
      while (/^[^|)]/.test(this.#rest)) parts.push(this.#repeated(this.#atom(depth)));
      ways.push({ kind: 'sequence', parts });
    } while (this.#take(/^\|/));
    return { kind: 'choice', ways };
  }

  #repeated(body: Part): Part {
    // Whether a repeat is lazy changes what is matched, but not whether anything is.
    const repeat = this.#take(/^(?:([*+?])|\{(\d+)(,(\d*))?\})\??/);
    if (!repeat) return body;
    const [, sign, from, range, to] = repeat;
    const min = sign ? Number(sign === '+') : Number(from);
    const max = sign === '?' ? 1 : !sign && !range ? min : Number(to || Number.POSITIVE_INFINITY);
    return max < min ? this.#fail(`${repeat[0]} counts backwards`) : { kind: 'repeat', body, min, max };
  }

  #atom(depth: number): Part {
    if (/^([*+?]|\{\d+(,\d*)?\})/.test(this.#rest))
      this.#fail(`a ${this.#rest[0]} has nothing to repeat; write .* for any text`);
    const place = this.#take(/^([$^]|\\[AzZbB])/);
    if (place) return { kind: 'place', holds: PLACES[place[0]] as Place };
    if (this.#take(/^\(/)) return this.#group(depth);
    const source = this.#take(/^\./) ? '[^\\n]' : this.#take(/^\[/) ? this.#set() : this.#character();
    if (source.startsWith('\\u{') && this.#flags === 'u') {
      const only = String.fromCodePoint(Number.parseInt(source.slice(3), 16));
      return { kind: 'character', accepts: (character) => character === only, only };
    }
    try {
      return { kind: 'character', accepts: acceptorOf(new RegExp(source, this.#flags)) };
    } catch {
      return this.#fail('it has a range that runs backwards, or an unknown \\p{…}');
    }
  }

  #group(depth: number): Part {
    const look = this.#take(/^\?(<?)([=!])/);
    if (!look) this.#take(/^\?(:|P?<\w+>)/);
    if (this.#rest.startsWith('?')) this.#fail(`(${this.#rest.slice(0, 2)} is not supported here`);
    const body = this.#choice(depth + 1);
    if (!this.#take(/^\)/)) this.#fail('a ( has no )');
    return look ? { kind: 'look', body, ahead: !look[1], negated: look[2] === '!' } : body;
  }

  #set(): string {
    let source = this.#take(/^\^/) ? '[^' : '[';
    do {
      if (!this.#rest) this.#fail('a [ has no ]');
      const named = this.#take(/^\[:(\^?\w+):\]/);
      if (named) source += NAMED_SETS.get(named[1] as string) ?? this.#fail(`${named[0]} is not supported`);
      else {
        const first = this.#character();
        const isRange = !/^\\[dswp]/i.test(first) && this.#take(/^-(?=[^\]])(?!\\[dswp])/i);
        source += isRange ? `${first}-${this.#character()}` : first;
      }
    } while (!this.#take(/^\]/));
    return `${source}]`;
  }

  /** As the built-in engine would write it, which is safe with one character. */
  #character(): string {
    const same = this.#take(/^\\([dDsSwWnrtf]|x[0-9a-fA-F]{2}|[pP]\{\w+\})/);
    if (same) return same[0];
    const plain = this.#take(/^(?:\\([^a-zA-Z0-9])|([^\\]))/u);
    return plain ? literal(plain[1] ?? (plain[2] as string)) : this.#fail(`${this.#rest.slice(0, 2)} is not supported`);
  }

  #take(start: RegExp): RegExpExecArray | undefined {
    const found = start.exec(this.#rest) ?? undefined;
    if (found) this.#rest = this.#rest.slice(found[0].length);
    return found;
  }

  #fail(why: string): never {
    throw badPattern(this.#text, why);
  }
}
