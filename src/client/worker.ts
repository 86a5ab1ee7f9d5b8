import type { Duration, ReceivedMessage } from '../api/types.ts';
import { hasCode, refuseUnknown, TarryError, wholeNumber } from './errors.ts';
import { Lease, type LeaseTerms } from './lease.ts';
import { type Duty, type Outcome, type Poll, type Report, reporter, requireFunctions } from './loop.ts';
import { sourceParts } from './topics.ts';
import type { Handler, Source, Tarry, WorkOptions } from './types.ts';
import type { After } from './waiting.ts';

const LEASE_MS = { min: 100, usual: 30_000, max: 12 * 3_600_000 };
/** For a queue with no retry delays, where a plain nack would bring the message straight back. */
const RETRY_MS = { first: 1000, last: 300_000 };

export interface WorkerSetup {
  readonly tarry: Tarry;
  readonly source: Source;
  readonly handler: Handler;
  readonly options: WorkOptions;
  readonly leaseTimer: After;
}

/** Keeps each message leased while its handler runs, and then acks or nacks it. */
export class Consuming implements Duty<Lease> {
  readonly subject: string;
  readonly report: Report<ReceivedMessage>;
  readonly #setup: WorkerSetup;
  readonly #terms: LeaseTerms;

  constructor(setup: WorkerSetup) {
    const { tarry, source, handler, leaseTimer } = setup;
    const { concurrency, leaseMs = LEASE_MS.usual, signal, retryDelay, giveUp, onError, ...others } = setup.options;
    refuseUnknown(others, 'a worker');
    requireFunctions({ handler }, { retryDelay, giveUp, onError });
    wholeNumber('leaseMs', leaseMs, LEASE_MS.min, LEASE_MS.max);
    const { name, group } = sourceParts(source);
    this.subject = group === undefined ? `${name}` : `${name}@${group}`;
    this.report = reporter(this.subject, onError);
    this.#setup = setup;
    this.#terms = { tarry, source, leaseMs, leaseTimer, report: this.report };
  }

  async take(poll: Poll): Promise<Lease[]> {
    const { tarry, source, leaseMs } = this.#terms;
    const messages = await tarry.receive(source, { ...poll, lease: leaseMs });
    return messages.map((message) => new Lease(this.#terms, message));
  }

  run({ message, signal }: Lease): unknown {
    return this.#setup.handler({ ...message }, { signal });
  }

  async finish(lease: Lease, outcome: Outcome, gone: AbortSignal): Promise<void> {
    const { tarry, source } = this.#terms;
    const { message, signal } = lease;
    lease.end();
    // A handler that was told to give up has not failed, and the loss has been reported.
    if ('error' in outcome && signal.aborted) return;
    try {
      if ('error' in outcome) await this.#retry(message, outcome.error, gone);
      // Even after the signal: a lease that could not be renewed may have held.
      else await tarry.ack(source, message, { signal: gone });
    } catch (error) {
      const known = signal.aborted && hasCode(error, 'lease-lost');
      if (!known && !gone.aborted) this.report(error, message);
    }
  }

  async abandon(leases: readonly Lease[], gone: AbortSignal): Promise<void> {
    const { tarry, source } = this.#terms;
    const messages = leases.filter(({ signal }) => !signal.aborted).map(({ message }) => message);
    for (const lease of leases) lease.lose(new TarryError('closed', 'the worker stopped before the handler finished'));
    // With a delay, because a plain nack would dead-letter a message that has had all its retries.
    await tarry.nack(source, messages, { delay: 0, signal: gone }).catch((error) => {
      if (!gone.aborted) this.report(error);
    });
  }

  async #retry(message: ReceivedMessage, error: unknown, signal: AbortSignal): Promise<void> {
    const { tarry, source, options } = this.#setup;
    const { giveUp, retryDelay } = options;
    const nack = (how: { delay?: Duration | undefined; deadLetter?: boolean }): Promise<unknown> =>
      tarry.nack(source, message, { ...how, signal });
    this.report(error, message);
    try {
      // Strictly true: the promise of an async function would count too, and drop the message.
      if (giveUp?.(message, error) === true) return void (await nack({ deadLetter: true }));
      const delay = retryDelay?.(message, error);
      if (delay !== undefined) return void (await nack({ delay }));
    } catch (fault) {
      // A fault in an option, such as a delay that is no duration, leaves the usual retry.
      if (fault instanceof TarryError && fault.code !== 'invalid-time' && fault.code !== 'invalid-argument')
        throw fault;
      this.report(fault, message);
    }
    // The queue is looked at each time, as it may have been declared anew.
    const hasDelays = typeof source !== 'string' || (await tarry.queues.get(source, { signal })).delaysRetries;
    await nack({ delay: hasDelays ? undefined : Math.min(RETRY_MS.first * 2 ** (message.attempt - 1), RETRY_MS.last) });
  }
}
