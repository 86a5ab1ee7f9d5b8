/** An allowance that deliveries use up: a prefetch count, or the bytes that a socket may have waiting. */
export class Window {
  #limit: number;
  #used = 0;
  /** The consumers that draw on it, to be woken when it opens. */
  readonly users = new Set<{ wake(): void }>();

  constructor(limit: number) {
    this.#limit = limit;
  }

  get room(): number {
    return this.#limit - this.#used;
  }

  resize(limit: number): void {
    this.#limit = limit;
    this.#wake();
  }

  take(amount: number): void {
    this.#used += amount;
  }

  giveBack(amount: number): void {
    const wasFull = this.room <= 0;
    this.#used -= amount;
    if (wasFull && this.room > 0) this.#wake();
  }

  #wake(): void {
    for (const user of this.users) user.wake();
    // The first to be woken may take all the room, so that place goes round.
    const [first] = this.users;
    if (first && this.users.delete(first)) this.users.add(first);
  }
}
