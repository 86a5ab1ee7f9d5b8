import { afterEach, expect, test, vi } from 'vitest';
import { systemClock } from '../../src/core/clock.ts';

afterEach(() => vi.useRealTimers());

test('the system clock stays within the millisecond that Date reports', () => {
  for (let reading = 0; reading < 20_000; reading++) {
    const [before, now, after] = [Date.now(), systemClock.now(), Date.now()];
    if (now < before || now >= after + 1) expect.fail(`${now} is outside ${before} to ${after}`);
  }
});

test('an alarm follows the wall clock when that is stepped, either way', () => {
  vi.useFakeTimers();
  const ring = vi.fn();
  const start = Date.now();
  systemClock.at(start + 3_600_000, ring);
  vi.setSystemTime(start - 1000);
  vi.advanceTimersByTime(3_600_000);
  expect(ring).not.toHaveBeenCalled();

  systemClock.at(start + 86_400_000, ring);
  vi.setSystemTime(start + 86_400_000);
  vi.advanceTimersByTime(250);
  expect(ring).toHaveBeenCalledTimes(2);
});
