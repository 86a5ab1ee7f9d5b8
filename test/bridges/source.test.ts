import { once } from 'node:events';
import { expect, it, onTestFinished } from 'vitest';
import { readItem, targetIn } from '../../src/bridges/headers.ts';
import { Source } from '../../src/bridges/source.ts';
import { deferred } from '../../src/core/deferred.ts';
import { contentFor, listAll, start as startClient, timed } from '../control/setup.ts';
import { MINUTE } from '../support/broker.ts';
import { partsOf, retrying, statusesOf } from './support.ts';

const item = (id, headers, more) =>
  readItem({ id, ...contentFor('', id, headers), ...more }, 'q', (table) => targetIn(table, 'queue'));

function run(broker, read) {
  const plan = { address: 'test://far', run: read };
  const source = new Source({ kind: 'test', name: 'in', vhost: '/', to: 'q', plan }, partsOf(broker));
  onTestFinished(() => source.stop());
}

async function start() {
  const { broker, control } = await startClient();
  const channel = await broker.channel();
  for (const queue of ['q', 'other']) await channel.assertQueue(queue);
  const running = deferred();
  run(broker, (context) => {
    running.resolve(context);
    return once(context.signal, 'abort');
  });
  const received = async (queue) =>
    (await control.receive(queue, { max: 9, leaseMs: MINUTE })).map(({ message }) => String(message.body));
  return { broker, control, received, ...(await running.promise) };
}

it('schedules, replaces and cancels for its own queue alone', async () => {
  const { broker, control, take, received } = await start();
  await control.schedule([timed('other', 'theirs', MINUTE)]);
  const copied = item('cc', { 'x-deliver-in': '1m' });
  const cc = { type: 'array', value: [{ type: 'text', value: 'other' }] };
  const { refused } = await take({
    items: [
      item('old', { 'x-delay': '60000', 'x-schedule-key': 'k' }),
      item('new', { 'x-delay': '60000', 'x-schedule-key': 'k' }),
      item('gone', { 'x-deliver-in': '1m', 'x-schedule-key': 'gone' }),
      item('cancel', { 'x-schedule-cancel': 'gone' }),
      item('reach', { 'x-schedule-cancel': 'theirs' }),
      item('steal', { 'x-deliver-in': '1m', 'x-schedule-key': 'theirs' }),
      { ...copied, forward: { ...copied.forward, properties: copied.forward.properties.withHeaders([['CC', cc]]) } },
    ],
  });
  expect(refused).toEqual([['steal', expect.stringMatching(/no write access/)]]);
  expect((await statusesOf(broker.server))[0].counts).toMatchObject({ messages: 4, parked: 1 });
  await broker.advance(MINUTE - 1);
  expect(await received('q')).toEqual([]);
  await broker.advance(1);
  expect([await received('q'), await received('other')]).toEqual([['new', 'cc'], ['theirs']]);
});

it('parks what it cannot use, with its origin and the reason, so that it can be sent on', async () => {
  const { broker, control, take, received } = await start();
  const { properties } = contentFor('', '', { 'x-deliver-in': '1m', CC: 'no list', 'x-message-group': '' });
  await take({
    items: [
      item('untimed', {}),
      item('soon', { 'x-deliver-in': 'soon' }),
      item('target', { 'x-deliver-in': '1m', 'x-target-queue': 'q'.repeat(256) }),
      item('broken', {}, { properties: properties.with({ expiration: 'never' }) }),
    ],
  });
  const parked = await listAll(control, { reason: 'unusable' });
  expect(parked.map(({ origin, detail }) => `${origin}: ${detail}`)).toEqual(
    [/^untimed: it has no time/, /^soon: x-deliver-in/, /^target: x-target-queue/, /^broken: expiration/].map((words) =>
      expect.stringMatching(words),
    ),
  );
  expect(parked[3].content.properties.headers.get('x-unusable-expiration').value).toBe('never');
  expect((await statusesOf(broker.server))[0].counts).toMatchObject({ messages: 0, parked: 4 });
  for (const { id } of parked) await control.reschedule({ id }, { delayMs: 0 });
  await broker.idle();
  expect(await received('q')).toEqual(['untimed', 'soon', 'target', 'broken']);
});

it('parks a message whose headers no AMQP frame could carry', async () => {
  const { take } = await start();
  const items = [127, 128].map((kib) => item(`${kib}`, { 'x-deliver-in': '1m', large: 'x'.repeat(kib * 1024) }));
  expect((await take({ items })).refused).toEqual([['128', expect.stringMatching(/the limit is 131072/)]]);
});

it('takes a position once, and passes over a suspect that it has seen', async () => {
  const { broker, take, position } = await start();
  const batch = { stream: 'p0', position: 5, items: [item('a', { 'x-deliver-in': '1m' }), item('bad', {})] };
  expect(await take(batch)).toEqual(await take(batch));
  expect(await take({ ...batch, position: 4 })).toEqual({ overtakenAt: 5 });
  expect([await position('p0'), await position('p1')]).toEqual([5, undefined]);
  expect(await broker.counts()).toMatchObject({ scheduled: 1, parked: 1 });

  const marked = (name, suspect) => item(name, { 'x-deliver-in': '1m' }, { once: { name, suspect } });
  await take({ items: [marked('b', false), marked('b', false)] });
  await take({ items: [marked('b', true), marked('c', true)] });
  expect(await broker.counts()).toMatchObject({ scheduled: 4 });
});

it('takes a batch only if it goes on from the stored position, so that overlapping ones double nothing', async () => {
  const { broker, take, position } = await start();
  const offer = (after, end) => {
    const items = Array.from({ length: Math.max(0, end - after) }, () => item('a', { 'x-deliver-in': '1m' }));
    return take({ after, position: end, items });
  };
  const [taken, overtaken] = [{ refused: [] }, { overtakenAt: 3 }];
  const outcomes = await Promise.all([offer(0, 3), offer(0, 5), offer(0, 3), offer(4, 5), offer(3, 5)]);
  expect(outcomes).toEqual([taken, overtaken, overtaken, overtaken, taken]);
  expect([await offer(5, 2), await position()]).toEqual([taken, 2]);
  expect(await broker.counts()).toMatchObject({ scheduled: 5 });
});

it("leaves a batch outside at the vhost's limit", async () => {
  const { broker, take } = await start();
  await broker.session().admin.setLimits({ pending: 2 });
  const items = [item('a', { 'x-deliver-in': '1m' }), item('bad', {})];
  await take({ items });
  await expect(take({ items })).rejects.toThrow(/limit of 2 pending/);
  expect(await broker.counts()).toMatchObject({ scheduled: 1, parked: 1 });
});

it('is run again after a failure', async () => {
  const { broker } = await startClient();
  let runs = 0;
  run(broker, async ({ health, signal }) => {
    if (++runs < 3) throw new Error('connection refused');
    health.set('running');
    await once(signal, 'abort');
  });
  const recovered = { state: 'running', counts: { errors: 2 }, lastError: { message: 'connection refused' } };
  await retrying(broker, async () => expect(await statusesOf(broker.server)).toMatchObject([recovered]));
});
