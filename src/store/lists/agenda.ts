interface Slot<T> {
  readonly thing: T;
  at: number;
  index: number;
}

/** Things that each have a next time. Those whose time has come wait in line, and are served in turn. */
export class Agenda<T> {
  /** A binary heap of those whose time has not been seen to come. */
  readonly #heap: Slot<T>[] = [];
  readonly #slots = new Map<T, Slot<T>>();
  readonly #line = new Map<T, number>();

  /** The earliest time, or some time that has already come. */
  get next(): number {
    const [first = Number.POSITIVE_INFINITY] = this.#line.values();
    return Math.min(first, this.#heap[0]?.at ?? first);
  }

  /** Infinity takes it off. A thing in line keeps its place unless it is put off. */
  set(thing: T, at: number): void {
    if (at <= (this.#line.get(thing) ?? Number.NEGATIVE_INFINITY)) return;
    this.#line.delete(thing);
    let slot = this.#slots.get(thing);
    if (at === Number.POSITIVE_INFINITY) {
      if (slot) this.#remove(slot);
      return;
    }
    if (!slot) {
      slot = { thing, at, index: this.#heap.length };
      this.#heap.push(slot);
      this.#slots.set(thing, slot);
    }
    slot.at = at;
    this.#settle(slot);
  }

  /** The first `count` in line. */
  due(now: number, count: number): T[] {
    for (let top = this.#heap[0]; top && top.at <= now; top = this.#heap[0]) {
      this.#remove(top);
      this.#line.set(top.thing, top.at);
    }
    const due: T[] = [];
    for (const thing of this.#line.keys()) if (due.push(thing) === count) break;
    return due;
  }

  /** Takes a thing out of the line. It joins the back if it is set to a time that has come. */
  served(thing: T): void {
    this.#line.delete(thing);
  }

  #remove(slot: Slot<T>): void {
    this.#slots.delete(slot.thing);
    const last = this.#heap.pop() as Slot<T>;
    if (last === slot) return;
    this.#place(last, slot.index);
    this.#settle(last);
  }

  #settle(slot: Slot<T>): void {
    for (;;) {
      const parent = slot.index > 0 ? this.#heap[(slot.index - 1) >> 1] : undefined;
      const left = this.#heap[2 * slot.index + 1];
      const right = this.#heap[2 * slot.index + 2];
      const child = left && right && right.at < left.at ? right : left;
      const other = parent && parent.at > slot.at ? parent : child && child.at < slot.at ? child : undefined;
      if (!other) return;
      const { index } = other;
      this.#place(other, slot.index);
      this.#place(slot, index);
    }
  }

  #place(slot: Slot<T>, index: number): void {
    this.#heap[index] = slot;
    slot.index = index;
  }
}
