import { EventEmitter, once } from 'node:events';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { watchSignals } from '../../src/cli/signals.ts';
import { STOP_MS_MAX, supervise } from '../../src/cli/supervise.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** `play` emits events in turn: signals, and `started`, `failed` and `closed` for the service. */
function run() {
  const events = new EventEmitter();
  const log = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const err = new Error('disk');
  const close = vi.fn(async () => void (await once(events, 'closed')));
  const starting = once(events, 'started').then(() => ({
    failed: new Promise<Error>((resolve) => events.on('failed', resolve)),
    close,
  }));
  const exit = supervise(starting, { log, signals: watchSignals(events) }).catch((thrown) => thrown);
  const play = async (...steps: (string | number)[]): Promise<unknown> => {
    for (const step of steps) {
      if (typeof step === 'string') events.emit(step, err);
      await vi.advanceTimersByTimeAsync(typeof step === 'number' ? step : 0);
    }
    return exit;
  };
  return { play, log, close, err };
}

it.each([
  ['SIGTERM', ['started', 'SIGTERM', 'closed']],
  ['SIGINT', ['started', STOP_MS_MAX * 2, 'SIGINT', 'closed']],
  ['a signal during start-up', ['SIGTERM', 'started', 'closed']],
  ['Ctrl-C that npm repeats', ['started', 'SIGINT', 5, 'SIGINT', 'closed']],
])('closes and exits 0 on %s', async (_what, steps) => {
  const { play, close, log } = run();
  expect(await play(...steps)).toBe(0);
  expect(close).toHaveBeenCalledOnce();
  expect(log.error).not.toHaveBeenCalled();
});

it.each([
  ['a second signal', ['started', 'SIGINT', 1000, 'SIGINT']],
  ['a different signal', ['started', 'SIGINT', 'SIGTERM']],
  ['a close that hangs', ['started', 'SIGTERM', STOP_MS_MAX]],
  ['a start that hangs', ['SIGTERM', STOP_MS_MAX]],
  ['a close that hangs after a failure', ['started', 'failed', STOP_MS_MAX]],
])('exits 1 by force on %s', async (_what, steps) => {
  const { play, log } = run();
  expect(await play(...steps)).toBe(1);
  expect(log.error).toHaveBeenLastCalledWith({ reason: expect.any(String) }, 'stopping by force');
});

it.each([
  ['the broker failed', ['started', 'failed', 'closed']],
  ['the broker failed', ['started', 'SIGTERM', 'failed', 'closed']],
  ['cannot stop cleanly', ['started', 'SIGTERM', 'error']],
])('logs "%s" and exits 1 after %j', async (message, steps) => {
  const { play, log, close, err } = run();
  expect(await play(...steps)).toBe(1);
  expect(close).toHaveBeenCalledOnce();
  expect(log.error.mock.calls).toEqual([[{ err }, message]]);
});

it('passes on a failure to start', async () => {
  const { play, err } = run();
  expect(await play('error')).toBe(err);
});
