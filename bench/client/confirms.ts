/** Counts confirmed publishes. A broker may confirm them singly, in ranges, and out of order. */
export class Confirms {
  /** Every tag up to this one is confirmed. */
  #floor = 0;
  readonly #above = new Set<number>();

  get count(): number {
    return this.#floor + this.#above.size;
  }

  add({ deliveryTag, multiple }: { deliveryTag: number; multiple: boolean }): void {
    if (deliveryTag <= this.#floor) return;
    if (multiple || deliveryTag === this.#floor + 1) {
      this.#floor = deliveryTag;
      if (multiple) for (const tag of this.#above) if (tag <= deliveryTag) this.#above.delete(tag);
      while (this.#above.delete(this.#floor + 1)) this.#floor++;
    } else this.#above.add(deliveryTag);
  }
}
