import { expect, test } from 'vitest';
import { trapCommit } from '../../../faults/network/commit-trap.ts';
import { Wants } from '../../../src/core/engine/step.ts';
import { Fenced } from '../../../src/core/errors.ts';
import { PostgresStore } from '../../../src/store/postgres/postgres-store.ts';
import { newSchema } from '../../support/postgres.ts';
import { startTarry } from '../../support/process.ts';
import {
  connect,
  http,
  logOf,
  ownPostgres,
  primaryAndStandby,
  startProxiedNode,
  statsOf,
  until,
  untilReadiness,
} from './nodes.ts';

const WAITING = `from pg_stat_activity where wait_event = 'SyncRep'`;

test.for(['before', 'after'])('a link cut just %s COMMIT gives one copy, a confirm and one delivery', async (when) => {
  const node = await startProxiedNode((await newSchema()).url);
  const client = await connect(node);
  await client.channel.assertQueue('q');
  const cut = trapCommit(node.proxy, when, 'in-doubt').then((pair) => pair.cut());
  expect(await Promise.all([client.send('q', 'in-doubt'), cut])).toEqual([true, undefined]);
  expect(await client.drain('q')).toEqual(['in-doubt']);

  // With a consumer waiting, the same commit holds the lease.
  const got = [];
  await client.channel.consume('q', (message) => got.push([String(message.content), message.fields.redelivered]));
  const cutAgain = trapCommit(node.proxy, when, 'in-doubt').then((pair) => pair.cut());
  expect(await Promise.all([client.send('q', 'in-doubt'), cutAgain])).toEqual([true, undefined]);
  await until(() => expect(got).toEqual([['in-doubt', false]]));
  expect(await statsOf(node)).toMatchObject({ ready: 0, leased: 1 });
});

test('a commit that the primary shows is not confirmed until the standby has it', async () => {
  const { primary, standby } = await primaryAndStandby();
  const [node, other] = await Promise.all([startTarry({ store: primary.url }), startTarry({ store: primary.url })]);
  const client = await connect(node);
  await client.channel.assertQueue('q');
  const copies = async (server) => (await server.query('select from tarry.contents')).length;
  const waiter = (...except) =>
    until(async () => {
      const [{ pid }] = await primary.query(`select pid ${WAITING} and pid <> all ($1)`, [except]);
      return pid;
    });

  await standby.stop();
  const confirmed = client.send('q', 'unreplicated');
  // Either way of ending the wait makes the commit visible, and a cancel even reports success.
  const first = await waiter();
  await primary.query('select pg_cancel_backend($1)', [first]);
  const second = await waiter(first);
  expect(await copies(primary)).toBe(1);
  await primary.query('select pg_terminate_backend($1)', [second]);
  await waiter(first, second);
  await untilReadiness([node], 503);
  expect(client.events).not.toContain('confirmed');

  await standby.resume();
  expect(await confirmed).toBe(true);
  await until(async () => expect(await copies(standby)).toBe(1));
  expect(await (await connect(other)).drain('q')).toEqual(['unreplicated']);
});

test('commits wait for the standby although the default of the server is not to', async () => {
  const { primary, standby } = await primaryAndStandby();
  await primary.query('alter database postgres set synchronous_commit = off');
  const node = await startTarry({ store: primary.url });
  const client = await connect(node);
  await client.channel.assertQueue('q');
  await standby.stop();
  const confirmed = client.send('q', 'durable');
  await until(async () => expect(await primary.query(`select ${WAITING}`)).toHaveLength(1));
  expect(client.events).not.toContain('confirmed');
  await standby.resume();
  expect(await confirmed).toBe(true);
});

test('a node tells its clients when the database comes back without commits that it had seen', async () => {
  const primary = await ownPostgres();
  const behind = await ownPostgres({ standbyOf: primary });
  const node = await startTarry({
    store: `postgres://tarry@127.0.0.1:${primary.port},127.0.0.1:${behind.port}/postgres`,
  });
  await until(() => behind.query('select from tarry.commits'));
  await behind.stop();
  const client = await connect(node);
  await client.channel.assertQueue('q');
  await primary.stop('immediate');
  await behind.resume();
  await behind.query('select pg_promote()');
  expect((await client.closed).message).toMatch(/320.*lost commits/);
  await untilReadiness([node], 200);
  expect((await http(node, 'PUT', '/v1/queues/q', {})).status).toBe(200);
  expect(logOf(node)).toContain('lost commits');
});

test('a step that throws gives the lock up, and a node that learns of its end by a read takes no more steps', async () => {
  const { url, sql } = await newSchema();
  const open = () => PostgresStore.open({ url, log: { info() {}, warn() {}, error() {}, debug() {} } });
  const store = await open();
  const fail = () => {
    throw new Error('a bug');
  };
  try {
    await expect(store.step(new Wants(), fail)).rejects.toThrow('a bug');
    await store.counts();
    expect(
      await sql(`select from pg_stat_activity where application_name = $1 and state ~ 'transaction'`, [
        `tarry ${store.node}`,
      ]),
    ).toEqual([]);

    // Unheard notifications leave the read to find out.
    await sql(`insert into commits select number + 1, 'other', since, jsonb_set(summary::jsonb, '{nodes}', '[]')::text
      from commits order by number desc limit 1`);
    await expect(store.counts()).rejects.toThrow('silent for too long');
    await expect(store.step(new Wants(), fail)).rejects.toThrow(Fenced);
  } finally {
    await store.close();
  }
});

test('a stop interrupts a rejoin that waits for an absent standby', async () => {
  const { primary, standby } = await primaryAndStandby();
  const node = await startTarry({ store: primary.url });
  await standby.stop();
  await primary.query(`set synchronous_commit = local; insert into tarry.commits
    select number + 1, 'other', since, jsonb_set(summary::jsonb, '{nodes}', '[]')::text
    from tarry.commits order by number desc limit 1`);
  await until(async () => expect(await primary.query(`select ${WAITING}`)).toHaveLength(1));
  await node.stop();
  // Left to itself, the rejoin would end by saying that it cannot join yet.
  expect(logOf(node)).toMatch(/joining again.*\nstopping\nstopped$/);
});
