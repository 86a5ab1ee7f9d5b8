import type { Lease } from '../core/consuming/consumer.ts';
import { AmqpError } from './errors.ts';

export type Tagged = readonly [tag: number, lease: Lease];

/** A channel's deliveries that await their ack, in the order of their tags. */
export class Unacked {
  #leases = new Map<number, Lease>();
  #lastTag = 0;

  get size(): number {
    return this.#leases.size;
  }

  /** A no-ack delivery takes a tag too, but has no lease to keep. */
  tag(lease: Lease | undefined): number {
    this.#lastTag++;
    if (lease) this.#leases.set(this.#lastTag, lease);
    return this.#lastTag;
  }

  take(tag: number, multiple: boolean): Tagged[] {
    if (multiple && tag === 0) return this.takeAll();
    const lease = this.#leases.get(tag);
    if (!lease) throw new AmqpError('PRECONDITION_FAILED', `unknown delivery tag ${tag}`);
    if (!multiple) {
      this.#leases.delete(tag);
      return [[tag, lease]];
    }
    const taken: Tagged[] = [];
    for (const tagged of this.#leases) {
      if (tagged[0] > tag) break;
      this.#leases.delete(tagged[0]);
      taken.push(tagged);
    }
    return taken;
  }

  takeAll(): Tagged[] {
    const taken = [...this.#leases];
    this.#leases.clear();
    return taken;
  }

  putBack(taken: readonly Tagged[]): void {
    if (taken.length > 0) this.#leases = new Map([...taken, ...this.#leases].sort(([a], [b]) => a - b));
  }
}
