import { describe, expect, test } from 'vitest';
import { FrontDoor } from '../../../src/core/bridging/front.ts';
import { MINUTE, START } from '../../support/broker.ts';
import { bodyOf, call, range } from '../../support/client.ts';
import { declareDelayed, delay, publish, startFront } from './harness.ts';

describe.each([
  { store: 'the embedded store', cluster: false },
  { store: 'PostgreSQL', cluster: true },
])('on $store', ({ cluster }) => {
  test('a delayed exchange holds a message until it is due, on any node and across a restart', async () => {
    const { broker, open, scheduled, ready, take } = await startFront({ cluster });
    await broker.restart();
    const channel = await open(undefined, broker.peer);
    await publish(channel, 'later', 'k', 'held', { ...delay(MINUTE, { colour: 'red' }), messageId: 'm1' });
    await publish(channel, 'later', 'k', 'prompt', delay(0));
    await broker.advance(MINUTE - 1);
    expect([await scheduled(), await ready()]).toEqual([1, 1]);

    await broker.advance(1);
    const [prompt, held] = await take(2);
    expect([prompt, held].map(bodyOf)).toEqual(['prompt', 'held']);
    expect(held.fields).toMatchObject({ exchange: 'later', routingKey: 'k' });
    expect(held.properties).toMatchObject({ messageId: 'm1', headers: { 'x-delay': -MINUTE, colour: 'red' } });
  });

  test('timing headers work on any exchange, and keys replace and cancel', async () => {
    const { broker, channel, open, scheduled, take } = await startFront({ cluster });
    const keyed = (key) => ({ headers: { 'x-deliver-in': '1m', 'x-schedule-key': key } });
    await Promise.all(['a', 'b'].map((key) => publish(channel, '', 'jobs', `first ${key}`, keyed(key))));

    // This connection has asked RabbitMQ nothing yet about the destination of what it replaces and cancels.
    const other = await open(undefined, broker.peer);
    const returned = [];
    other.on('return', ({ fields }) => returned.push(fields.routingKey));
    await Promise.all([
      publish(other, 'later', 'k', 'second a', keyed('a')),
      ...['b', 'unknown'].map((key) => publish(other, 'tarry.cancel', key, '', { mandatory: true })),
    ]);
    expect([returned, await scheduled()]).toEqual([['unknown'], 1]);
    await broker.advance(MINUTE);
    const [message] = await take(1);
    expect([bodyOf(message), message.properties.headers['x-due-at']]).toEqual(['second a', START + MINUTE]);
  });
});

test('held and passing messages of any size share one sequence of confirms, and keep their order', async () => {
  const { broker, channel, direct, take } = await startFront();
  await direct.assertQueue('full', { arguments: { 'x-max-length': 0, 'x-overflow': 'reject-publish' } });
  const padded = (name) => name.padEnd(name.endsWith('00') ? 300_000 : 0);
  const sends = [
    (name) => publish(channel, 'later', 'k', padded(name), delay(MINUTE)),
    (name) => publish(channel, 'later', 'k', padded(name), { persistent: true }),
    (name) => publish(channel, '', 'full', name),
  ];
  const outcomes = await Promise.allSettled(range(900).map((name) => sends[name % 3](name)));
  expect(outcomes.map(({ status }) => status)).toEqual(
    range(900).map((name) => (name % 3 === 2 ? 'rejected' : 'fulfilled')),
  );

  const every = (rest) => range(900).filter((name) => name % 3 === rest);
  expect((await take(300)).map(bodyOf)).toEqual(every(1).map(padded));
  await broker.advance(MINUTE);
  expect((await take(300)).map(bodyOf)).toEqual(every(0).map(padded));
});

test('a transaction schedules at its commit, and not if either side has refused a part', async () => {
  const { connect, scheduled, ready } = await startFront();
  const connection = await connect();
  const begin = async () => {
    const channel = (await connection.createChannel()).on('error', () => {});
    await call(channel, 'tx.select');
    channel.publish('later', 'k', Buffer.from('held'), delay(MINUTE));
    channel.publish('later', 'k', Buffer.from('prompt'));
    return channel;
  };
  const undone = await begin();
  await call(undone, 'tx.rollback');
  await call(undone, 'tx.commit');

  const refusedThere = await begin();
  refusedThere.publish('missing', '', Buffer.alloc(0));
  await expect(call(refusedThere, 'tx.commit')).rejects.toThrow('404');
  const refusedHere = await begin();
  refusedHere.publish('later', 'k', Buffer.alloc(0), delay('soon'));
  await expect(call(refusedHere, 'tx.commit')).rejects.toThrow('406');

  const channel = await begin();
  await channel.checkQueue('jobs');
  expect([await scheduled(), await ready()]).toEqual([0, 0]);
  await call(channel, 'tx.commit');
  expect([await scheduled(), await ready()]).toEqual([1, 1]);
});

test('a delayed exchange is redeclared and deleted as with the plugin', async () => {
  const { rabbit, channel, refusal, scheduled } = await startFront();
  await declareDelayed(channel, 'later', 'fanout');
  expect(await rabbit.api('GET', `exchanges/${rabbit.vhost}/later`)).toMatchObject({ type: 'direct' });
  expect((await refusal((one) => one.assertExchange('later', 'direct'))).message).toContain(
    "received 'direct' but current is 'x-delayed-message'",
  );
  for (const type of [5, 'x-delayed-message', 'unknown']) {
    expect(await refusal((one) => declareDelayed(one, 'other', type))).toMatchObject({ code: 406 });
  }
  expect(await refusal((one) => one.deleteExchange('later', { ifUnused: true }))).toMatchObject({ code: 406 });
  await publish(channel, 'later', 'k', 'still delayed', delay(MINUTE));

  await channel.deleteExchange('later');
  await channel.assertExchange('later', 'direct');
  await publish(channel, 'later', 'k', 'passes', delay(MINUTE));
  expect(await scheduled()).toBe(1);
});

test('an exchange that has gone behind the front is missing, and its name is free', async () => {
  const { rabbit, channel, direct, refusal, scheduled } = await startFront();
  await direct.deleteExchange('later');
  expect(await refusal((one) => publish(one, 'later', 'k', 'm', delay(MINUTE)))).toMatchObject({ code: 404 });
  await declareDelayed(channel, 'later', 'topic');
  expect(await rabbit.api('GET', `exchanges/${rabbit.vhost}/later`)).toMatchObject({ type: 'topic' });

  await direct.deleteExchange('later');
  await channel.assertExchange('later', 'fanout');
  await publish(channel, 'later', 'k', 'm', delay(MINUTE));
  expect(await scheduled()).toBe(0);
});

test('declarations that lead to a delayed exchange inside RabbitMQ raise an advisory, in either order', async () => {
  const { rabbit, broker, channel } = await startFront();
  for (const name of ['bound', 'spare']) await declareDelayed(channel, name);
  await channel.bindExchange('bound', 'amq.fanout', '');
  await channel.assertExchange('first', 'direct', { alternateExchange: 'spare' });
  await channel.assertQueue('work', { deadLetterExchange: 'retry' });
  await declareDelayed(channel, 'retry');
  await publish(channel, 'amq.direct', 'k', 'm', delay(MINUTE));
  await publish(channel, 'amq.topic', 'k', 'held', delay(MINUTE, { 'x-schedule-key': 'a' }));

  const advisories = async () => {
    const found = await broker.session(rabbit.vhost).doctor.advisories();
    return found.map(({ code, subject }) => `${code} ${subject.name}`).sort();
  };
  await expect
    .poll(advisories, { timeout: 10_000 })
    .toEqual(['bound', 'retry', 'spare'].map((name) => `delay-bypassed ${name}`));
  const passed = broker.log.lines.filter(({ msg }) => msg.includes('passed undelayed'));
  expect(passed).toMatchObject([{ level: 'warn', exchange: 'amq.direct' }]);
});

test('auto-delete exchanges that have gone are forgotten as new ones are declared', async () => {
  const { rabbit, broker, channel } = await startFront();
  const declare = (name) =>
    channel.assertExchange(name, 'x-delayed-message', { autoDelete: true, arguments: { 'x-delayed-type': 'direct' } });
  await declare('kept');
  for (const name of range(4)) {
    await declare(name);
    await channel.bindQueue('jobs', name, 'k');
    await channel.unbindQueue('jobs', name, 'k');
  }
  const door = new FrontDoor(broker.server.broker, broker.log);
  const remembered = ['later', 'kept', ...range(4)].filter((name) => door.delayedType(rabbit.vhost, name));
  expect(remembered).toEqual(['later', 'kept', '3']);
});
