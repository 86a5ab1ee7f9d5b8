import { expect, it } from 'vitest';
import { MINUTE, SECOND } from '../../support/broker.ts';
import { startLink } from '../../support/link.ts';
import { rabbitVhost } from '../../support/rabbitmq.ts';
import {
  bodiesOf,
  bridged,
  drain,
  numbers,
  parkedIn,
  publishAll,
  retrying,
  settled,
  statusOf,
  until,
  untilState,
} from './kit.ts';

const later = (headers, options) => ({
  ...options,
  headers: { 'x-deliver-in': '1m', 'x-target-queue': 'q', ...headers },
});

/** From the queue `intake`, through the source `in` and the sink `out`, back to RabbitMQ. */
async function setUp({ cluster = false, intake, permissions } = {}) {
  const rabbit = await rabbitVhost();
  const far = await rabbit.channel();
  await far.assertQueue('q');
  if (intake) await far.assertQueue('intake', { arguments: intake });
  const link = await startLink(rabbit);
  const url = rabbit.urlOf({ ...(permissions && (await rabbit.addUser(permissions))), port: link.port });
  const sources = { in: { url, queue: 'intake', to: 'out' } };
  const broker = await bridged({ cluster, sinks: { out: { url: rabbit.url } }, sources });
  await untilState(broker, 'in', 'running');
  const send = (messages, common) => publishAll(far, '', 'intake', messages, common);
  const holds = (counts) => retrying(broker, 'in', async () => expect(await broker.counts()).toMatchObject(counts));
  const delivered = async (parked) => {
    await broker.advance(MINUTE);
    await settled(broker, 'out', parked);
    return drain(far, 'q');
  };
  return { rabbit, far, link, broker, send, holds, delivered };
}

it('makes its queue, schedules, replaces and cancels in order, and acks', async () => {
  const { far, broker, send, holds, delivered } = await setUp();
  await send([
    ['old', later({ 'x-schedule-key': 'a' })],
    ['cancelled', later({ 'x-schedule-key': 'b' })],
    ['new', later({ 'x-schedule-key': 'a' })],
    ['', { headers: { 'x-schedule-cancel': 'b' } }],
    ['plugin', { headers: { 'x-delay': MINUTE, 'x-target-queue': 'q' }, userId: 'guest' }],
    ...numbers(1500).map((body) => [body, later()]),
  ]);
  await holds({ scheduled: 1502 });
  await broker.restart();
  await untilState(broker, 'in', 'running');
  expect(await far.checkQueue('intake')).toMatchObject({ messageCount: 0, consumerCount: 1 });
  expect(bodiesOf(await delivered())).toEqual(['new', 'plugin', ...numbers(1500)]);
});

it('parks at once what has no usable time or target, and goes on', async () => {
  const { broker, send, holds, delivered } = await setUp({ intake: {}, permissions: { read: '^intake$' } });
  const nested = numbers(40).reduce((inner) => ({ inner }), {});
  await send([
    ['timeless', { headers: { 'x-target-queue': 'q' }, messageId: 'm1' }],
    ['vague', later({ 'x-deliver-in': 'soon' })],
    ['aimless', { headers: { 'x-deliver-in': '1m' } }],
    ['deep', later(nested)],
    ['good', later()],
  ]);
  await holds({ scheduled: 1, parked: 4 });
  const unusable = (words) => ({ reason: 'unusable', detail: expect.stringMatching(words) });
  expect(await parkedIn(broker)).toMatchObject({
    timeless: { ...unusable(/no time/), origin: expect.stringContaining('queue intake, message id m1') },
    vague: unusable(/x-deliver-in/),
    aimless: unusable(/no target/),
    deep: unusable(/only its body .* nested/),
  });
  expect(bodiesOf(await delivered(4))).toEqual(['good']);
});

it.each(['classic', 'quorum'])('knows a redelivery from a %s queue by its message id', async (type) => {
  const { far, link, broker, send, holds, delivered } = await setUp({ intake: { 'x-queue-type': type } });
  link.lose('requests');
  await send([
    ['known', later({}, { messageId: '1' })],
    ['same id', later({}, { messageId: '1' })],
    ['nameless', later()],
    ['', { headers: { 'x-schedule-cancel': 'k' } }],
    ['after its cancel', later({ 'x-schedule-key': 'k' }, { messageId: '2' })],
  ]);
  await holds({ scheduled: 4 });
  link.reset();
  await untilState(broker, 'in', 'failing');
  await until(async () => expect(await far.checkQueue('intake')).toMatchObject({ messageCount: 5 }));
  await send([['last', later()]]);
  link.mend();
  await holds({ scheduled: 6 });
  const bodies = ['known', 'same id', 'nameless', 'nameless', 'after its cancel', 'last'];
  expect(bodiesOf(await delivered())).toEqual(bodies);
});

it.each([{}, { 'x-single-active-consumer': true }])(
  'has one consumer in a cluster, on a queue with %o',
  async (intake) => {
    const { far, broker, send } = await setUp({ cluster: true, intake });
    const peerIs = async (state) => expect(await statusOf(broker, 'in', broker.peer)).toMatchObject({ state });
    await until(() => peerIs('standby'));
    expect(await far.checkQueue('intake')).toMatchObject({ consumerCount: 1 });
    await broker.server.close();
    [broker.server, broker.peer] = [broker.peer, undefined];
    await send([['taken over', later()]]);
    await retrying(broker, 'in', async () => expect(await broker.counts()).toMatchObject({ scheduled: 1 }));
  },
);

it('reports that its queue was deleted, and makes it again', async () => {
  const { far, broker, send, holds } = await setUp();
  await far.deleteQueue('intake');
  await untilState(broker, 'in', 'failing');
  expect((await statusOf(broker, 'in')).lastError.message).toMatch(/'intake' has been deleted/);
  broker.networkClock.advance(SECOND);
  await untilState(broker, 'in', 'running');
  await send([['again', later()]]);
  await holds({ scheduled: 1 });
});
