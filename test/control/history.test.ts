import { expect, test, vi } from 'vitest';
import { historyMemosOf } from '../../src/core/history/records.ts';
import { DAY, HOUR, SECOND, START } from '../support/broker.ts';
import { deadTo, headersOf, range, startClient } from '../support/client.ts';
import { listAll, timed } from './setup.ts';
import { userSession } from './watching.ts';

async function startTraced(settings) {
  const client = await startClient(settings);
  await client.broker.session().admin.setTracing({ on: true, retentionMs: HOUR });
  await client.queue('q');
  return client;
}

/** Asked of the other node, where there is one. */
async function trace(client, keyOrId, vhost = '/') {
  await client.settle();
  return client.broker.session(vhost, client.broker.peer).history.trace(keyOrId);
}

const outline = ({ messages }) =>
  messages.map(({ events }) => events.map(({ type, place }) => `${type} ${place.name}`));
const keyed = (key, delayMs, more) => ({ headers: { 'x-schedule-key': key, 'x-deliver-in': delayMs, ...more } });
const Q = { kind: 'queue', name: 'q' };

test('a key tells who scheduled, replaced, moved and cancelled each of its messages, after a restart too', async () => {
  const client = await startTraced();
  const node = client.broker.server.broker;
  const as = (user) => node.openSession(node.internalLogin(user), '/').control;
  const [first] = await as('ann').schedule([timed('q', 'order:42', 10 * SECOND)]);
  await client.advance(SECOND);
  const [second] = await as('bob').schedule([timed('q', 'order:42', 10 * SECOND)]);
  await as('cy').reschedule({ key: 'order:42' }, { delayMs: 20 * SECOND });
  await client.publish('tarry.cancel', 'order:42', '');
  await client.restart();

  const later = { at: START + SECOND, place: Q };
  const message = (id, events) => ({ id, key: 'order:42', events, truncated: false });
  const whole = await trace(client, 'order:42');
  expect(whole).toEqual({
    retentionMs: HOUR,
    messages: [
      message(first.id, [
        { type: 'scheduled', at: START, place: Q, by: 'ann', dueAt: START + 10 * SECOND },
        { type: 'replaced', ...later, by: 'bob', replacedBy: second.id },
      ]),
      message(second.id, [
        { type: 'scheduled', ...later, by: 'bob', dueAt: START + 11 * SECOND },
        { type: 'rescheduled', ...later, by: 'cy', dueAt: START + 21 * SECOND },
        { type: 'cancelled', ...later, by: 'guest' },
      ]),
    ],
  });
  expect((await trace(client, second.id)).messages).toEqual([whole.messages[1]]);
});

test('a trace follows a late release through retries and a dead letter, and trace-context headers stay as they were', async () => {
  const client = await startTraced();
  await client.queue('work', { 'x-retry-delays': '1s', ...deadTo('later') });
  const context = {
    traceparent: '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01',
    tracestate: 'a=1, b=two',
    baggage: 'user=%E7%8E%8B;ttl=3',
    'grpc-trace-bin': Buffer.of(0, 255, 1),
  };
  await client.send('work', 'm', keyed('k', SECOND, context));
  await client.restart({ downMs: 4 * SECOND });
  const deliveries = [await client.get('work')];
  client.channel.nack(deliveries[0], false, true);
  deliveries.push(await client.reject('work'));
  await client.advance(SECOND);
  deliveries.push(await client.reject('work'));
  await client.settle();

  const { control } = client.broker.session();
  const [parked] = await listAll(control, { state: 'parked' });
  await client.queue('later');
  await control.reschedule({ id: parked.id }, { delayMs: 0 });
  deliveries.push(await client.get('later'));
  client.channel.ack(deliveries[3]);

  const byKey = await trace(client, 'k');
  const told = ({ type, place, lateMs, attempt, reason }) =>
    `${type} ${place.name} ${lateMs ?? attempt ?? reason ?? ''}`;
  expect(byKey.messages.map(({ events }) => events.map((event) => told(event).trim()))).toEqual([
    [
      ...['scheduled work', 'released work 3000', 'delivered work 1', 'requeued work', 'delivered work 2'],
      ...['retried work', 'released work 0', 'delivered work 3', 'dead-lettered work rejected'],
      ...['parked later no-route', 'rescheduled later', 'released later 0', 'delivered later 1', 'acked later'],
    ],
  ]);
  expect(await trace(client, parked.id)).toEqual(byKey);
  for (const delivery of deliveries) expect(headersOf(delivery)).toMatchObject(context);
});

test('history outlasts a long delay, and is then deleted when its retention ends', async () => {
  const client = await startTraced();
  await client.queue('brief', { 'x-message-ttl': 0 });
  await client.send('brief', 'm', keyed('far', 40 * DAY));
  await client.send('q', 'm', keyed('cancelled', 40 * DAY));
  await client.publish('tarry.cancel', 'cancelled', '');
  await client.advance(HOUR);
  expect(outline(await trace(client, 'cancelled'))).toEqual([]);
  await client.advance(40 * DAY - HOUR);
  await client.advance(HOUR - 1);
  expect(outline(await trace(client, 'far'))).toEqual([['scheduled brief', 'released brief', 'dropped brief']]);
  await client.advance(1);
  const store = client.broker.server.broker.storeOf('/');
  expect(await store.pageMemos({ prefix: historyMemosOf('/'), after: undefined, limit: 10 })).toEqual([]);
});

test('a message keeps its first and latest events, and a key its latest messages', async () => {
  const client = await startTraced();
  const { control } = client.broker.session();
  const accepted = await control.schedule(range(25).map(() => timed('q', 'k', HOUR)));
  await Promise.all(range(70, 1).map((n) => control.reschedule({ key: 'k' }, { delayMs: HOUR + Number(n) })));
  const { messages } = await trace(client, 'k');
  expect(messages.map(({ id }) => id)).toEqual(accepted.slice(-20).map(({ id }) => id));
  const { events, truncated } = messages.at(-1);
  expect(events.map(({ dueAt }) => String(dueAt - START - HOUR))).toEqual([...range(8), ...range(56, 15)]);
  expect([truncated, messages[0].truncated]).toEqual([true, false]);
});

test('history is kept only for a vhost that asks, and shows only what the caller may read', async () => {
  const client = await startTraced({ vhosts: ['/', 'other'] });
  await client.broker.session('other').control.schedule([timed('q', 'k', HOUR)]);
  const { control } = client.broker.session();
  await control.schedule([timed('q', 'k', HOUR)]);
  const [secret] = await control.schedule([timed('secret', 'k', HOUR)]);
  expect(await trace(client, 'k', 'other')).toEqual({ retentionMs: undefined, messages: [] });
  expect((await trace(client, secret.id, 'other')).messages).toEqual([]);
  expect(outline(await trace(client, 'k'))).toEqual([['scheduled q', 'replaced q'], ['scheduled secret']]);

  const { history } = await userSession(client, 'reader', { read: '^q$', roles: ['monitoring'] });
  const seen = await history.trace('k');
  expect(outline(seen)).toEqual([['scheduled q', 'replaced q']]);
  expect(JSON.stringify(seen)).not.toMatch(new RegExp(`secret|${secret.id}`));
  expect((await history.trace(secret.id)).messages).toEqual([]);
  await expect(history.trace('k'.repeat(256))).rejects.toMatchObject({ code: 'limit-exceeded' });
});

test('history that was yet to be written does not outlive its vhost', async () => {
  const { broker } = await startClient();
  await broker.directory.putVhost('shop');
  const { admin, control } = broker.session('shop');
  await admin.setTracing({ on: true });
  const [{ engine }] = broker.server.broker.services;
  const operate = engine.operate.bind(engine);
  // The second operation writes the history of the first. It is held back, as a slow node's would be.
  const held = new Promise((resolve) => {
    vi.spyOn(engine, 'operate')
      .mockImplementationOnce(operate)
      .mockImplementationOnce(async (write) => resolve(write));
  });
  await control.schedule([timed('q', 'k', HOUR)]);
  const write = await held;
  await broker.directory.deleteVhost('shop');
  await operate(write);
  expect(await broker.server.broker.storeOf('/').pageMemos({ prefix: 'history:', limit: 9 })).toEqual([]);
});
