import { expect, test } from 'vitest';
import { METHOD_NAMES } from '../../src/amqp/codec/methods.ts';
import { field, Table } from '../../src/core/message/table.ts';
import { timed } from '../control/setup.ts';
import { HOUR, startBroker } from '../support/broker.ts';
import { message, method, RawClient } from '../support/raw-client.ts';

const BINDING = { source: 'x', destination: 'y', exchange: 'x', queue: 'q' };
const forwarding = (name) => ({ arguments: Table.of({ [name]: field.text('y') }) });

/** The fields to send, and all the rights that they take. Each right is shown to be needed, and all to be enough. */
// biome-ignore format: one case to a line
const GUARDED = [
  ['exchange.declare', { exchange: 'x', type: 'fanout', durable: true }, ['configure x']],
  ['exchange.declare', { exchange: 'z', type: 'fanout', ...forwarding('alternate-exchange') }, ['configure z', 'read z', 'write y']],
  ['exchange.declare', { exchange: 'x', passive: true }, ['read x'], 'or any other'],
  ['exchange.delete', { exchange: 'x' }, ['configure x']],
  ['exchange.bind', BINDING, ['read x', 'write y']],
  ['exchange.unbind', BINDING, ['read x', 'write y']],
  ['queue.declare', { queue: 'q', durable: true }, ['configure q']],
  ['queue.declare', { exclusive: true }, ['configure amq.gen-.*']],
  ['queue.declare', { queue: 'z', ...forwarding('x-dead-letter-exchange') }, ['configure z', 'read z', 'write y']],
  ['queue.declare', { queue: 'q', passive: true }, ['write (q|amq.default)'], 'or any other'],
  ['queue.bind', BINDING, ['read x', 'write q']],
  ['queue.unbind', BINDING, ['read x', 'write q']],
  ['queue.purge', { queue: 'q' }, ['read q']],
  ['queue.delete', { queue: 'q' }, ['configure q']],
  ['basic.consume', { queue: 'q' }, ['read q']],
  ['basic.get', { queue: 'q' }, ['read q']],
  ['basic.publish', { exchange: 'x' }, ['write x']],
  ['basic.publish', { routingKey: 'q' }, ['write amq.default']],
  ['basic.publish', { exchange: 'tarry.cancel', routingKey: 'k' }, ['write (q|amq.default)']],
];

/** These touch only the caller's own connection, and what it was given by a method above. A transaction is tried below. */
const OWN =
  `connection.start-ok connection.secure-ok connection.tune-ok connection.open connection.close connection.update-secret
  channel.open channel.flow channel.close access.request confirm.select tx.select tx.commit tx.rollback
  basic.qos basic.cancel basic.ack basic.nack basic.reject basic.recover basic.recover-async`.split(/\s+/);
const FROM_THE_BROKER = /-ok$|^connection\.(start|secure|tune|(un)?blocked)$|^basic\.(return|deliver|get-empty)$/;

const RIGHTS = ['configure', 'write', 'read'];
const loginOf = (user) => ({ response: Buffer.from(`\0${user}\0${user}`) });
const framesOf = (name, { routingKey = '', ...fields }) =>
  name === 'basic.publish'
    ? message(1, routingKey, 'body', fields)
    : method(1, name, { type: '', source: '', destination: '', realm: '', ...fields });

async function start() {
  const broker = await startBroker({ vhosts: ['/', 'other'] });
  const owner = await broker.channel();
  const restock = async () => {
    await owner.assertQueue('q');
    for (const name of ['x', 'y']) await owner.assertExchange(name, 'fanout');
    await broker.session().control.schedule([timed('q', 'k', HOUR)]);
  };
  /** The code that closes the channel, or `ok`. */
  const attempt = async (user, ...frames) => {
    const client = await RawClient.open(broker.server.amqpPort, { start: loginOf(user) });
    client.write(...frames, method(1, 'basic.qos'));
    let got;
    do got = await client.next();
    while (!/\.close$|^basic.qos-ok$/.test(got.name));
    client.socket.destroy();
    return got.replyCode ?? 'ok';
  };
  await restock();
  return { broker, restock, attempt };
}

test('every method has a rule', () => {
  const ruled = new Set([...GUARDED.map(([name]) => name), ...OWN]);
  expect(METHOD_NAMES.filter((name) => !ruled.has(name) && !FROM_THE_BROKER.test(name))).toEqual([]);
});

test('each method takes exactly its rights', async () => {
  const { broker, restock, attempt } = await start();
  for (const [name, fields, needs, orAnyOther] of GUARDED) {
    const frames = framesOf(name, fields);
    for (const need of needs) {
      const [right, resource] = need.split(' ');
      const allBut = RIGHTS.map((each) => [each, each === right || orAnyOther ? `^(?!${resource}$)` : '.*']);
      await broker.addUser('wrong', { '/': Object.fromEntries(allBut), other: '.*' }, ['policymaker']);
      expect(await attempt('wrong', frames), `${name} without ${need}`).toBe(403);
    }
    const only = needs.map((need) => need.split(' ')).map(([right, resource]) => [right, `^${resource}$`]);
    await broker.addUser('right', { '/': Object.fromEntries(only) });
    expect(await attempt('right', frames), `${name} with ${needs}`).toBe('ok');
    await restock();
  }
});

test('a transaction is no way round', async () => {
  const { broker, attempt } = await start();
  await broker.addUser('wrong', { '/': '^own$' });
  for (const [name, fields] of GUARDED.filter(([name]) => name === 'basic.publish'))
    expect(await attempt('wrong', method(1, 'tx.select'), framesOf(name, fields), method(1, 'tx.commit'))).toBe(403);
  expect(await broker.counts()).toMatchObject({ scheduled: 1, ready: 0 });
});

test.for([
  ['nobody', 403],
  ['stranger', 530],
  ['watcher', 530],
])('%s gets to no method', async ([user, replyCode]) => {
  const { broker } = await start();
  await broker.addUser('stranger', { other: '.*' });
  await broker.addUser('watcher', {}, ['monitoring']);
  const client = await RawClient.connect(broker.server.amqpPort);
  await client.greet();
  const handshake = [
    method(0, 'connection.start-ok', loginOf(user)),
    method(0, 'connection.tune-ok'),
    method(0, 'connection.open'),
  ];
  const methods = GUARDED.map(([name, fields]) => framesOf(name, fields));
  client.write(...handshake, method(1, 'channel.open'), ...methods);
  if (user !== 'nobody') await client.expect('connection.tune');
  await client.expect('connection.close', { replyCode });
  client.write(method(0, 'connection.close-ok'));
  expect(await client.rest()).toEqual([]);
  expect(await broker.counts()).toMatchObject({ scheduled: 1, ready: 0 });
});
