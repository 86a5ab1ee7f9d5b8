import { expect, onTestFinished, test, vi } from 'vitest';
import { startHeartbeat } from '../../src/store/postgres/heartbeat.ts';

// Of the promised 10 s, the rest is for the commit that takes over.
test.each([0, 700, 1499])(
  'a node whose last beat is %i ms after ours is found silent in 6 to 7.5 s',
  async (lastBeatAt) => {
    vi.useFakeTimers({ now: 0 });
    onTestFinished(() => vi.useRealTimers());
    const beatsOf = (until) => String(Math.floor((Math.min(Date.now(), until) - lastBeatAt) / 1500));
    const query = async () => [
      ['', Date.now(), '1', { living: beatsOf(Number.POSITIVE_INFINITY), dead: beatsOf(lastBeatAt) }],
    ];
    const found = [];
    const beaten = async ({ silent }) => void found.push(...silent.map((id) => [id, Date.now() - lastBeatAt]));
    onTestFinished(
      startHeartbeat({ connection: { query }, schema: 's', node: 'observer', beaten, failed: expect.unreachable }),
    );
    await vi.advanceTimersByTimeAsync(lastBeatAt + 7500);
    expect(new Set(found.map(([id]) => id))).toEqual(new Set(['dead']));
    expect(found[0][1]).toBeGreaterThanOrEqual(6000);
  },
);
