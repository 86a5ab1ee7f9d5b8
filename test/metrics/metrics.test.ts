import { expect, it, vi } from 'vitest';
import { Health } from '../../src/core/bridging/status.ts';
import { VHOST_LABELS_MAX } from '../../src/metrics/backlog.ts';
import { startBroker } from '../support/broker.ts';
import { scrape } from './scrape.ts';

it('sums the vhosts that are past the bound on labels', async () => {
  const vhosts = Array.from({ length: VHOST_LABELS_MAX + 20 }, (_, at) => `v${1000 + at}`);
  const broker = await startBroker({ vhosts: ['/', ...vhosts] });
  for (const vhost of vhosts.slice(-2))
    await (await broker.channel(await broker.connect(`/${vhost}`))).assertQueue('q');
  const samples = await scrape(broker);
  expect(Object.keys(samples).filter((series) => series.startsWith('tarry_queues'))).toHaveLength(VHOST_LABELS_MAX + 1);
  expect(samples['tarry_queues{vhost=""}']).toBe(2);
});

it('combines the bridges that are past the bound on labels', async () => {
  const broker = await startBroker();
  for (let at = 1; at <= VHOST_LABELS_MAX + 2; at++) {
    const identity = { role: 'sink', kind: 'k', name: 'n', vhost: `v${1000 + at}`, address: '' };
    const health = new Health(identity, broker.clock, broker.log);
    health.lag = () => ({ messages: 5, ms: at * 1000 });
    broker.server.broker.health.add(health);
  }
  const samples = await scrape(broker);
  const others = 'role="sink",kind="k",name="n",vhost=""';
  expect(Object.keys(samples).filter((series) => series.includes('lag_seconds'))).toHaveLength(VHOST_LABELS_MAX + 1);
  expect(samples).toMatchObject({
    [`tarry_bridge_state{${others},state="starting"}`]: 1,
    [`tarry_bridge_lag_messages{${others}}`]: 10,
    [`tarry_bridge_lag_seconds{${others}}`]: VHOST_LABELS_MAX + 2,
  });
});

it('shows the disk alarm', async () => {
  const broker = await startBroker({ diskFreeBytesMin: 2 ** 52 });
  const samples = await scrape(broker);
  expect(samples).toMatchObject({ tarry_disk_alarm: 1, tarry_store_up: 1, tarry_disk_free_min_bytes: 2 ** 52 });
  expect(samples.tarry_disk_free_bytes).toBeGreaterThan(0);
  expect(broker.log.takeErrors()).toMatchObject([{ msg: expect.stringContaining('disk') }]);
});

it('answers without the counts of a store that fails or hangs, and asks it only once', async () => {
  const broker = await startBroker();
  const counts = vi.spyOn(broker.server.broker.storeOf('/'), 'counts').mockRejectedValueOnce(new Error('away'));
  expect((await scrape(broker)).tarry_store_up).toBe(0);
  expect((await scrape(broker)).tarry_store_up).toBe(1);

  counts.mockClear().mockReturnValue(new Promise(() => {}));
  for (const samples of [await scrape(broker), await scrape(broker)]) {
    expect(samples.tarry_store_up).toBe(0);
    expect(samples).not.toHaveProperty(['tarry_queues{vhost="/"}']);
  }
  expect(counts).toHaveBeenCalledOnce();
  counts.mockRestore();
  expect((await scrape(broker)).tarry_event_loop_delay_seconds_count).toBeGreaterThan(0);
});
