import type { EventEmitter } from 'node:events';

/** Ctrl-C under `npm start` arrives twice: from the terminal, and again from npm. */
const ECHO_MS_MAX = 250;

/** Each resolves with the signal's name. */
export interface StopSignals {
  first: Promise<string>;
  second: Promise<string>;
}

export function watchSignals(emitter: EventEmitter): StopSignals {
  const next = (accept: (name: string) => boolean): Promise<string> =>
    new Promise((resolve) => {
      for (const name of ['SIGTERM', 'SIGINT']) {
        emitter.on(name, () => {
          if (accept(name)) resolve(name);
        });
      }
    });
  let earliest: { name: string; atMs: number } | undefined;
  const isNoEcho = (name: string): boolean => {
    earliest ??= { name, atMs: performance.now() };
    return name !== earliest.name || performance.now() - earliest.atMs > ECHO_MS_MAX;
  };
  return { first: next(() => true), second: next(isNoEcho) };
}
