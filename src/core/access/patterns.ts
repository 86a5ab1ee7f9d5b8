/*
 * Patterns for permissions and policies. Their authors are users, and so are those who choose the names, so the
 * built-in engine, which backtracks, could be kept busy for years. This one follows all paths at once, and takes time
 * in proportion to the pattern's size times the name's length. A lookaround is one more pass over the name.
 */
import { type Accepts, atStart, badPattern, type Look, type Part, type Place, parsePattern } from './pattern-syntax.ts';

/** Counting each repetition of `x{n,m}`. */
const PARTS_MAX = 4096;
const REMEMBERED_MAX = 1024;

export interface Pattern {
  /** Whether it matches anywhere in the name. */
  test(name: string): boolean;
}

export interface PatternCost {
  /** What compiling it takes, in time and memory. */
  readonly parts: number;
  /** The most steps that one character of a name can take. */
  readonly weight: number;
}

type Rule =
  | { readonly kind: 'character'; readonly accepts: Accepts; readonly next: State }
  | { readonly kind: 'place'; readonly holds: Place; readonly next: State }
  | { readonly kind: 'look'; readonly look: Look; readonly start: State; readonly next: State }
  | { readonly kind: 'fork'; readonly ways: State[] }
  | { readonly kind: 'end' };

/** `visit` names the last place, of any search, at which it was reached. */
type State = Rule & { visit: number };

let visits = 0;

/** All have the same fields, which keeps the search's loop fast. */
const BLANK = { kind: 'end', visit: 0, next: null, accepts: null, holds: null, look: null, start: null, ways: null };
const stateOf = (rule: Rule): State => ({ ...BLANK, ...rule });

/** Throws a `Refusal` that says what is wrong with it. `spent` is told the steps of each search. */
export function compilePattern(text: string, spent?: (steps: number) => void): Pattern & PatternCost {
  if (text === '.*') return { test: () => true, parts: 1, weight: 1 };
  const whole = parsePattern(text);
  const { start, parts } = statesOf(whole, text);
  const anchored = isAnchored(whole);
  const answers = new Map<string, boolean>();
  return {
    parts: Math.max(parts, text.length),
    weight: 1 + weightOf(whole),
    test(name: string): boolean {
      let answer = answers.get(name);
      if (answer === undefined) {
        const search = new Search([...name]);
        answer = search.ends(start, false, { anchored, firstOnly: true }).includes(true);
        spent?.(search.steps);
        if (answers.size === REMEMBERED_MAX) answers.clear();
        answers.set(name, answer);
      }
      return answer;
    },
  };
}

/** Whether every match begins at the start of the name. */
function isAnchored(part: Part | undefined): boolean {
  if (part?.kind === 'choice') return part.ways.every(isAnchored);
  if (part?.kind === 'sequence') return isAnchored(part.parts[0]);
  return part?.kind === 'place' && part.holds === atStart;
}

function weightOf(part: Part): number {
  switch (part.kind) {
    case 'character':
    case 'place':
      return 1;
    case 'look':
      return 4 + weightOf(part.body);
    case 'choice':
      return part.ways.reduce((sum, way) => sum + Math.max(1, weightOf(way)), Number(part.ways.length > 1));
    case 'repeat':
      return (Number.isFinite(part.max) ? part.max : part.min + 1) * (1 + weightOf(part.body));
    case 'sequence': {
      // Of two fixed characters, the second is tried only where the name has the first, so plain text is light.
      const followers = new Map<string, number>();
      let others = 0;
      for (const [index, each] of part.parts.entries()) {
        const before = part.parts[index - 1];
        const only = each.kind === 'character' && each.only && before?.kind === 'character' ? before.only : undefined;
        if (only === undefined) others += weightOf(each);
        else followers.set(only, (followers.get(only) ?? 0) + 1);
      }
      return others + Math.max(0, ...followers.values());
    }
  }
}

function statesOf(whole: Part, text: string): { start: State; parts: number } {
  let parts = 0;
  const build = (part: Part, next: State, backwards: boolean): State => {
    if (++parts > PARTS_MAX) throw badPattern(text, `with its repeats it is past the limit of ${PARTS_MAX} parts`);
    switch (part.kind) {
      case 'character':
        return stateOf({ kind: 'character', accepts: part.accepts, next });
      case 'place':
        return stateOf({ ...part, next });
      case 'look':
        return stateOf({
          kind: 'look',
          look: part,
          start: build(part.body, stateOf({ kind: 'end' }), part.ahead),
          next,
        });
      case 'choice': {
        const ways = part.ways.map((way) => build(way, next, backwards));
        return ways.length === 1 ? (ways[0] as State) : stateOf({ kind: 'fork', ways });
      }
      case 'sequence':
        return (backwards ? part.parts : part.parts.toReversed()).reduce(
          (after, each) => build(each, after, backwards),
          next,
        );
      case 'repeat': {
        let first = next;
        if (part.max === Number.POSITIVE_INFINITY) {
          const ways = [next];
          first = stateOf({ kind: 'fork', ways });
          ways.push(build(part.body, first, backwards));
        } else {
          for (let count = part.min; count < part.max; count++)
            first = stateOf({ kind: 'fork', ways: [next, build(part.body, first, backwards)] });
        }
        for (let count = 0; count < part.min; count++) first = build(part.body, first, backwards);
        return first;
      }
    }
  };
  const start = build(whole, stateOf({ kind: 'end' }), false);
  return { start, parts };
}

class Search {
  steps = 0;
  readonly #name: readonly string[];
  #looks: Map<Look, boolean[]> | undefined;

  constructor(name: readonly string[]) {
    this.#name = name;
  }

  /** For each place in the name, whether a match that began anywhere ends there. Read backwards, that is a lookahead. */
  ends(start: State, backwards: boolean, { anchored = false, firstOnly = false } = {}): boolean[] {
    const name = this.#name;
    const ends = new Array<boolean>(name.length + 1).fill(false);
    let here: State[] = [];
    let arriving: State[] = [];
    for (let step = 0; step <= name.length; step++) {
      if (anchored && step > 0 && here.length === 0) break;
      const at = backwards ? name.length - step : step;
      const before = at > 0 ? name[at - 1] : undefined;
      const after = at < name.length ? name[at] : undefined;
      const character = backwards ? before : after;
      const visit = ++visits;
      for (let state: State | undefined = start; state; state = here.pop()) {
        if (state.visit === visit) continue;
        state.visit = visit;
        this.steps++;
        if (state.kind === 'character') {
          if (character !== undefined && state.accepts(character)) arriving.push(state.next);
        } else if (state.kind === 'fork') for (const way of state.ways) here.push(way);
        else if (state.kind === 'end') ends[at] = true;
        else if (state.kind === 'place' ? state.holds(before, after) : this.#sees(state, at)) here.push(state.next);
      }
      if (firstOnly && ends[at]) break;
      [here, arriving] = [arriving, here];
    }
    return ends;
  }

  #sees({ look, start }: { look: Look; start: State }, at: number): boolean {
    this.#looks ??= new Map();
    let ends = this.#looks.get(look);
    if (!ends) {
      ends = this.ends(start, look.ahead);
      this.#looks.set(look, ends);
    }
    return ends[at] !== look.negated;
  }
}
