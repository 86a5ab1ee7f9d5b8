import { expect, test } from 'vitest';
import { Table } from '../../src/core/message/table.ts';
import { RABBIT_ROUTES } from '../../src/http/rabbit/routes.ts';
import { contentFor, timed } from '../control/setup.ts';
import { HOUR, startBroker } from '../support/broker.ts';
import { OPEN_STATUSES, RULES } from './route-rules.ts';

const OUTSIDERS = ['wrong', 'stranger', 'watcher'];
/** A count that nothing else comes to. */
const SCHEDULED = 73;
const DURABLE = { name: 'secret', durable: true, autoDelete: false, arguments: Table.EMPTY };

/** Whatever has a name is called `secret`, and every key and body has `private` in it. It can be done again. */
async function stock(broker) {
  const session = broker.session();
  const { admin, control } = session;
  await broker.directory.putVhost('secret');
  await broker.addUser('secret', { '/': '.*' });
  await admin.setTracing({ on: true });
  await admin.putPolicy('secret', { pattern: '^secret', definition: { 'message-ttl': 24 * HOUR } });
  await admin.setRelease({ kind: 'queue', name: 'secret' }, { perSecond: 500 });
  await session.declareQueue(DURABLE);
  await session.declareQueue({ ...DURABLE, name: 'secret.consumed' });
  await session.declareExchange({ ...DURABLE, type: 'direct', internal: false });
  const binding = { source: 'secret', destinationKind: 'queue', destination: 'secret', routingKey: 'secret' };
  await session.bind({ ...binding, arguments: Table.EMPTY });
  await control.putRecurrence('secret', { repeat: { everyMs: HOUR }, missed: 'all' }, contentFor('secret', 'private'));
  const messages = Array.from({ length: SCHEDULED }, (_, index) => timed('secret', `private${index}`, HOUR));
  const [{ id }] = await control.schedule([...messages, timed('secret', 'private', 0)]);
  const job = (await control.startJob({ action: 'cancel', filter: { keyPrefix: 'none' } })).id;
  const token = (await broker.directory.createToken({ user: 'secret' })).id;
  const accessKey = (await broker.directory.createAccessKey({ user: 'secret' })).id;
  await session.topics.put('secret.topic');
  await session.topics.putGroup('secret.topic', 'secret');
  await broker.idle();
  // Its check-back is on offer at once. An earlier one may have been committed, and still have its key.
  const heldKey = `private.held.${job}`;
  const [{ id: held }] = await control.schedule([{ ...timed('secret', heldKey, 0), hold: { checkAfterMs: 0 } }]);
  const ofTopics = { accessKey, topic: 'secret.topic', held, heldKey };
  return { ...ofTopics, id, job, token, key: 'private0', limit: 'max-queues', vhost: 'secret' };
}

async function start() {
  const broker = await startBroker({ vhosts: ['/', 'other'] });
  const node = broker.server.broker;
  await broker.addUser('wrong', { '/': '^own' }, ['management']);
  await broker.addUser('stranger', { other: '.*' }, ['policymaker']);
  await broker.addUser('watcher', {}, ['monitoring']);
  const names = await stock(broker);
  await (await broker.channel(await broker.connect('', undefined, 'secret'))).consume('secret.consumed', () => {});
  names.connection = node.connections(node.internalLogin('test'))[0].name;

  const call = async (user, route) => {
    const [, input, target] = RULES[route] ?? [];
    const [query, body] = typeof input === 'string' ? [input] : ['', input];
    const [method, template] = route.split(' ');
    const path = template.replace(/:name|:group|\{\w+\}/g, (place) => {
      const usual = { '{vhost}': '/', '{kind}': 'q' }[place] ?? 'secret';
      return encodeURIComponent(target && (target === 'vhost' || place.includes('name')) ? names[target] : usual);
    });
    const response = await fetch(`http://127.0.0.1:${broker.server.httpPort}${path}${query}`, {
      method,
      headers: {
        'content-type': 'application/json',
        ...(user && { authorization: `Basic ${btoa(`${user}:${user}`)}` }),
      },
      body: body && JSON.stringify(body),
    });
    return { status: response.status, text: await response.text(), asked: path + JSON.stringify(body) };
  };
  names.node = JSON.parse((await call('guest', 'GET /api/nodes')).text)[0].name;
  await broker.idle();
  return { broker, names, call };
}

test('every route has a rule', async () => {
  const { httpRoutes } = (await startBroker()).server;
  // A HEAD is answered by the handler of its GET.
  const served = httpRoutes
    .map((route) => route.replace(/^HEAD/, 'GET'))
    .filter((route) => !/ \/api(\/\*)?$/.test(route));
  expect([...new Set([...served, ...Object.keys(RABBIT_ROUTES)])].sort()).toEqual(Object.keys(RULES).sort());
});

test('no route shows or changes anything for nobody, the wrong user, a user of another vhost, or a monitor', async () => {
  const { broker, names, call } = await start();
  const [{ engine }] = broker.server.broker.services;
  const revision = () => broker.idle().then(() => engine.command(({ attempt }) => attempt.view.revision));
  const before = await revision();

  for (const [route, [statuses]] of Object.entries(RULES)) {
    expect
      .soft((await call(undefined, route)).status, `${route} as nobody`)
      .toBe(statuses ? 401 : (OPEN_STATUSES[route] ?? 200));
    for (const [index, status] of (statuses ?? []).entries()) {
      const user = OUTSIDERS[index];
      const answer = await call(user, route);
      const what = `${route} as ${user}: ${answer.text.slice(0, 300)}`;
      expect.soft(answer.status, what).toBe(status === 403 && route.includes(' /api/') ? 401 : status);
      const hidden = [
        'private',
        names.id,
        names.held,
        names.token,
        names.accessKey,
        ...(user === 'watcher' ? [] : ['secret', names.job]),
      ];
      const unasked = hidden.filter((word) => answer.status < 400 || !answer.asked.includes(word));
      expect
        .soft(
          unasked.filter((word) => answer.text.includes(word)),
          what,
        )
        .toEqual([]);
      if (user !== 'watcher') expect.soft(answer.text, what).not.toMatch(new RegExp(`[:,[]${SCHEDULED}\\b`));
    }
  }
  expect(await revision()).toBe(before);
  expect(broker.server.broker.connections(broker.session().login)).toHaveLength(1);
});

test('the same requests work for an administrator, so it was not their form that was refused', async () => {
  const { broker, names, call } = await start();
  const routes = Object.keys(RULES).filter((route) => RULES[route][0]);
  // Those that need the connection, before those that end it.
  const turn = (route) => (route.startsWith('GET') ? 0 : route === 'DELETE /api/connections/{name}' ? 1 : 2);
  for (const route of routes.sort((a, b) => turn(a) - turn(b))) {
    const { status, text } = await call('guest', route);
    // The receipts are made up.
    if (!text.includes('lease-lost')) expect.soft(status, `${route}: ${text.slice(0, 300)}`).toBeLessThan(300);
    if (/^DELETE|(release|commit|rollback|delete)$/.test(route)) Object.assign(names, await stock(broker));
  }
});
