import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { jsonOf, tableOf } from '../../src/api/headers.ts';
import { exportDefinitions, importDefinitions } from '../../src/core/admin/definitions.ts';
import { MINUTE } from '../support/broker.ts';
import { connectClient } from '../support/client.ts';
import { EVERYTHING, startAdmin } from './admin-setup.ts';

const json = { jsonOf, tableOf };
const load = (client, file, vhost) => importDefinitions(client.core, client.root, file, { vhost, json });
const save = (client, vhost) => exportDefinitions(client.core, client.root, { vhost, json });

function hashed(name, algorithm, tags) {
  const salt = Buffer.from('salt');
  const digest = createHash(algorithm).update(salt).update(`${name}'s`).digest();
  const password_hash = Buffer.concat([salt, digest]).toString('base64');
  return { name, password_hash, hashing_algorithm: `rabbit_password_hashing_${algorithm}`, tags };
}

const vhost = 'shop';
const flags = { vhost, durable: true, auto_delete: false };
const SHOP = {
  rabbit_version: '4.2.5',
  users: [hashed('ann', 'sha256', ['monitoring']), hashed('ben', 'sha512', 'management, policymaker')],
  vhosts: [
    {
      name: vhost,
      limits: [['max-queues', 9]],
      metadata: { description: 'Orders', tags: [], default_queue_type: 'classic' },
    },
  ],
  permissions: [{ user: 'guest', vhost, ...EVERYTHING }],
  topic_permissions: [],
  parameters: [{ vhost, component: 'vhost-limits', name: 'limits', value: { 'max-queues': 9, 'max-connections': -1 } }],
  policies: [
    { vhost, name: 'cap', pattern: '^due$', 'apply-to': 'queues', definition: { 'max-length': 1 }, priority: 3 },
  ],
  queues: [
    { ...flags, name: 'due', arguments: [] },
    { ...flags, name: 'safe', type: 'quorum', arguments: {} },
  ],
  exchanges: [{ ...flags, name: 'later', type: 'x-delayed-message', arguments: { 'x-delayed-type': 'headers' } }],
  bindings: [
    { vhost, source: 'later', destination: 'due', destination_type: 'queue', routing_key: '', arguments: { n: 1 } },
  ],
};
const IN_SHOP = { policies: 1, exchanges: 1, queues: 2, bindings: 1, limits: 1 };

test('a file imports whole and again, and its users, delayed exchange and policy work', async () => {
  const client = await startAdmin();
  const report = { imported: { vhosts: 1, users: 2, permissions: 1, ...IN_SHOP }, unsupported: [] };
  expect(await load(client, SHOP)).toEqual(report);
  await client.settle();
  const shop = await connectClient(client.broker, '/shop');
  for (const n of [0, 1, 1, 2]) await shop.publish('later', '', `n=${n}`, { headers: { 'x-delay': MINUTE, n } });
  expect(await load(client, SHOP)).toEqual(report);
  expect(await shop.drain('due')).toEqual([]);
  await shop.advance(MINUTE + 1);
  expect(await shop.drain('due')).toEqual(['n=1']);

  expect((await client.logIn('ann', "ann's")).roles).toEqual(['monitoring']);
  const ben = await client.logIn('ben', "ben's");
  expect(ben.roles).toEqual(['management', 'policymaker']);
  expect((await client.adminOf(vhost).describe()).queues[1].rules.type).toBe('quorum');
  expect((await client.adminOf(vhost).settings()).limitsSet).toEqual({ queues: 9 });
  await expect(importDefinitions(client.core, ben, SHOP, { json })).rejects.toThrow(/administrator/);
  await expect(exportDefinitions(client.core, ben, { json })).rejects.toThrow(/administrator/);
});

test('an export rebuilds the same definitions in another broker, or in another vhost', async () => {
  const [first, second] = await Promise.all([startAdmin(), startAdmin()]);
  await load(first, { ...SHOP, users: [...SHOP.users, { name: 'cy', password: 'typed' }, { name: 'certified' }] });
  const { queue } = await first.queue('', {}, { exclusive: true });
  await first.channel.bindQueue(queue, 'amq.fanout', '');
  const file = JSON.parse(JSON.stringify(await save(first)));
  expect(file.queues.map(({ name }) => name)).toEqual(['due', 'safe']);
  expect(JSON.stringify(file)).not.toContain('typed');
  expect((await load(second, file)).unsupported).toEqual([]);
  expect(await save(second)).toEqual(file);
  expect((await second.logIn('cy', 'typed')).user).toBe('cy');

  const inside = await save(first, vhost);
  expect(await load(second, inside, '/')).toMatchObject({ imported: IN_SHOP, unsupported: [] });
  expect(await save(second, '/')).toEqual(inside);
  const { unsupported } = await load(second, { users: SHOP.users, metadata: { default_queue_type: 'quorum' } }, '/');
  expect(unsupported.map(({ name }) => name)).toEqual(['ann', 'ben', 'metadata']);
});

test('whatever cannot be honoured is listed, and the rest is imported', async () => {
  const client = await startAdmin();
  await client.queue('taken');
  const at = { vhost: '/' };
  const report = await load(client, {
    rabbit_version: '3.13.0',
    vhosts: [{ name: 'q', metadata: { default_queue_type: 'quorum' } }],
    users: [
      { name: 'limited', tags: ['impersonator'], limits: { 'max-channels': 1 } },
      { name: 'odd', password_hash: 'AAAA', hashing_algorithm: 'bcrypt' },
      { name: 'torn', password_hash: 'AAAA' },
    ],
    permissions: [{ ...at, user: 'torn', ...EVERYTHING }],
    topic_permissions: [{ ...at, user: 'odd', exchange: 'amq.topic', write: '^a', read: '^a' }],
    policies: [
      { ...at, name: 'ha', pattern: '', definition: { 'ha-mode': 'all', 'max-length': 5 } },
      { ...at, name: 'poison', pattern: '', priority: 8, definition: { 'delivery-limit': 3, 'max-length': 1 } },
      { ...at, name: 'retain', pattern: '', priority: 9, definition: { 'max-age': '7D', 'max-length-bytes': 1 } },
    ],
    exchanges: [{ ...at, name: 'hash', type: 'x-consistent-hash' }],
    queues: [
      { ...at, name: 'log', arguments: { 'x-queue-type': 'stream' } },
      { ...at, name: 'taken', arguments: { 'x-max-length': 1 } },
      { ...at, name: 'slow', arguments: { 'x-message-deduplication': true, note: 'mine' }, durabel: false },
      { vhost: 'absent', name: 'lost' },
    ],
    bindings: [{ ...at, source: 'hash', destination: 'slow', destination_type: 'queue', routing_key: '1' }],
    parameters: [
      { ...at, component: 'shovel', name: 'out', value: { 'dest-uri': 'amqp://u:hidden@example.test' } },
      { ...at, component: 'operator_policy', name: 'cap', value: {} },
    ],
    global_parameters: [{ name: 'cluster_name', value: 'one' }],
    novelties: [{}],
  });
  expect(report.unsupported.map(({ outcome, kind, name, reason }) => `${outcome} ${kind} ${name}: ${reason}`)).toEqual(
    [
      /^partial vhost q: .*default queue type/,
      /^partial user limited: .*"max-channels".*"impersonator"/,
      /^partial user odd: .*"bcrypt"/,
      /^skipped user torn: .*hash/,
      /^skipped permission torn: /,
      /^skipped topic-permission odd: .*"amq.topic"/,
      /^partial policy ha: .*"ha-mode"/,
      /^partial policy poison: .*quorum queues alone/,
      /^skipped policy retain: .*streams/,
      /^skipped exchange hash: .*x-consistent-hash/,
      /^skipped queue log: streams/,
      /^skipped queue taken: inequivalent arg 'x-max-length'/,
      /^partial queue slow: Tarry keeps "x-message-deduplication" among.*"durabel"/,
      /^skipped queue lost: vhost 'absent' not found/,
      /^skipped binding hash -> slow \(1\): no exchange 'hash'/,
      /^skipped parameter out: "shovel"/,
      /^skipped parameter cap: operator policies/,
      /^skipped parameter cluster_name: /,
      /^skipped section novelties: /,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(JSON.stringify(report)).not.toContain('hidden');
  expect(report.imported).toMatchObject({ vhosts: 1, users: 2, permissions: 0, policies: 2, queues: 1, bindings: 0 });
  expect((await client.admin.describe()).queues.map(({ rules }) => rules.lengthMax)).toEqual([5, 5]);
});

test('a file of the wrong shape is refused with the place, and nothing of it is imported', async () => {
  const client = await startAdmin();
  const before = await save(client);
  const withQueue = (queue) => ({ ...SHOP, queues: [...SHOP.queues, { vhost, name: 'q', ...queue }] });
  for (const [file, complaint, into] of [
    [[], 'the file must be a JSON object'],
    [{ name: 'a package' }, 'the file has none of the sections'],
    [{ ...SHOP, bindings: {} }, 'bindings must be a list'],
    [withQueue({ name: 7 }), 'queues[2].name must be text'],
    [withQueue({ name: 'q'.repeat(256) }), 'queues[2].name is over 255 bytes'],
    [withQueue({ durable: 'yes' }), 'queues[2].durable must be true or false'],
    [withQueue({ arguments: { n: 2 ** 60 } }), 'queues[2].arguments'],
    [withQueue({ vhost: null }), 'queues[2].vhost is missing'],
    [withQueue({ vhost: 'second' }), 'queues[2].vhost is a second vhost', '/'],
    [SHOP, "vhost 'absent' not found", 'absent'],
  ]) {
    await expect(load(client, file, into)).rejects.toThrow(complaint);
  }
  expect(await save(client)).toEqual(before);
});
