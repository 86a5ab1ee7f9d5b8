import type { Log } from '../core/log.ts';
import { limitHeapGrowth } from './heap.ts';
import type { StopSignals } from './signals.ts';

export const STOP_MS_MAX = 10_000;

export interface Service {
  failed: Promise<Error>;
  close(): Promise<void>;
}

/**
 * Runs a service until a signal or its failure, and resolves with the exit code. Rejects if it fails to start.
 * After a signal during start-up, the start finishes first, so that what it opened is closed properly.
 */
export async function supervise(
  starting: Promise<Service>,
  options: { log: Log; signals: StopSignals },
): Promise<number> {
  const { log, signals } = options;
  limitHeapGrowth();
  const cause = await Promise.race([starting.then((service) => service.failed), signals.first]);
  let exitCode = 0;
  if (typeof cause === 'string') log.info({ signal: cause }, 'stopping');

  const stop = async (): Promise<number> => {
    const service = await starting;
    const fail = (err: unknown, message: string): void => {
      log.error({ err }, message);
      exitCode = 1;
    };
    // Covers a failure that caused the stop, and one in the last commits.
    void service.failed.then((err) => fail(err, 'the broker failed'));
    await service.close().catch((err: unknown) => fail(err, 'cannot stop cleanly'));
    if (exitCode === 0) log.info({}, 'stopped');
    return exitCode;
  };

  let timer: NodeJS.Timeout | undefined;
  const outcome = await Promise.race([
    stop(),
    signals.second.then((signal) => `a second signal, ${signal}`),
    new Promise<string>((resolve) => {
      timer = setTimeout(resolve, STOP_MS_MAX, `not stopped after ${STOP_MS_MAX / 1000} s`);
    }),
  ]).finally(() => clearTimeout(timer));
  if (typeof outcome === 'number') return outcome;
  log.error({ reason: outcome }, 'stopping by force');
  return 1;
}
