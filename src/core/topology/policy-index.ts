/* Policies by the fixed text that their patterns begin with, so that a name is tried against only those that it may match. */
import { SortedArray } from '../sorted-array.ts';
import type { Policy } from './policy.ts';

interface Group {
  readonly prefix: string;
  /** In order of precedence. */
  readonly policies: readonly Policy[];
  /** That of the longest prefix with which this one begins. */
  readonly wider: Group | undefined;
  /** Of these and all wider ones. */
  readonly weight: number;
}

class PolicyIndex {
  /** The most that any one name can meet. */
  readonly weight: number = 0;
  readonly #groups = new SortedArray<Group>((a, b) => a.prefix < b.prefix);

  constructor(ranked: readonly Policy[]) {
    const byPrefix = new Map<string, Policy[]>(ranked.map(({ prefix }) => [prefix, []]));
    for (const policy of ranked) byPrefix.get(policy.prefix)?.push(policy);
    for (const [prefix, policies] of [...byPrefix].sort(([a], [b]) => (a < b ? -1 : 1))) {
      const wider = this.groupFor(prefix);
      const weight = policies.reduce((sum, policy) => sum + policy.weight, wider?.weight ?? 0);
      this.#groups.add({ prefix, policies, wider, weight });
      this.weight = Math.max(this.weight, weight);
    }
  }

  /** That of the longest prefix with which the name begins. */
  groupFor(name: string): Group | undefined {
    let group = this.#groups.at(this.#groups.firstWhere(({ prefix }) => prefix > name) - 1);
    while (group && !name.startsWith(group.prefix)) group = group.wider;
    return group;
  }
}

const indexes = new WeakMap<readonly Policy[], PolicyIndex>();

export function indexOf(ranked: readonly Policy[]): PolicyIndex {
  let index = indexes.get(ranked);
  if (!index) {
    index = new PolicyIndex(ranked);
    indexes.set(ranked, index);
  }
  return index;
}
