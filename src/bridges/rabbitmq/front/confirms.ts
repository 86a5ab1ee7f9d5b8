import type { Method } from '../../../amqp/codec/methods.ts';

export type Confirm = Method<'basic.ack' | 'basic.nack'>;

/**
 * Makes one sequence of confirms out of two. The client numbers all of its publishes, RabbitMQ only those that reach it,
 * and Tarry answers its own in order. Neither waits for the other, so `multiple` is used only below every open number.
 */
export class Confirms {
  #lastTag = 0;
  #lastUpstreamTag = 0;
  /** Unconfirmed, oldest first: from RabbitMQ's number to the client's. */
  readonly #passed = new Map<number, number>();
  /** The client's numbers, oldest first. One that is refused stays for good, so that no `multiple` covers it. */
  readonly #diverted: number[] = [];
  /** Not yet told. A nack is negative. */
  #settled: number[] = [];

  passed(): void {
    this.#passed.set(++this.#lastUpstreamTag, ++this.#lastTag);
  }

  diverted(): void {
    this.#diverted.push(++this.#lastTag);
  }

  /** Settles the oldest that was diverted. */
  answeredByTarry(accepted: boolean): void {
    const tag = this.#diverted.shift() as number;
    this.#settled.push(accepted ? tag : -tag);
  }

  answeredUpstream({ name, deliveryTag, multiple }: Confirm): void {
    const sign = name === 'basic.ack' ? 1 : -1;
    for (const upstreamTag of multiple ? this.#passed.keys() : [deliveryTag]) {
      if (upstreamTag > deliveryTag) break;
      const tag = this.#passed.get(upstreamTag);
      if (tag !== undefined) this.#settled.push(sign * tag);
      this.#passed.delete(upstreamTag);
    }
  }

  /** What to tell the client now. */
  take(): Confirm[] {
    const settled = this.#settled.sort((one, other) => Math.abs(one) - Math.abs(other));
    if (settled.length === 0) return [];
    this.#settled = [];
    const [oldestPassed = Number.POSITIVE_INFINITY] = this.#passed.values();
    const oldestOpen = Math.min(oldestPassed, this.#diverted[0] ?? oldestPassed);
    const confirms: Confirm[] = [];
    for (const signed of settled) {
      const name = signed > 0 ? 'basic.ack' : 'basic.nack';
      const deliveryTag = Math.abs(signed);
      const multiple = deliveryTag < oldestOpen && confirms.at(-1)?.name === name;
      if (multiple) confirms.pop();
      confirms.push(
        name === 'basic.ack' ? { name, deliveryTag, multiple } : { name, deliveryTag, multiple, requeue: false },
      );
    }
    return confirms;
  }
}
