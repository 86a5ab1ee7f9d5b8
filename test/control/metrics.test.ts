import { expect, it } from 'vitest';
import { scrape } from '../metrics/scrape.ts';
import { MINUTE, SECOND, startBroker } from '../support/broker.ts';

async function schedule(broker, delaysMs) {
  const channel = await broker.channel();
  await channel.assertQueue('q');
  for (const ms of delaysMs) channel.sendToQueue('q', Buffer.from('x'), { headers: { 'x-deliver-in': ms } });
  await channel.waitForConfirms();
  return channel;
}

it('counts messages on every node, and each event and its lateness on one', async () => {
  const broker = await startBroker({ vhosts: ['/', 'shop'] });
  const channel = await schedule(broker, [SECOND, 2980, 3 * SECOND, MINUTE]);
  await broker.advance(3 * SECOND);
  await channel.get('q');
  await broker.idle();

  const nodes = await Promise.all([broker.server, broker.peer].filter(Boolean).map((node) => scrape(broker, node)));
  for (const node of nodes) {
    expect(node).toMatchObject({
      tarry_store_up: 1,
      tarry_disk_alarm: 0,
      'tarry_messages{vhost="/",state="scheduled"}': 1,
      'tarry_messages{vhost="/",state="ready"}': 2,
      'tarry_messages{vhost="/",state="leased"}': 1,
      'tarry_messages{vhost="shop",state="scheduled"}': 0,
      'tarry_oldest_overdue_seconds{vhost="/",release="free"}': 0,
      'tarry_queues{vhost="/"}': 1,
    });
  }
  const totals = {
    tarry_connections: 1,
    'tarry_message_events_total{event="scheduled"}': 4,
    'tarry_message_events_total{event="released"}': 3,
    'tarry_message_events_total{event="delivered"}': 1,
    'tarry_message_events_total{event="parked"}': 0,
    'tarry_release_lateness_seconds_bucket{le="0.01"}': 1,
    'tarry_release_lateness_seconds_bucket{le="0.025"}': 2,
    'tarry_release_lateness_seconds_bucket{le="+Inf"}': 3,
    tarry_release_lateness_seconds_sum: expect.closeTo(2.02),
  };
  const total = (series) => nodes.reduce((sum, node) => sum + node[series], 0);
  expect(Object.fromEntries(Object.keys(totals).map((series) => [series, total(series)]))).toEqual(totals);
  expect(total('tarry_sync_duration_seconds_count')).toBeGreaterThanOrEqual(3);
});

it('releases nothing after a start with pauseRelease, and shows how long that has held messages', async () => {
  const broker = await startBroker();
  await schedule(broker, [SECOND]);
  broker.config.pauseRelease = true;
  await broker.restart({ downMs: MINUTE });
  expect(await scrape(broker)).toMatchObject({
    'tarry_messages{vhost="/",state="scheduled"}': 1,
    'tarry_oldest_overdue_seconds{vhost="/",release="paused"}': 59,
    'tarry_oldest_overdue_seconds{vhost="/",release="free"}': 0,
  });
});
