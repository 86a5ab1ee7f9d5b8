import { expect, it, onTestFinished } from 'vitest';
import { keepFrontSinks } from '../../src/bridges/front-sinks.ts';
import { FrontDoor } from '../../src/core/bridging/front.ts';
import { newContent } from '../../src/core/message/content.ts';
import { field } from '../../src/core/message/table.ts';
import { contentFor, listAll, outcomeOf, timed } from '../control/setup.ts';
import { DAY, MINUTE, startBroker } from '../support/broker.ts';
import { farSide, partsOf, retrying, statusesOf, until } from './support.ts';

function message(exchange, routingKey, headers = {}, values = {}) {
  const parts = contentFor(routingKey, routingKey, headers);
  return { content: newContent({ ...parts, exchange, properties: parts.properties.with(values) }), mandatory: true };
}
const later = (routingKey, key, values) =>
  message('later', routingKey, { 'x-delay': '60000', 'x-schedule-key': key }, values);
const cancel = (key) => message('tarry.cancel', key);

async function start(vhost = '/', settings = {}) {
  const broker = await startBroker(settings);
  const door = new FrontDoor(broker.server.broker, broker.log);
  const open = (mayTouch = () => true) => door.open({ vhost, user: 'app', mayTouch });
  const release = (far = farSide()) => {
    onTestFinished(keepFrontSinks('test', () => far.plan, partsOf(broker, broker.peer)));
    return far;
  };
  return { broker, door, open, release };
}

const publish = (front, one) =>
  new Promise((resolve) => front.publish(one, { published: (_, outcome) => resolve(outcome.code ?? outcome) }));

it('makes the vhost, and releases a message as the plugin would, however long the upstream is away', async () => {
  const { broker, open, release } = await start('shop');
  const far = release(Object.assign(farSide(), { down: true }));
  const front = await open();
  const { content } = later('k', undefined, { expiration: '0' });
  const properties = content.properties.withHeaders([['BCC', field.array([field.text('blind')])]]);
  expect(await publish(front, { content: newContent({ ...content, properties }), mandatory: true })).toBe('accepted');
  expect(await listAll(broker.session('shop').control)).toMatchObject([{ lane: { kind: 'exchange', name: 'later' } }]);
  await broker.advance(MINUTE - 1);
  expect(await broker.counts()).toMatchObject({ scheduled: 1 });
  await broker.advance(DAY);
  far.down = false;
  await retrying(broker, () => expect(far.got).toHaveLength(1));
  const [{ message: sent }] = far.got;
  expect(sent).toMatchObject({ exchange: 'later', routingKey: 'k' });
  expect([sent.properties.get('expiration'), sent.properties.headers.get('x-delay').value]).toEqual(['0', -MINUTE]);
  expect(sent.properties.headers.has('BCC')).toBe(true);

  await broker.directory.deleteVhost('shop');
  await until(async () => expect(await statusesOf(broker.peer ?? broker.server)).toEqual([]));
  expect(await publish(front, later('k'))).toBe('not-found');
});

it('parks a refused message under its own exchange, and replays it upstream', async () => {
  const { broker, open, release } = await start();
  const far = release(Object.assign(farSide(), { answer: () => ({ refused: 'NO_ROUTE' }) }));
  await (await open()).commit([later('k', 'order:42')]);
  await broker.advance(MINUTE);
  await until(async () => expect(await broker.counts()).toMatchObject({ parked: 1 }));
  const { control } = broker.session();
  const [parked] = await listAll(control, { lane: { kind: 'exchange', name: 'later' } });
  expect(parked).toMatchObject({ reason: 'refused', detail: 'NO_ROUTE', key: 'order:42' });
  far.answer = () => 'sent';
  await control.reschedule({ key: 'order:42' }, { delayMs: 0 });
  await until(() => expect(far.bodies).toEqual(['k']));
});

it('lets a client replace and cancel only messages of the front that it could have published', async () => {
  const { broker, open } = await start();
  await broker.session().control.schedule([timed('q', 'native', MINUTE)]);
  const [anyone, limited] = [await open(), await open(({ routingKey }) => routingKey === 'mine')];
  // Together, so that the first is not stored yet when the others are checked.
  const outcomes = await Promise.all([
    publish(anyone, later('secret', 'a')),
    publish(limited, later('mine', 'a')),
    publish(limited, later('mine', 'b')),
    publish(limited, later('mine', 'b')),
  ]);
  expect(outcomes).toEqual(['accepted', 'access-refused', 'accepted', 'accepted']);
  expect(await publish(limited, cancel('a'))).toBe('access-refused');
  for (const one of [cancel('native'), later('k', 'native')]) expect(await publish(anyone, one)).toBe('access-refused');
  expect(await outcomeOf(limited.commit([later('mine', 'c'), cancel('a')]))).toBe('access-refused');
  expect(await limited.commit([cancel('b'), cancel('none')])).toEqual(['accepted', 'unroutable']);
  expect((await listAll(broker.session().control)).map(({ key }) => key).sort()).toEqual(['a', 'native']);
  expect(await publish(anyone, message('later', 'k', { 'x-schedule-key': 'untimed' }))).toBe('invalid-argument');
});

it('gives a user with every permission no way into or out of tarry.front', async () => {
  const { broker, open } = await start();
  await (await open()).commit([later('k', 'key')]);
  await broker.addUser('user', { '/': '.*' }, ['policymaker', 'monitoring']);
  const connection = await broker.connect('', broker.server, 'user');
  const refuses = async (act) => {
    const channel = await broker.channel(connection);
    await expect(act(channel).then(() => channel.checkExchange('amq.direct'))).rejects.toThrow();
    expect(channel.failure.message).toMatch(/403.*tarry\.front/);
  };
  const body = Buffer.from('x');
  await refuses(async (channel) => channel.sendToQueue('tarry.front', body));
  await refuses((channel) => channel.bindQueue('tarry.front', 'amq.direct', 'k'));
  await refuses((channel) => channel.consume('tarry.front', () => {}));
  for (const method of ['get', 'purgeQueue', 'deleteQueue']) await refuses((channel) => channel[method]('tarry.front'));

  const node = broker.server.broker;
  const login = await node.logIn({ user: 'user', password: 'user' }, { address: '127.0.0.1' });
  const { control, admin } = node.openSession(login, '/');
  await admin.putPolicy('all', { pattern: '.*', definition: { 'max-length': 0 } });
  const channel = await broker.channel(connection);
  await channel.assertQueue('dying', { deadLetterExchange: '', deadLetterRoutingKey: 'tarry.front' });
  channel.sendToQueue('dying', body, { CC: ['tarry.front'] });
  await channel.waitForConfirms();
  const { content, ...standing } = await control.inspect({ key: 'key' });
  expect(await outcomeOf(control.schedule([{ content, restore: { ...standing, key: 'copy' } }]))).toBe(
    'access-refused',
  );
  expect(await outcomeOf(control.startJob({ action: 'redrive', queue: 'dying', to: 'tarry.front' }))).toBe(
    'access-refused',
  );
  expect(await broker.counts()).toMatchObject({ ready: 0, parked: 1 });
  await broker.advance(MINUTE);
  expect(await broker.session().checkQueue('tarry.front')).toMatchObject({ ready: 1 });
});

it('remembers delayed exchanges for every node, and advises about them for as long', async () => {
  const { broker, door } = await start();
  await door.remember('shop', 'later', 'topic');
  const subject = { kind: 'exchange', name: 'later' };
  const advisory = { code: 'delay-bypassed', subject, explanation: 'It is bypassed.', remedy: 'Publish to it.' };
  for (let time = 0; time < 2; time++) await door.advise('shop', advisory);
  expect(broker.log.lines.filter((line) => line.advisory)).toHaveLength(1);
  await broker.restart({ downMs: DAY });
  const other = new FrontDoor((broker.peer ?? broker.server).broker, broker.log);
  const advisories = () => broker.session('shop').doctor.advisories();
  expect([other.delayedType('shop', 'later'), other.delayedType('none', 'later')]).toEqual(['topic', undefined]);
  expect(await advisories()).toMatchObject([advisory]);
  await other.forgetIf('shop', 'later', async () => true);
  expect([other.delayedType('shop', 'later'), await advisories()]).toEqual([undefined, []]);
});

it('keeps an exchange that is declared again while the upstream is asked whether it has gone', async () => {
  const { door } = await start();
  const declare = () => door.remember('/', 'later', 'direct');
  await declare();
  await door.forgetIf('/', 'later', async () => false);
  await door.forgetIf('/', 'later', () => declare().then(() => true));
  expect(door.delayedType('/', 'later')).toBe('direct');
});

it('reads only so much of the messages that keys name', async () => {
  // The bound is the core's, and this much takes PostgreSQL many seconds.
  const { broker, open } = await start('/', { cluster: false });
  const front = await open();
  const body = Buffer.alloc(13 << 20);
  const keys = ['a', 'b', 'c', 'd', 'e'];
  for (const key of keys) await publish(front, { content: newContent({ ...later(key, key).content, body }) });
  expect(await front.holdersOfKeys(keys.map(cancel))).toHaveLength(4);
  expect(await outcomeOf(front.commit(keys.map(cancel)))).toBe('limit-exceeded');
  expect(await Promise.all(keys.map((key) => publish(front, cancel(key))))).toEqual(keys.map(() => 'accepted'));
  expect(await broker.counts()).toMatchObject({ scheduled: 0 });
});
