import type { ReceivedMessage } from '../api/types.ts';
import { hasCode, TarryError } from './errors.ts';
import type { Source, Tarry } from './types.ts';
import type { After, Cancel } from './waiting.ts';

export interface LeaseTerms {
  readonly tarry: Tarry;
  readonly source: Source;
  readonly leaseMs: number;
  readonly leaseTimer: After;
  report(error: unknown, message?: ReceivedMessage): void;
}

/** Keeps one message leased until `end`. It counts elapsed time, so the two machines' clocks need not agree. */
export class Lease {
  readonly message: ReceivedMessage;
  readonly #terms: LeaseTerms;
  readonly #lost = new AbortController();
  readonly #ended = new AbortController();
  #cancelRenewal: Cancel;
  #cancelExpiry: Cancel;

  constructor(terms: LeaseTerms, message: ReceivedMessage) {
    this.message = message;
    this.#terms = terms;
    this.#cancelRenewal = this.#planRenewal();
    this.#cancelExpiry = this.#planExpiry();
  }

  /** Fires when the message may be with somebody else. */
  get signal(): AbortSignal {
    return this.#lost.signal;
  }

  end(): void {
    this.#cancelRenewal();
    this.#cancelExpiry();
    this.#ended.abort();
  }

  lose(reason: TarryError): void {
    this.end();
    this.#lost.abort(reason);
  }

  /** At a third, which leaves room for a renewal to fail. */
  #planRenewal(): Cancel {
    return this.#terms.leaseTimer(Math.ceil(this.#terms.leaseMs / 3), () => void this.#renew());
  }

  #planExpiry(): Cancel {
    return this.#terms.leaseTimer(this.#terms.leaseMs, () => {
      const error = new TarryError('lease-lost', 'the lease could not be renewed in time; the message will come again');
      this.lose(error);
      this.#terms.report(error, this.message);
    });
  }

  async #renew(): Promise<void> {
    const { tarry, source, leaseMs, report } = this.#terms;
    const { signal } = this.#ended;
    // The broker counts from some time after the request is sent, so this errs on the early side.
    const cancelNextExpiry = this.#planExpiry();
    try {
      await tarry.extend(source, this.message, { lease: leaseMs, signal });
      signal.throwIfAborted();
      this.#cancelExpiry();
      this.#cancelExpiry = cancelNextExpiry;
    } catch (error) {
      cancelNextExpiry();
      if (signal.aborted) return;
      if (hasCode(error, 'lease-lost') || hasCode(error, 'not-found')) this.lose(error);
      report(error, this.message);
    }
    if (!signal.aborted) this.#cancelRenewal = this.#planRenewal();
  }
}
