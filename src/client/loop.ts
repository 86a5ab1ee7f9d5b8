/* What a worker does whatever it works on: poll, run the application's code, and stop by a deadline. */
import { invalid, refuseUnknown, TarryError, wholeNumber } from './errors.ts';
import type { StopOptions } from './types.ts';
import { after, backOffMs, type Cancel, onAbort, sleep, within } from './waiting.ts';

/** Under the idle limit of common proxies. */
const POLL_MS = 20_000;
/** How long a stop that is past its deadline waits for the broker. What is not settled comes again in any case. */
const HAND_BACK_MS = 2000;

export type Outcome = { readonly value: unknown } | { readonly error: unknown };

export interface Poll {
  readonly max: number;
  readonly wait: number;
  readonly signal: AbortSignal;
}

export interface Duty<Item> {
  /** What it works on, for error messages. */
  readonly subject: string;
  take(poll: Poll): Promise<Item[]>;
  /** The application's code. */
  run(item: Item): unknown;
  /** Tells the broker. Like `abandon` it never rejects, and its signal fires when the worker has stopped. */
  finish(item: Item, outcome: Outcome, gone: AbortSignal): Promise<void>;
  /** For those that are still running at the deadline. */
  abandon(items: readonly Item[], gone: AbortSignal): Promise<void>;
  report(error: unknown): void;
}

export interface LoopOptions {
  readonly concurrency?: number | undefined;
  readonly signal?: AbortSignal | undefined;
}

export type Running = Pick<Loop<unknown>, 'subject' | 'stopped' | 'handlersRunning' | 'stop'>;

export function deadlineOf({ deadlineMs = 30_000, ...others }: StopOptions): number {
  refuseUnknown(others, 'a stop');
  return wholeNumber('deadlineMs', deadlineMs, 0);
}

/** It asks for as many items as there are free places. Each holds its place until it is finished. */
export class Loop<Item> {
  readonly subject: string;
  readonly stopped: Promise<{ unfinished: number }>;
  readonly #duty: Duty<Item>;
  readonly #concurrency: number;
  readonly #tasks = new Map<Item, Promise<void>>();
  /** Those whose handlers are running. */
  readonly #handling = new Set<Item>();
  readonly #stopping = new AbortController();
  readonly #overdue = new AbortController();
  /** Ends whatever calls are left when the worker has stopped. */
  readonly #gone = new AbortController();
  readonly #cleanUps: Cancel[] = [];
  #wake = (): void => {};

  constructor(duty: Duty<Item>, { concurrency = 1, signal }: LoopOptions) {
    this.subject = duty.subject;
    this.#duty = duty;
    this.#concurrency = wholeNumber('concurrency', concurrency, 1, 1000);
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
    this.#handling.clear();
    // What is left are answers on their way.
    for (const item of unfinished) this.#tasks.delete(item);
    const abandoned = this.#duty.abandon(unfinished, this.#gone.signal);
    await within(HAND_BACK_MS, Promise.all([abandoned, ...this.#tasks.values()]));
    this.#gone.abort();
    for (const cleanUp of this.#cleanUps) cleanUp();
    return { unfinished: unfinished.length };
  }

  async #poll(): Promise<void> {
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
        for (const item of await this.#duty.take({ max, wait: POLL_MS, signal })) {
          const task = this.#handle(item).then(() => {
            this.#tasks.delete(item);
            this.#wake();
          });
          this.#tasks.set(item, task);
        }
        failures = 0;
      } catch (error) {
        if (signal.aborted) return;
        this.#duty.report(error);
        await sleep(backOffMs(++failures), signal).catch(() => {});
      }
    }
  }

  async #handle(item: Item): Promise<void> {
    let outcome: Outcome;
    this.#handling.add(item);
    try {
      outcome = { value: await this.#duty.run(item) };
    } catch (error) {
      outcome = { error };
    }
    // It is missing if a stop has abandoned it.
    if (this.#handling.delete(item)) await this.#duty.finish(item, outcome, this.#gone.signal);
  }
}

export function requireFunctions(required: object, optional: object): void {
  const given = Object.entries(optional).filter(([, value]) => value !== undefined);
  for (const [field, value] of [...Object.entries(required), ...given]) {
    if (typeof value !== 'function') throw invalid(field, 'must be a function');
  }
}

export type Report<Message> = (error: unknown, message?: Message) => void;

export function reporter<Message>(
  subject: string,
  onError: ((error: unknown, message: Message | undefined) => void) | undefined,
): Report<Message> {
  const log = (error: unknown): void => logError(subject, error);
  // A callback that throws or rejects must not end the worker.
  return onError ? (error, message) => void (async () => onError(error, message))().catch(log) : log;
}

/** Errors often quote a message's body, which must not reach a terminal raw. */
function logError(subject: string, error: unknown): void {
  const detail = error instanceof TarryError ? error.message : error instanceof Error ? error.stack : undefined;
  const text = `tarry: worker on '${subject}': ${detail ?? (typeof error === 'object' ? 'an object was thrown' : String(error))}`;
  const unprintable = /(?!\n {4}at )[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
  console.error(text.replace(unprintable, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`));
}
