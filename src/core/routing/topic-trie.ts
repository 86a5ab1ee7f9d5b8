import { type Effort, ROUTE_STEPS_MAX } from './effort.ts';

class Node<B> {
  readonly children = new Map<string, Node<B>>();
  readonly bindings = new Set<B>();
  /** Reached by `#`, so it can take any number of further words. */
  readonly loops: boolean;
  /** The last round, of any search, in which it was live. */
  round = 0;

  constructor(loops: boolean) {
    this.loops = loops;
  }
}

let round = 0;

/** The empty key has no words, but an empty word between dots is a word. */
const wordsOf = (key: string): string[] => (key === '' ? [] : key.split('.'));

/**
 * Topic patterns, matched by following every live path at once. A word costs at most one visit to each node, where
 * backtracking over many `#` would take exponential time.
 */
export class TopicTrie<B extends { readonly routingKey: string }> {
  readonly #root = new Node<B>(false);

  add(binding: B): void {
    let node = this.#root;
    for (const word of wordsOf(binding.routingKey)) {
      const child = node.children.get(word) ?? new Node<B>(word === '#');
      node.children.set(word, child);
      node = child;
    }
    node.bindings.add(binding);
  }

  remove(binding: B): void {
    const words = wordsOf(binding.routingKey);
    const prune = (node: Node<B>, depth: number): boolean => {
      const word = words[depth];
      if (word === undefined) node.bindings.delete(binding);
      else {
        const child = node.children.get(word);
        if (child && prune(child, depth + 1)) node.children.delete(word);
      }
      return node.bindings.size === 0 && node.children.size === 0;
    };
    prune(this.#root, 0);
  }

  match({ keys, effort }: { readonly keys: readonly string[]; readonly effort: Effort }, into: B[]): void {
    for (const key of keys) {
      let live: Node<B>[] = [];
      round++;
      enter(live, this.#root);
      for (const word of wordsOf(key)) {
        effort.steps += live.length;
        if (effort.steps > ROUTE_STEPS_MAX) return;
        const next: Node<B>[] = [];
        round++;
        for (const node of live) {
          if (node.loops) enter(next, node);
          enter(next, node.children.get(word));
          enter(next, node.children.get('*'));
        }
        live = next;
        if (live.length === 0) break;
      }
      for (const node of live) {
        effort.steps += 1 + (keys.length > 1 ? node.bindings.size : 0);
        for (const binding of node.bindings) into.push(binding);
      }
    }
  }
}

/** `#` may match no words, so to be at a node is also to be past any `#` that follows it. */
function enter<B>(live: Node<B>[], start: Node<B> | undefined): void {
  for (let node = start; node && node.round !== round; node = node.children.get('#')) {
    node.round = round;
    live.push(node);
  }
}
