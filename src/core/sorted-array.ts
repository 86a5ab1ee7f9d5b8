/** Items in order, quick to add at the end and to take from the front. Meant for thousands, not millions. */
export class SortedArray<T> {
  readonly #order: { before(a: T, b: T): boolean };
  #items: (T | undefined)[] = [];
  #start = 0;

  constructor(before: (a: T, b: T) => boolean) {
    this.#order = { before };
  }

  get length(): number {
    return this.#items.length - this.#start;
  }

  at(index: number): T | undefined {
    return this.#items[this.#start + index];
  }

  /** The index of the first item that passes `test`, which all behind it must pass too. */
  firstWhere(test: (item: T) => boolean): number {
    let low = 0;
    for (let high = this.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (test(this.at(middle) as T)) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** Goes behind its equals. */
  add(item: T): void {
    const items = this.#items;
    if (this.length === 0 || !this.#order.before(item, items[items.length - 1] as T)) items.push(item);
    else items.splice(this.#pastEquals(item), 0, item);
  }

  shift(): T | undefined {
    if (this.length === 0) return undefined;
    const item = this.#items[this.#start];
    this.#items[this.#start++] = undefined;
    if (this.#start > 32 && this.#start > this.length) {
      this.#items = this.#items.slice(this.#start);
      this.#start = 0;
    }
    return item;
  }

  /** Removes an item that sorts as `like` does, and says whether there was one. */
  remove(like: T): boolean {
    if (this.length === 0) return false;
    const first = this.at(0) as T;
    const index = first === like ? this.#start : this.#pastEquals(like) - 1;
    if (index < this.#start || this.#order.before(this.#items[index] as T, like)) return false;
    if (index === this.#start) this.shift();
    else this.#items.splice(index, 1);
    return true;
  }

  truncate(length: number): void {
    this.#items = this.#items.slice(this.#start, this.#start + length);
    this.#start = 0;
  }

  #pastEquals(item: T): number {
    return this.#start + this.firstWhere((other) => this.#order.before(item, other));
  }
}
