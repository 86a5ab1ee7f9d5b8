export type Cancel = () => void;
export type After = (delayMs: number, callback: () => void) => Cancel;

export const after: After = (delayMs, callback) => {
  const timeout = setTimeout(callback, delayMs);
  return () => clearTimeout(timeout);
};

const callbacksOf = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * One listener serves all the calls that share a signal, because Node warns of a leak at the eleventh.
 * `AbortSignal.any` is no help: in Node 20 it does leak, on a signal that lives long.
 */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): Cancel {
  if (signal?.aborted) callback();
  if (!signal || signal.aborted) return () => {};
  const callbacks = callbacksOf.get(signal) ?? new Set();
  if (!callbacksOf.has(signal)) {
    callbacksOf.set(signal, callbacks);
    signal.addEventListener('abort', () => {
      for (const each of callbacks) each();
    });
  }
  callbacks.add(callback);
  return () => callbacks.delete(callback);
}

export function follow(controller: AbortController, signal: AbortSignal | undefined): Cancel {
  return onAbort(signal, () => controller.abort(signal?.reason));
}

/** Settles as `promise` does, unless the signal fires first. */
export function abortable<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const forget = onAbort(signal, () => reject(signal?.reason));
    promise.then(resolve, reject).finally(forget);
  });
}

export function sleep(delayMs: number, signal: AbortSignal | undefined): Promise<void> {
  let cancel: Cancel;
  const slept = new Promise<void>((resolve, reject) => {
    const stopTimer = after(delayMs, resolve);
    const forget = onAbort(signal, () => reject(signal?.reason));
    cancel = () => {
      stopTimer();
      forget();
    };
  });
  return slept.finally(() => cancel());
}

/** Waits for `promise` to settle, but no longer than `limitMs`. */
export function within(limitMs: number, promise: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const cancel = after(limitMs, resolve);
    const done = (): void => {
      cancel();
      resolve();
    };
    promise.then(done, done);
  });
}

/** 0.2 s, doubling up to 5 s. The jitter keeps clients from all coming back at once. */
export function backOffMs(failures: number): number {
  return Math.min(200 * 2 ** (failures - 1), 5000) * (0.5 + Math.random() / 2);
}
