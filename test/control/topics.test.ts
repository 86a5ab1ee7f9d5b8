import { expect, test } from 'vitest';
import { jsonOf, tableOf } from '../../src/api/headers.ts';
import { exportDefinitions, importDefinitions } from '../../src/core/admin/definitions.ts';
import { parseTags } from '../../src/core/topics/names.ts';
import { scrape } from '../metrics/scrape.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../support/broker.ts';
import { bodyOf, headersOf, range } from '../support/client.ts';
import { contentFor, outcomeOf, start } from './setup.ts';

/** It has the topic `t`, unless that is switched off. */
async function startTopic(changes, settings) {
  const client = await start(settings);
  const { broker } = client;
  Object.defineProperties(client, { topics: { get: () => broker.session().topics } });
  if (changes !== false) await client.topics.put('t', changes);
  return Object.assign(client, {
    /** A message's tag is the first letter of its body. */
    async emit(bodies, options) {
      for (const body of bodies) client.channel.publish('t', body[0], Buffer.from(body), options);
      await client.channel.waitForConfirms();
    },
    async group(name) {
      await client.settle();
      return client.topics.group('t', name);
    },
    /** Everything that the queue hands out, on the other node if there is one. */
    async receiveAll(queue, total) {
      const { control } = broker.session('/', broker.peer);
      const bodies = [];
      while (bodies.length < total) {
        const messages = await control.receive(queue, { max: 500, leaseMs: HOUR, until: new AbortController().signal });
        bodies.push(...messages.map(({ message }) => String(message.body)));
      }
      return bodies;
    },
  });
}

const toTopic = (body, headers, more) => ({
  content: { ...contentFor(body[0], body, headers), exchange: 't' },
  ...more,
});

test('each group gets what its tags let through, and a change of tags holds for later messages', async () => {
  const client = await startTopic();
  await client.topics.putGroup('t', 'all');
  await client.topics.useGroup('t', 'some', { tags: parseTags(' b || a ||') });
  await client.emit(['a1', 'b1', 'c1']);
  await client.publish('t', '', 'untagged');
  await client.topics.useGroup('t', 'some', { tags: ['c'] });
  await client.emit(['a2', 'c2']);
  await client.restart();
  expect(await client.topics.get('t')).toMatchObject({
    type: 'any',
    retentionMs: 3 * DAY,
    retained: 6,
    groups: [
      { name: 'all', tags: [], backlog: 6 },
      { name: 'some', tags: ['c'], backlog: 3, queue: 't@some' },
    ],
  });
  expect(await client.drain('t@all')).toEqual(['a1', 'b1', 'c1', 'untagged', 'a2', 'c2']);
  expect(await client.drain('t@some')).toEqual(['a1', 'b1', 'c2']);
});

test('with no group nothing is parked, returned or counted, and a late group gets what has not expired', async () => {
  const client = await startTopic({ retentionMs: HOUR });
  await client.emit(['a-old'], { mandatory: true });
  await client.emit(['a-late'], { mandatory: true, headers: { 'x-deliver-in': '30m' } });
  await client.advance(30 * MINUTE);
  await client.emit(['b', 'a-new']);
  await client.emit(['a-brief'], { expiration: 1000 });
  await client.advance(30 * MINUTE);
  expect(client.returned).toEqual([]);
  expect((await client.control.overview()).totals).toEqual({ scheduled: 0, held: 0, ready: 0, leased: 0, parked: 0 });

  await client.topics.putGroup('t', 'g', { tags: ['a'] });
  await client.topics.putGroup('t', 'fresh', { from: 'now' });
  const dueAtToo = (message) => [bodyOf(message), 'x-due-at' in headersOf(message)];
  expect(await client.drain('t@g', dueAtToo)).toEqual([
    ['a-late', true],
    ['a-new', false],
  ]);
  await client.topics.putGroup('t', 'g', { retries: 1 });
  expect([await client.drain('t@g'), await client.drain('t@fresh')]).toEqual([[], []]);

  await client.advance(30 * MINUTE);
  expect(await client.counts()).toMatchObject({ ready: 0, parked: 0 });
  await client.emit(['a']);
  await client.topics.put('t', { retentionMs: 0 });
  await client.emit(['b']);
  expect(await client.topics.get('t')).toMatchObject({ retained: 0, parked: 0 });
});

test('a filling group hands out each retained message once, in order and ahead of newer ones', async () => {
  const client = await startTopic();
  const old = range(5000).map((n) => `${n % 100 === 99 ? 'a' : 'b'}${n}`);
  await client.emit(old);
  const { topics, control } = client.broker.session();
  // All in one go, so that the newer message comes while the copying has only begun.
  await Promise.all([
    topics.putGroup('t', 'g'),
    topics.putGroup('t', 'h', { tags: ['a'] }),
    control.schedule([toTopic('a-new')]),
  ]);
  const all = [...old, 'a-new'];
  const some = all.filter((body) => body[0] === 'a');
  expect(await Promise.all([client.receiveAll('t@h', some.length), client.receiveAll('t@g', all.length)])).toEqual([
    some,
    all,
  ]);
  expect(await client.group('g')).toMatchObject({ filling: false, ready: 0, leased: all.length });
});

test('filling goes on after a restart, and ends with a purge', async () => {
  const client = await startTopic();
  const old = range(12_000).map((n) => `${n % 100 === 0 ? 'a' : 'b'}${n}`);
  await client.control.schedule(old.slice(0, 6000).map((body) => toTopic(body)));
  await client.control.schedule(old.slice(6000).map((body) => toTopic(body)));
  await client.settle();
  const session = client.broker.session();
  await Promise.all([session.topics.putGroup('t', 'purged'), session.purgeQueue('t@purged')]);
  const [, group] = await Promise.all([
    session.topics.putGroup('t', 'g', { tags: ['a'] }),
    session.topics.group('t', 'g'),
  ]);
  expect(group).toMatchObject({ filling: true });
  await client.broker.restart();
  await client.connect();
  expect(await client.drain('t@g')).toEqual(old.filter((body) => body[0] === 'a'));
  expect(await client.group('purged')).toMatchObject({ filling: false, ready: 0 });
});

test('groups that were filled with one message settle it apart', async () => {
  const client = await startTopic();
  await client.emit(['a']);
  const queues = await Promise.all(['g', 'h'].map((group) => client.topics.useGroup('t', group)));
  await client.settle();
  const { control } = client;
  const received = await Promise.all(queues.map((queue) => control.receive(queue, { max: 1, leaseMs: HOUR })));
  const acks = queues.map((queue, n) => control.dispose(queue, [received[n][0].receipt], { action: 'ack' }));
  expect(await Promise.all(acks)).toEqual([{ stale: [] }, { stale: [] }]);
});

test('a failure is retried from level 3 on, 16 times, and its dead letter keeps topic and tag', async () => {
  const client = await startTopic();
  await client.topics.putGroup('t', 'g');
  await client.emit(['a']);
  const minutes = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20, 30, 60, 120];
  for (const delayMs of [10 * SECOND, 30 * SECOND, ...minutes.map((n) => n * MINUTE)]) {
    await client.reject('t@g');
    await client.advance(delayMs - 1);
    expect(await client.topics.group('t', 'g')).toMatchObject({ ready: 0, retrying: 1, backlog: 1 });
    await client.broker.advance(1);
  }
  await client.reject('t@g');
  expect(await client.group('g')).toMatchObject({ backlog: 0, dead: 1 });
  const dead = await client.get('t@g@dead');
  expect(dead.fields).toMatchObject({ exchange: 't', routingKey: 'a' });
  client.channel.nack(dead);
  await client.settle();
  await client.control.startJob({ action: 'redrive', queue: 't@g@dead' });
  expect(await client.drain('t@g')).toEqual(['a']);
  expect(await client.topics.get('t')).toMatchObject({ retained: 1 });
});

test('a lease that runs out and a send-back both use up retries, and a requeue does not', async () => {
  const client = await startTopic();
  await client.topics.putGroup('t', 'g', { retries: 2 });
  await client.emit(['a']);
  const session = client.broker.session();
  const take = async () => {
    await client.settle();
    return (await session.get('t@g')).delivery;
  };
  session.settle((await take()).lease, 'requeue');
  await session.topics.sendBack((await take()).lease, { level: 1 });
  await client.advance(SECOND);
  for (const attempt of [3, 4]) {
    expect(await session.control.receive('t@g', { max: 1, leaseMs: MINUTE })).toMatchObject([{ attempt }]);
    await client.advance(MINUTE);
  }
  expect(await client.group('g')).toMatchObject({ backlog: 0, dead: 1 });
  await client.emit(['b']);
  await session.topics.sendBack((await take()).lease, 'dead-letter');
  expect(await client.drain('t@g@dead')).toEqual(['a', 'b']);
});

test('an ordered group keeps each queue number in order through a failure, also for what it held before', async () => {
  const client = await startTopic();
  for (const body of ['a1', 'a2', 'b1'])
    await client.emit([body], { headers: { 'x-rocketmq-queue': Number(body[0] === 'b') } });
  await client.topics.putGroup('t', 'loose');
  await client.topics.putGroup('t', 'g');
  await client.settle();
  await client.topics.useGroup('t', 'g', { ordered: true });
  await client.emit(['a3'], { headers: { 'x-rocketmq-queue': 0 } });
  expect(await (await client.consume('t@loose')).news()).toEqual(['a1', 'a2', 'b1', 'a3']);
  const consumer = await client.consume('t@g');
  expect(await consumer.news()).toEqual(['a1', 'b1']);
  consumer.channel.reject(consumer.messages[0], false);
  await client.advance(10 * SECOND);
  for (const next of ['a1*', 'a2', 'a3']) {
    expect(await consumer.news()).toEqual([next]);
    consumer.channel.ack(consumer.messages.at(-1));
  }
});

test('a typed topic takes only its kind', async () => {
  const client = await startTopic();
  const kinds = {
    normal: toTopic('a'),
    delayed: toTopic('a', { 'x-message-group': 'x' }, { when: { at: 0 } }),
    ordered: toTopic('a', { 'x-message-group': 'x' }),
    transactional: toTopic('a', {}, { when: { delayMs: 5 }, hold: {} }),
  };
  for (const type of ['any', ...Object.keys(kinds)]) {
    await client.topics.put('t', { type });
    for (const [kind, message] of Object.entries(kinds)) {
      const expected = type === 'any' || type === kind ? 'ok' : 'invalid-argument';
      expect(await outcomeOf(client.control.schedule([message])), `${kind} to ${type}`).toBe(expected);
    }
  }
  await client.topics.put('t', { type: 'delayed' });
  expect(await client.refusal((channel) => channel.publish('t', '', Buffer.from('now')))).toMatch(
    /^406 .*takes only delayed messages, and this is normal/,
  );
  for (const type of ['normal', 'ordered']) {
    await client.topics.put('t', { type });
    expect(await client.publish('t', '', 'numbered', { headers: { 'x-rocketmq-queue': 3 } })).toBe(true);
  }
});

test('first use creates, takes no step after that, and never takes over an exchange', async () => {
  const client = await startTopic(false);
  const { topics } = client;
  const first = topics.use('t');
  expect(topics.use('t')).toBe(first);
  expect(await topics.useGroup('t', 'g', { tags: ['a'] })).toBe('t@g');
  const { topology } = client.broker.server.broker.servicesOf('/').engine;
  const { version } = topology;
  expect(topics.use('t')).toBeUndefined();
  await topics.useGroup('t', 'g', { tags: ['a', 'a'], retries: 16 });
  expect(topology.version).toBe(version);

  await client.exchange('plain', 'topic');
  await client.exchange('fan', 'fanout');
  await expect(topics.use('plain')).rejects.toThrow(/an exchange has that name/);
  expect(await topics.put('plain')).toBe(true);
  const refused = [
    topics.put('fan'),
    topics.put('amq.topic'),
    topics.use('a@b'),
    topics.use(''),
    topics.put('t', { retentionMs: -1 }),
    topics.useGroup('t', 'g@dead'),
    topics.useGroup('t', 'g'.repeat(250)),
    topics.useGroup('t', 'g', { tags: ['a.#'] }),
    topics.putGroup('t', 'g', { retries: 1001 }),
  ];
  expect(await Promise.all(refused.map(outcomeOf))).toEqual([
    'conflict',
    'access-refused',
    ...Array(7).fill('invalid-argument'),
  ]);
});

test('first use can be switched off, and takes the rights of a declaration', async () => {
  const client = await startTopic({}, { autoCreateTopics: false });
  const { broker, topics } = client;
  expect(await Promise.all([topics.use('u'), topics.useGroup('t', 'g')].map(outcomeOf))).toEqual([
    'not-found',
    'not-found',
  ]);
  await topics.putGroup('t', 'g');
  await topics.putGroup('t', 'secret');
  await topics.put('hidden');
  await broker.addUser('reader', { '/': { read: '^t(@g)?$' } });
  await broker.addUser('owner', { '/': { configure: '^(t|hidden@g)$', read: '^hidden@g$' } });
  const topicsOf = async (user) => {
    const core = broker.server.broker;
    return core.openSession(await core.logIn({ user, password: user }, { address: '127.0.0.1' }), '/').topics;
  };
  const [reader, owner] = [await topicsOf('reader'), await topicsOf('owner')];
  expect(await reader.useGroup('t', 'g', { tags: [] })).toBe('t@g');
  expect(await reader.list()).toMatchObject([{ name: 't', groups: [{ name: 'g' }] }]);
  const refused = [
    reader.useGroup('t', 'g', { tags: ['a'] }),
    reader.useGroup('t', 'secret'),
    reader.use('u'),
    reader.put('t'),
    reader.get('hidden'),
    reader.group('t', 'secret'),
    reader.deleteGroup('t', 'g'),
    owner.putGroup('hidden', 'g'),
    owner.delete('t'),
  ];
  expect(new Set(await Promise.all(refused.map(outcomeOf)))).toEqual(new Set(['access-refused']));
});

test('deleting takes queues and retained messages along, and AMQP deletes only what it names', async () => {
  const client = await startTopic();
  const queues = async () => (await client.control.overview()).queues.map(({ definition }) => definition.name).sort();
  for (const group of ['g', 'h', 'i']) await client.topics.putGroup('t', group);
  await client.emit(['a']);
  await client.topics.deleteGroup('t', 'g');
  await client.channel.deleteQueue('t@h');
  await client.channel.deleteExchange('t');
  expect(await client.topics.list()).toEqual([]);
  expect(await queues()).toEqual(['t@h@dead', 't@i', 't@i@dead']);
  await client.topics.put('t');
  await client.emit(['b']);
  expect(await client.topics.putGroup('t', 'i')).toBe(true);
  expect(await client.drain('t@i')).toEqual(['a', 'b']);
  await client.topics.delete('t');
  expect(await queues()).toEqual(['t@h@dead']);
  expect(await client.counts()).toMatchObject({ ready: 0 });
});

test('topics and groups travel in a definitions file', async () => {
  const client = await startTopic({ type: 'delayed', retentionMs: HOUR });
  await client.topics.putGroup('t', 'g', { tags: ['a', 'b,c'], ordered: true, retries: 3 });
  await client.topics.putGroup('t', 'h');
  await client.broker.directory.putVhost('copy', {});
  const core = client.broker.server.broker;
  const [root, json] = [core.internalLogin('guest'), { jsonOf, tableOf }];
  const file = JSON.parse(JSON.stringify(await exportDefinitions(core, root, { vhost: '/', json })));
  expect(await importDefinitions(core, root, file, { vhost: 'copy', json })).toMatchObject({ unsupported: [] });
  expect(await client.broker.session('copy').topics.list()).toEqual(await client.topics.list());
});

test('retained messages have a metric of their own', async () => {
  const client = await startTopic();
  await client.topics.putGroup('t', 'g', { tags: ['a'] });
  await client.emit(['a', 'b', 'c']);
  await client.settle();
  expect(await scrape(client.broker)).toMatchObject({
    'tarry_retained_messages{vhost="/"}': 3,
    'tarry_messages{vhost="/",state="ready"}': 1,
  });
});

test('a deleted vhost leaves nothing of its topics, also if a group was filling and a message held', async () => {
  const { broker } = await start();
  await broker.directory.putVhost('shop');
  const { topics, control } = broker.session('shop');
  await topics.put('t');
  const [{ id }] = await control.schedule(range(2).map((body) => toTopic(body, {}, { hold: { checkAfterMs: 0 } })));
  await control.resolve({ id }, 'commit');
  await control.schedule(range(3000).map((body) => toTopic(body)));
  await broker.idle();
  await topics.putGroup('t', 'g');
  await broker.directory.deleteVhost('shop');
  await broker.idle();
  const store = broker.server.broker.storeOf('/');
  const { lanes, queues } = await store.counts();
  expect([...lanes, ...queues]).toEqual([]);
  expect(await store.pageMemos({ prefix: '', limit: 9 })).toEqual([]);
  await broker.directory.putVhost('shop');
  expect(await broker.session('shop').topics.list()).toEqual([]);
});
