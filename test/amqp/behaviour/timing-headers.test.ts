import { expect, test } from 'vitest';
import { DAY, MINUTE, SECOND, START } from '../../support/broker.ts';
import { bodyOf, headersOf, range, startClient, typed } from '../../support/client.ts';

async function withQueue(settings) {
  const client = await startClient(settings);
  await client.queue('jobs');
  return client;
}

test('every way to say "in 30 minutes" is kept to the millisecond, and replaced by x-due-at', async () => {
  const client = await withQueue();
  const dueAt = START + 30 * MINUTE;
  const forms = [
    ...[30 * MINUTE, '1800000', '30m', '0.5h', '30 min', '30分钟', 'PT30M', Buffer.from('30m')].map((value) => ({
      'x-deliver-in': value,
    })),
    ...[dueAt, `${dueAt}`, typed('timestamp', dueAt / 1000), '2030-01-01T08:30:00+08:00'].map((value) => ({
      'x-deliver-at': value,
    })),
    { 'x-opt-delivery-delay': 30 * MINUTE },
    { 'x-opt-delivery-time': dueAt },
    { 'x-delay-level': 16 },
    { 'x-delay-level': '16' },
  ];
  for (const form of forms) await client.send('jobs', '', { headers: { ...form, order: 42 } });
  await client.advance(30 * MINUTE - 1);
  expect(await client.drain('jobs')).toEqual([]);
  await client.advance(1);
  expect(await client.drain('jobs', headersOf)).toEqual(forms.map(() => ({ order: 42, 'x-due-at': dueAt })));
});

test.each([
  [
    'the 18 default levels',
    {},
    [1, 5, 10, 30, 60, 120, 180, 240, 300, 360, 420, 480, 540, 600, 1200, 1800, 3600, 7200],
  ],
  ['configured levels', { delayLevelsMs: [2000, 90_000] }, [2, 90]],
])('%s each have their delay, and there are no others', async (_, settings, seconds) => {
  const client = await withQueue(settings);
  const levels = range(seconds.length, 1);
  for (const level of levels) await client.send('jobs', level, { headers: { 'x-delay-level': Number(level) } });
  for (const [index, level] of levels.entries()) {
    await client.advance(START + seconds[index] * SECOND - 1 - client.broker.clock.now());
    expect(await client.drain('jobs')).toEqual([]);
    await client.advance(1);
    expect(await client.drain('jobs')).toEqual([level]);
  }
  for (const level of [0, seconds.length + 1, 1.5]) {
    const refusal = await client.publishRefusal('', 'jobs', { headers: { 'x-delay-level': level } });
    expect(refusal).toMatch(new RegExp(`^406 x-delay-level: .* 1 to ${seconds.length}$`));
  }
});

test('a timing header works on every type of exchange', async () => {
  const client = await withQueue();
  await client.delayedExchange('later');
  const exchanges = ['amq.direct', 'amq.fanout', 'amq.topic', 'amq.headers', 'later'];
  for (const exchange of exchanges) {
    await client.publish(exchange, 'job', exchange, { headers: { 'x-deliver-in': 10 } });
    await client.bind('jobs', exchange, 'job');
  }
  await client.advance(9);
  expect(await client.drain('jobs')).toEqual([]);
  await client.advance(1);
  expect((await client.drain('jobs', ({ fields }) => fields.exchange)).sort()).toEqual(exchanges.sort());
});

test('no delay, or an instant in the past, means now', async () => {
  const client = await withQueue();
  await client.send('jobs', 'zero', { headers: { 'x-deliver-in': 0 } });
  await client.send('jobs', 'past', { headers: { 'x-deliver-at': START - DAY } });
  expect(await client.drain('jobs')).toEqual(['zero', 'past']);
});

test('a message that is published again as it came is not delayed again, unless it asks anew', async () => {
  const client = await withQueue();
  await client.delayedExchange('later');
  await client.bind('jobs', 'later');
  for (const name of ['x-delay', 'x-deliver-in']) await client.publish('later', '', name, { headers: { [name]: 10 } });
  await client.advance(10);
  const received = await client.drain('jobs', headersOf);
  for (const headers of received) await client.publish('later', '', 'again', { headers });
  expect(await client.drain('jobs', headersOf)).toEqual(received);

  for (const headers of received)
    await client.publish('later', '', 'anew', { headers: { ...headers, 'x-deliver-in': 5 } });
  await client.advance(4);
  expect(await client.drain('jobs')).toEqual([]);
  await client.advance(1);
  expect(await client.drain('jobs', (message) => headersOf(message)['x-due-at'])).toEqual([START + 15, START + 15]);
});

test('a refusal names the header and the cause', async () => {
  const client = await withQueue();
  for (const [headers, expected] of [
    [{ 'x-deliver-in': '1s', 'x-delay-level': 1 }, /both x-deliver-in and x-delay-level/],
    [{ 'x-deliver-at': START, 'x-opt-delivery-time': START }, /both x-deliver-at and x-opt-delivery-time/],
    [{ 'x-deliver-in': '1s', 'x-delay': 1 }, /both x-deliver-in and x-delay/],
    [{ 'x-deliver-in': 'soon' }, /x-deliver-in: .*soon/],
    [{ 'x-deliver-in': '3M' }, /x-deliver-in: .*month/],
    [{ 'x-deliver-in': -1 }, /x-deliver-in: .*negative/],
    [{ 'x-deliver-in': true }, /x-deliver-in: .*boolean/],
    [{ 'x-deliver-in': '3700d' }, /x-deliver-in: .*10 years/],
    [{ 'x-deliver-at': '2041-01-01T00:00:00Z' }, /x-deliver-at: .*10 years/],
    [{ 'x-deliver-at': '2030-03-07 16:21:00' }, /x-deliver-at: .*zone/],
    [{ 'x-deliver-at': START / 1000 }, /x-deliver-at: .*seconds/],
    [{ 'x-opt-delivery-time': START * 1000 }, /x-opt-delivery-time: .*microseconds/],
  ]) {
    expect(await client.publishRefusal('', 'jobs', { headers })).toMatch(new RegExp(`^406 .*${expected.source}`));
  }
  expect(await client.counts()).toMatchObject({ scheduled: 0, ready: 0 });
});

test('ten calendar years ahead is allowed', async () => {
  const client = await withQueue();
  const instant = '2040-01-01T00:00:00Z';
  await client.send('jobs', 'decade', { headers: { 'x-deliver-at': instant } });
  await client.advance(Date.parse(instant) - START - 1);
  expect(await client.drain('jobs')).toEqual([]);
  await client.advance(1);
  expect(await client.drain('jobs')).toEqual(['decade']);
});

test('mandatory asks for a route now, and without it the queue may come later', async () => {
  const client = await withQueue();
  const headers = { 'x-deliver-in': 10 };
  await client.send('jobs', 'routable', { headers, mandatory: true });
  await client.send('future', 'returned', { headers, mandatory: true });
  await client.send('future', 'hopeful', { headers });
  expect(client.returned.map((message) => [bodyOf(message), headersOf(message)])).toEqual([['returned', headers]]);
  await client.queue('future');
  await client.advance(10);
  expect([await client.drain('jobs'), await client.drain('future')]).toEqual([['routable'], ['hopeful']]);
});

test('a lane is released by due time, and then in publish order', async () => {
  const client = await withQueue();
  const bodies = range(3000);
  const delayOf = (body) => 30 - (body % 3) * 10;
  await Promise.all(
    bodies.map((body) => client.publish('', 'jobs', body, { headers: { 'x-deliver-in': delayOf(body) } })),
  );
  const worker = await client.consume('jobs', { noAck: true });
  await client.advance(30);
  expect(await worker.news()).toEqual(bodies.toSorted((a, b) => delayOf(a) - delayOf(b)));
});

test('a burst in one lane does not hold up another', async () => {
  const client = await withQueue();
  await client.bind('jobs', 'amq.direct');
  await client.send('jobs', range(10_000), { headers: { 'x-deliver-in': 10 } });
  await client.publish('amq.direct', '', 'lone', { headers: { 'x-deliver-in': 11 } });
  const worker = await client.consume('jobs', { noAck: true });
  await client.advance(11);
  const order = await worker.news();
  expect(order).toHaveLength(10_001);
  expect(order.indexOf('lone')).toBeLessThan(2000);
});
