import type { Duration, Headers, ReceivedMessage } from '../api/types.ts';
import { hasCode, invalid, refuseUnknown, TarryError, wholeNumber } from './errors.ts';
import { Lease, type LeaseTerms } from './lease.ts';
import type { Handler, StopOptions, Tarry, WorkOptions } from './types.ts';
import { pathName } from './values.ts';
import { type After, after, backOffMs, type Cancel, onAbort, sleep, within } from './waiting.ts';

/** Under the idle limit of common proxies. */
const POLL_MS = 20_000;
const LEASE_MS = { min: 100, usual: 30_000, max: 12 * 3_600_000 };
/** For a queue with no retry delays, where a plain nack would bring the message straight back. */
const RETRY_MS = { first: 1000, last: 300_000 };
/** How long a stop that is past its deadline waits for the broker. Leases run out in any case. */
const HAND_BACK_MS = 2000;

export interface WorkerSetup {
  readonly tarry: Tarry;
  readonly queue: string;
  readonly handler: Handler;
  readonly options: WorkOptions;
  readonly leaseTimer: After;
}

export function deadlineOf({ deadlineMs = 30_000, ...others }: StopOptions): number {
  refuseUnknown(others, 'a stop');
  return wholeNumber('deadlineMs', deadlineMs, 0);
}

/** One loop asks for as many messages as there are free places. Each holds its place until it is settled. */
export class QueueWorker {
  readonly queue: string;
  readonly stopped: Promise<{ unfinished: number }>;
  readonly #setup: WorkerSetup;
  readonly #terms: LeaseTerms;
  readonly #concurrency: number;
  readonly #tasks = new Map<Lease, Promise<void>>();
  /** The leases of the handlers that are running. */
  readonly #handling = new Set<Lease>();
  readonly #stopping = new AbortController();
  readonly #overdue = new AbortController();
  /** Ends whatever calls are left when the worker has stopped. */
  readonly #gone = new AbortController();
  readonly #cleanUps: Cancel[] = [];
  #wake = (): void => {};

  constructor(setup: WorkerSetup) {
    const { tarry, queue, handler, leaseTimer } = setup;
    const { concurrency = 1, leaseMs = LEASE_MS.usual, signal, retryDelay, giveUp, onError, ...others } = setup.options;
    refuseUnknown(others, 'a worker');
    if (typeof handler !== 'function') throw invalid('handler', 'must be a function');
    for (const [field, value] of Object.entries({ retryDelay, giveUp, onError })) {
      if (value !== undefined && typeof value !== 'function') throw invalid(field, 'must be a function');
    }
    wholeNumber('leaseMs', leaseMs, LEASE_MS.min, LEASE_MS.max);
    this.queue = pathName('queue', queue);
    this.#setup = setup;
    this.#concurrency = wholeNumber('concurrency', concurrency, 1, 1000);
    this.#terms = { tarry, queue, leaseMs, leaseTimer, report: (error, message) => this.#report(error, message) };
    this.stopped = this.#run();
    this.#cleanUps.push(onAbort(signal, () => void this.stop()));
  }

  get handlersRunning(): number {
    return this.#handling.size;
  }

  /** Of several deadlines, the earliest holds. */
  async stop(options: StopOptions = {}): Promise<{ unfinished: number }> {
    const deadlineMs = deadlineOf(options);
    if (!this.#gone.signal.aborted) this.#cleanUps.push(after(deadlineMs, () => this.#overdue.abort()));
    this.#stopping.abort();
    this.#wake();
    return this.stopped;
  }

  async #run(): Promise<{ unfinished: number }> {
    await this.#poll();
    const overdue = new Promise<void>((resolve) => onAbort(this.#overdue.signal, resolve));
    await Promise.race([Promise.all(this.#tasks.values()), overdue]);
    const unfinished = [...this.#handling];
    // What is left are acks and nacks on their way.
    for (const lease of unfinished) this.#tasks.delete(lease);
    await within(HAND_BACK_MS, Promise.all([this.#handBack(unfinished), ...this.#tasks.values()]));
    this.#gone.abort();
    for (const cleanUp of this.#cleanUps) cleanUp();
    return { unfinished: unfinished.length };
  }

  async #poll(): Promise<void> {
    const { tarry, queue, leaseMs } = this.#terms;
    const { signal } = this.#stopping;
    for (let failures = 0; !signal.aborted; ) {
      const max = this.#concurrency - this.#tasks.size;
      if (max === 0) {
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
        continue;
      }
      try {
        for (const message of await tarry.receive(queue, { max, wait: POLL_MS, lease: leaseMs, signal })) {
          const lease = new Lease(this.#terms, message);
          const task = this.#handle(lease).then(() => {
            this.#tasks.delete(lease);
            this.#wake();
          });
          this.#tasks.set(lease, task);
        }
        failures = 0;
      } catch (error) {
        if (signal.aborted) return;
        this.#report(error);
        await sleep(backOffMs(++failures), signal).catch(() => {});
      }
    }
  }

  async #handle(lease: Lease): Promise<void> {
    const { message, signal } = lease;
    let failure: { error: unknown } | undefined;
    this.#handling.add(lease);
    try {
      await this.#setup.handler({ ...message }, { signal });
    } catch (error) {
      failure = { error };
    }
    // It is missing if a stop has handed the message back.
    if (!this.#handling.delete(lease)) return;
    lease.end();
    // A handler that was told to give up has not failed, and the loss has been reported.
    if (failure && signal.aborted) return;
    try {
      if (failure) await this.#retry(message, failure.error);
      // Even after the signal: a lease that could not be renewed may have held.
      else await this.#terms.tarry.ack(this.queue, message, { signal: this.#gone.signal });
    } catch (error) {
      const known = signal.aborted && hasCode(error, 'lease-lost');
      if (!known && !this.#gone.signal.aborted) this.#report(error, message);
    }
  }

  async #retry(message: ReceivedMessage, error: unknown): Promise<void> {
    const { giveUp, retryDelay } = this.#setup.options;
    const nack = (how: { delay?: Duration | undefined; deadLetter?: boolean }): Promise<unknown> =>
      this.#terms.tarry.nack(this.queue, message, { ...how, signal: this.#gone.signal });
    this.#report(error, message);
    try {
      // Strictly true: the promise of an async function would count too, and drop the message.
      if (giveUp?.(message, error) === true) return void (await nack({ deadLetter: true }));
      const delay = retryDelay?.(message, error);
      if (delay !== undefined) return void (await nack({ delay }));
    } catch (fault) {
      // A fault in an option, such as a delay that is no duration, leaves the usual retry.
      if (fault instanceof TarryError && fault.code !== 'invalid-time' && fault.code !== 'invalid-argument')
        throw fault;
      this.#report(fault, message);
    }
    await nack({ delay: await this.#fallbackDelayMs(message) });
  }

  /** The queue is looked at each time, as it may have been declared anew. */
  async #fallbackDelayMs({ attempt }: ReceivedMessage): Promise<number | undefined> {
    const queue = await this.#terms.tarry.queues.get(this.queue, { signal: this.#gone.signal });
    if (delaysRetries(queue.arguments)) return undefined;
    return Math.min(RETRY_MS.first * 2 ** (attempt - 1), RETRY_MS.last);
  }

  async #handBack(leases: readonly Lease[]): Promise<void> {
    this.#handling.clear();
    const messages = leases.filter(({ signal }) => !signal.aborted).map(({ message }) => message);
    for (const lease of leases) lease.lose(new TarryError('closed', 'the worker stopped before the handler finished'));
    // With a delay, because a plain nack would dead-letter a message that has had all its retries.
    await this.#terms.tarry.nack(this.queue, messages, { delay: 0, signal: this.#gone.signal }).catch((error) => {
      if (!this.#gone.signal.aborted) this.#report(error);
    });
  }

  #report(error: unknown, message?: ReceivedMessage): void {
    const { onError } = this.#setup.options;
    const log = (what: unknown): void => logError(this.queue, what);
    // A callback that throws or rejects must not end the worker.
    if (onError) (async () => onError(error, message))().catch(log);
    else log(error);
  }
}

function delaysRetries(args: Headers): boolean {
  const type = args['x-delayed-retry-type'];
  return Boolean(args['x-retry-delays'] || ((type === 'all' || type === 'failed') && args['x-delayed-retry-min']));
}

/** Errors often quote a message's body, which must not reach a terminal raw. */
function logError(queue: string, error: unknown): void {
  const detail = error instanceof TarryError ? error.message : error instanceof Error ? error.stack : undefined;
  const text = `tarry: worker on '${queue}': ${detail ?? (typeof error === 'object' ? 'an object was thrown' : String(error))}`;
  const unprintable = /(?!\n {4}at )[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
  console.error(text.replace(unprintable, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`));
}
