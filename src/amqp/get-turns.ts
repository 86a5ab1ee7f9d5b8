import { GETS_AT_ONCE_MAX } from './limits.ts';
import type { Output } from './output.ts';

/**
 * Paces a connection's `basic.get`. A request of 20 bytes can bring 16 MiB, so it is not enough to stop reading a
 * client that is behind: the requests that have been read already must wait as well.
 */
export class GetTurns {
  readonly #output: Output;
  readonly #waiting: (() => void)[] = [];
  #running = 0;
  #ended = false;

  constructor(output: Output) {
    this.#output = output;
  }

  async run(get: () => Promise<void> | void): Promise<void> {
    await new Promise<void>((resolve) => {
      this.#waiting.push(resolve);
      this.review();
    });
    try {
      if (!this.#ended) await get();
    } finally {
      this.#running--;
      this.review();
    }
  }

  /** To be called when the client may have caught up. */
  review(): void {
    while (this.#ended || (this.#running < GETS_AT_ONCE_MAX && !this.#output.clientIsBehind)) {
      const start = this.#waiting.shift();
      if (!start) return;
      this.#running++;
      start();
    }
  }

  /** A connection that is ending is sent no messages, so the rest are passed over. */
  end(): void {
    this.#ended = true;
    this.review();
  }
}
