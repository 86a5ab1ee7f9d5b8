import { expect, it } from 'vitest';
import { MINUTE, startBroker } from '../../support/broker.ts';
import { startLink } from '../../support/link.ts';
import { startTarry } from '../../support/process.ts';
import { privateRabbit, rabbitVhost } from '../../support/rabbitmq.ts';
import { bodiesOf, drain, numbers, parkedIn, publishAll, retrying, until, untilState } from './kit.ts';

const RELEASE = 'tarry.front';
const delayed = (ms, headers) => ({ persistent: true, headers: { 'x-delay': ms, ...headers } });

/** A channel through the front, with the delayed exchange `x`, which sends the key `k` to the queue `q`. */
async function throughFront(rabbit, port, login) {
  const channel = await rabbit.channel(await rabbit.connect({ ...login, port }));
  await channel.assertExchange('x', 'x-delayed-message', { arguments: { 'x-delayed-type': 'direct' } });
  await channel.assertQueue('q');
  await channel.bindQueue('q', 'x', 'k');
  return channel;
}

async function setUp(rabbit, { upstream = rabbit.url, login, cluster = false } = {}) {
  const broker = await startBroker({ frontPort: 0, frontUpstream: upstream, cluster });
  const channel = await throughFront(rabbit, broker.server.frontPort, login);
  const holds = (counts) =>
    retrying(broker, RELEASE, async () =>
      expect(await broker.counts()).toEqual({ scheduled: 0, ready: 0, leased: 0, parked: 0, ...counts }),
    );
  return { broker, channel, holds };
}

/** Each came first in its turn, and all of its copies have one id, which no other has. */
function expectAtLeastOnce(messages, bodies) {
  expect([...new Set(bodiesOf(messages))]).toEqual(bodies);
  const ids = new Set(messages.map(({ properties }) => properties.messageId));
  const pairs = new Set(messages.map(({ content, properties }) => `${content} ${properties.messageId}`));
  expect([ids.size, pairs.size]).toEqual([bodies.length, bodies.length]);
}

it.each([[[]], [['impersonator']]])(
  'routes by BCC, and keeps the user id as far as the tags %j allow',
  async (tags) => {
    const rabbit = await rabbitVhost();
    const [login, own] = [await rabbit.addUser(), await rabbit.addUser({ write: '.*' }, tags)];
    const { broker, channel, holds } = await setUp(rabbit, { upstream: rabbit.urlOf(own), login });
    await publishAll(channel, 'x', 'nowhere', ['a', 'b'], { ...delayed(MINUTE, { BCC: ['k'] }), userId: login.user });
    await broker.advance(MINUTE);
    await holds();
    const messages = await drain(channel, 'q');
    expect(bodiesOf(messages)).toEqual(['a', 'b']);
    const { fields, properties } = messages[0];
    expect(fields).toMatchObject({ exchange: 'x', routingKey: 'nowhere' });
    expect([properties.userId, properties.headers]).toEqual(
      tags.length > 0
        ? [login.user, { 'x-delay': -MINUTE }]
        : [undefined, { 'x-delay': -MINUTE, 'x-original-user-id': login.user }],
    );
  },
);

it('parks what a full queue keeps refusing, so that it holds up no other', async () => {
  const rabbit = await rabbitVhost();
  const { broker, channel, holds } = await setUp(rabbit);
  await channel.assertQueue('full', { arguments: { 'x-max-length': 0, 'x-overflow': 'reject-publish' } });
  await channel.bindQueue('full', 'x', 'full');
  await publishAll(channel, 'x', 'full', ['refused'], delayed(MINUTE));
  await publishAll(channel, 'x', 'k', ['taken'], delayed(MINUTE));
  await broker.advance(MINUTE);
  await holds({ parked: 1 });
  expect((await parkedIn(broker, rabbit.vhost)).refused.detail).toMatch(/nack/);
  expect(bodiesOf(await drain(channel, 'q'))).toEqual(['taken']);
});

it.each([false, true])('loses nothing when the link is cut during a release (in a cluster: %s)', async (cluster) => {
  const rabbit = await rabbitVhost();
  const link = await startLink(rabbit);
  const { broker, channel } = await setUp(rabbit, { upstream: rabbit.urlOf(link), cluster });
  const bodies = numbers(1500).map((number) => `<${number}>`);
  await publishAll(channel, 'x', 'k', bodies, delayed(MINUTE));
  await publishAll(channel, 'x', 'k', ['not due'], delayed(MINUTE + 1));
  const direct = await rabbit.channel();
  const unconfirmed = link.deafenAt('<700>');
  await broker.advance(MINUTE);
  await unconfirmed;
  await until(async () => expect((await direct.checkQueue('q')).messageCount).toBeGreaterThan(700));
  link.reset();
  link.mend();
  await until(async () => {
    broker.networkClock.advance(100);
    expect(await broker.counts()).toEqual({ scheduled: 1, ready: 0, leased: 0, parked: 0 });
  });
  const messages = await drain(direct, 'q');
  expect(messages.length).toBeGreaterThan(bodies.length);
  expectAtLeastOnce(messages, bodies);
});

it('loses nothing when Tarry is killed during a release', async () => {
  const rabbit = await rabbitVhost();
  const link = await startLink(rabbit);
  const args = ['--front-port', '0', '--front-upstream', rabbit.urlOf(link)];
  const tarry = await startTarry({ args });
  const channel = await throughFront(rabbit, tarry.logs.find(({ msg }) => msg === 'ready').frontPort);
  const direct = await rabbit.channel();
  const messages = [];
  await direct.consume('q', (message) => messages.push({ ...message, at: Date.now() }), { noAck: true });
  const arrived = (body) => until(() => expect(bodiesOf(messages)).toContain(body));

  const bodies = numbers(1500).map((number) => `<${number}>`);
  const dueAt = Date.now() + 1000;
  void link.deafenAt('<700>');
  await publishAll(channel, 'x', 'k', bodies, { persistent: true, headers: { 'x-deliver-at': dueAt } });
  await arrived('<700>');
  await tarry.kill();
  await startTarry({ args, data: tarry.data });
  await until(() => expect(bodiesOf(messages).filter((body) => body === '<700>')).toHaveLength(2));
  await until(() => expect(new Set(bodiesOf(messages)).size).toBe(bodies.length));
  expectAtLeastOnce(messages, bodies);
  expect(messages[0].at).toBeGreaterThanOrEqual(dueAt);
});

it('parks what is too large for RabbitMQ, and loses nothing when RabbitMQ is killed during a release', async () => {
  const rabbit = await privateRabbit(['max_message_size = 1000']);
  const link = await startLink(rabbit);
  const { broker, channel, holds } = await setUp(rabbit, { upstream: rabbit.urlOf(link) });
  await publishAll(channel, 'x', 'k', ['before', 'x'.repeat(1001), 'after'], delayed(MINUTE));
  const bodies = numbers(1500).map((number) => `<${number}>`);
  await publishAll(channel, 'x', 'k', bodies, delayed(2 * MINUTE));
  await publishAll(channel, 'x', 'k', ['not due'], delayed(2 * MINUTE + 1));
  await broker.advance(MINUTE);
  await holds({ scheduled: bodies.length + 1, parked: 1 });
  expect(Object.values(await parkedIn(broker, rabbit.vhost))[0].detail).toMatch(/message size 1001 is larger/);
  expect(await channel.checkQueue('q')).toMatchObject({ messageCount: 2 });

  const underWay = link.deafenAt('<700>');
  await broker.advance(MINUTE);
  await underWay;
  await rabbit.kill();
  link.reset();
  await untilState(broker, RELEASE, 'failing');
  await rabbit.start();
  link.mend();
  await holds({ scheduled: 1, parked: 1 });
  expectAtLeastOnce(await drain(await rabbit.channel(), 'q'), ['before', 'after', ...bodies]);
});
