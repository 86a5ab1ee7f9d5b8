/*
 * Patterns for permissions and policies. Their authors are users, and so are those who choose the names, so the
 * built-in engine, which backtracks, could be kept busy for years. This one follows all paths at once, and takes time
 * in proportion to the pattern's size times the name's length. A lookaround is one more pass over the name.
 */
import { badPattern, type Look, type Part, type Place, parsePattern } from './pattern-syntax.ts';

/** Counting each repetition of `x{n,m}`. */
const PARTS_MAX = 4096;
const REMEMBERED_MAX = 1024;

export interface Pattern {
  /** Whether it matches anywhere in the name. */
  test(name: string): boolean;
}

type State =
  | { readonly kind: 'character'; readonly set: RegExp; readonly next: State }
  | { readonly kind: 'place'; readonly holds: Place; readonly next: State }
  | { readonly kind: 'look'; readonly look: Look; readonly start: State; readonly next: State }
  | { readonly kind: 'fork'; readonly ways: State[] }
  | { readonly kind: 'end' };

/** Throws a `Refusal` that says what is wrong with it. */
export function compilePattern(text: string): Pattern {
  if (text === '.*') return { test: () => true };
  const start = statesOf(parsePattern(text), text);
  const answers = new Map<string, boolean>();
  return {
    test(name: string): boolean {
      let answer = answers.get(name);
      if (answer === undefined) {
        answer = new Search([...name]).ends(start, false).includes(true);
        if (answers.size === REMEMBERED_MAX) answers.clear();
        answers.set(name, answer);
      }
      return answer;
    },
  };
}

function statesOf(whole: Part, text: string): State {
  let parts = 0;
  const build = (part: Part, next: State, backwards: boolean): State => {
    if (++parts > PARTS_MAX) throw badPattern(text, `with its repeats it is past the limit of ${PARTS_MAX} parts`);
    switch (part.kind) {
      case 'character':
      case 'place':
        return { ...part, next };
      case 'look':
        return { kind: 'look', look: part, start: build(part.body, { kind: 'end' }, part.ahead), next };
      case 'choice':
        return { kind: 'fork', ways: part.ways.map((way) => build(way, next, backwards)) };
      case 'sequence':
        return (backwards ? part.parts : part.parts.toReversed()).reduce(
          (after, each) => build(each, after, backwards),
          next,
        );
      case 'repeat': {
        let first = next;
        if (part.max === Number.POSITIVE_INFINITY) {
          const ways = [next];
          first = { kind: 'fork', ways };
          ways.push(build(part.body, first, backwards));
        } else {
          for (let count = part.min; count < part.max; count++)
            first = { kind: 'fork', ways: [next, build(part.body, first, backwards)] };
        }
        for (let count = 0; count < part.min; count++) first = build(part.body, first, backwards);
        return first;
      }
    }
  };
  return build(whole, { kind: 'end' }, false);
}

class Search {
  readonly #name: readonly string[];
  readonly #looks = new Map<Look, boolean[]>();

  constructor(name: readonly string[]) {
    this.#name = name;
  }

  /** For each place in the name, whether a match that began anywhere ends there. Read backwards, that is a lookahead. */
  ends(start: State, backwards: boolean): boolean[] {
    const name = this.#name;
    const ends = new Array<boolean>(name.length + 1).fill(false);
    const visitedAt = new Map<State, number>();
    let arriving: State[] = [];
    for (let step = 0; step <= name.length; step++) {
      const at = backwards ? name.length - step : step;
      const character = name[backwards ? at - 1 : at];
      const here = [start, ...arriving];
      arriving = [];
      for (let state = here.pop(); state; state = here.pop()) {
        if (visitedAt.get(state) === at) continue;
        visitedAt.set(state, at);
        if (state.kind === 'end') ends[at] = true;
        else if (state.kind === 'fork') here.push(...state.ways);
        else if (state.kind === 'character') {
          if (character !== undefined && state.set.test(character)) arriving.push(state.next);
        } else if (state.kind === 'place' ? state.holds(name[at - 1], name[at]) : this.#sees(state, at)) {
          here.push(state.next);
        }
      }
    }
    return ends;
  }

  #sees({ look, start }: { look: Look; start: State }, at: number): boolean {
    const ends = this.#looks.get(look) ?? this.ends(start, look.ahead);
    this.#looks.set(look, ends);
    return ends[at] !== look.negated;
  }
}
