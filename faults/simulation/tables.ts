/* The store's tables in memory, with what its SQL functions do to them. */
import { SortedArray } from '../../src/core/sorted-array.ts';
import { elementsOf } from '../../src/store/postgres/arrays.ts';

export type CommitRow = [number: string, token: string, since: string, summary: string];

const buffersIn = (array: unknown): Buffer[] =>
  Array.from(elementsOf(array as Buffer), ({ bytes, at, end }) => Buffer.from(bytes.subarray(at, end)));
/** Latin-1 sorts as the bytes do. */
const keyOf = (bytes: unknown): string => (bytes as Buffer).toString('latin1');
const keysIn = (array: unknown): string[] => buffersIn(array).map(keyOf);
const numbersIn = (array: unknown): number[] => JSON.parse(`[${(array as string).slice(1, -1)}]`);
const span = (first: number, last: number): number[] => Array.from({ length: last - first + 1 }, (_, n) => first + n);

function* zip<A, B>(left: readonly A[], right: readonly B[]): Generator<[A, B]> {
  for (const [index, item] of left.entries()) yield [item, right[index] as B];
}

/** A write that shows a bug in the node, such as one that a primary key refuses. */
function expectThat(condition: unknown, otherwise: string): asserts condition {
  if (!condition) throw new Error(`a commit ${otherwise}`);
}

export class Tables {
  readonly contents = new Map<number, { refs: number; readonly bytes: Buffer }>();
  readonly nodes = new Map<string, { beats: number; seenAt: number }>();
  commits: CommitRow[] = [];
  readonly #keys = new SortedArray<string>((a, b) => a < b);
  readonly #values = new Map<string, Buffer>();

  commitsAfter(number: number): CommitRow[] {
    return this.commits.slice(Math.max(0, number + 1 - Number(this.commits[0]?.[0] ?? 0)));
  }

  readRange([gte, lt, limit]: unknown[]): [string][] {
    const end = keyOf(lt);
    return this.#keysFrom(keyOf(gte), (key) => key < end, limit as number | undefined).map((key) => {
      const bytes = Buffer.concat([Buffer.from(key, 'latin1'), this.#values.get(key) as Buffer]);
      return [key.length.toString(16).padStart(8, '0') + bytes.toString('hex')];
    });
  }

  readKeys([keys]: unknown[]): [Buffer | null][] {
    return keysIn(keys).map((key) => [this.#values.get(key) ?? null]);
  }

  readContents(values: unknown[]): [string][] {
    const [singles, firsts, lasts] = values.map(numbersIn) as [number[], number[], number[]];
    return [...singles, ...[...zip(firsts, lasts)].flatMap((run) => span(...run))].flatMap((address): [string][] => {
      const bytes = this.contents.get(address)?.bytes;
      return bytes ? [[address.toString(16).padStart(16, '0') + bytes.toString('hex')]] : [];
    });
  }

  /** Takes the arguments of `write_step`. */
  write(values: unknown[]): void {
    const [deleted, firsts, lasts, newKeys, newValues, putKeys, putValues, ...rest] = values;
    for (const key of keysIn(deleted)) this.#delete(key);
    for (const [first, last] of zip(keysIn(firsts), keysIn(lasts)))
      for (const key of this.#keysFrom(first, (other) => other <= last)) this.#delete(key);
    for (const [key, value] of zip(keysIn(newKeys), buffersIn(newValues))) {
      expectThat(!this.#values.has(key), 'inserts a record that exists');
      this.#put(key, value);
    }
    for (const [key, value] of zip(keysIn(putKeys), buffersIn(putValues))) this.#put(key, value);

    const [added, refs, contents, addresses, changes, runFirsts, runLasts, runChanges, ...commit] = rest;
    for (const [[address, count], bytes] of zip([...zip(numbersIn(added), numbersIn(refs))], buffersIn(contents))) {
      expectThat(!this.contents.has(address), 'gives a content an address that is taken');
      this.contents.set(address, { refs: count, bytes });
    }
    for (const [address, change] of zip(numbersIn(addresses), numbersIn(changes))) this.#refer(address, change);
    for (const [run, change] of zip([...zip(numbersIn(runFirsts), numbersIn(runLasts))], numbersIn(runChanges)))
      for (const address of span(...run)) this.#refer(address, change);

    expectThat(commit[0] === Number(this.commits.at(-1)?.[0] ?? 0) + 1, 'does not follow the last one');
    this.commits.push(commit.slice(0, 4).map(String) as CommitRow);
  }

  #refer(address: number, change: number): void {
    const content = this.contents.get(address);
    expectThat(content && content.refs + change >= 0, 'counts references to a content that has gone');
    content.refs += change;
    if (content.refs === 0) this.contents.delete(address);
  }

  #keysFrom(first: string, within: (key: string) => boolean, limit = Number.POSITIVE_INFINITY): string[] {
    const found: string[] = [];
    for (let index = this.#keys.firstWhere((key) => key >= first); found.length < limit; index++) {
      const key = this.#keys.at(index);
      if (key === undefined || !within(key)) break;
      found.push(key);
    }
    return found;
  }

  #put(key: string, value: Buffer): void {
    if (!this.#values.has(key)) this.#keys.add(key);
    this.#values.set(key, value);
  }

  #delete(key: string): void {
    if (this.#values.delete(key)) this.#keys.remove(key);
  }
}
