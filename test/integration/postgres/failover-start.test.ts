import { execFileSync } from 'node:child_process';
import { chown, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { trapCommit } from '../../../faults/network/commit-trap.ts';
import { refusalOf } from '../../process/refusal.ts';
import { startLink } from '../../support/link.ts';
import { newSchema } from '../../support/postgres.ts';
import { startTarry } from '../../support/process.ts';
import { connect, logOf, ownPostgres, startNodes, startProxiedNode, statsOf, until, untilReadiness } from './nodes.ts';

/** The rules of access are read again only at a start. */
async function restartWithRules(postgres, rules) {
  await writeFile(join(postgres.directory, 'pg_hba.conf'), rules.join('\n'));
  await postgres.stop();
  await postgres.resume();
}

test('nodes start together on an empty database, and refuse a newer schema', async () => {
  const { url, sql } = await newSchema();
  const nodes = await startNodes(url, 4);
  expect(await sql('select from nodes')).toHaveLength(4);
  for (const node of nodes) expect(await node.stop()).toEqual({ code: 0, signal: null });
  expect(await sql('select from nodes')).toEqual([]);
  expect(nodes.map(logOf).join()).not.toContain('fsync');

  await sql('insert into migrations values (1000)');
  expect(await refusalOf({ store: url })).toMatch(/has version 1000.*upgrade Tarry/);
});

test('a database that cannot be reached is reported in one line, with no password', async () => {
  const proxy = await startLink({ port: Number(new URL(inject('postgres')).port) });
  const store = `postgres://tarry:s3cret@127.0.0.1:${proxy.port}/postgres`;
  const start = `tarry: cannot use postgres://127.0.0.1:${proxy.port}/postgres: `;
  proxy.reset();
  expect(await refusalOf({ store })).toMatch(new RegExp(`^${start}\\w+ E(CONNRESET|PIPE)[ \\d.:]*$`));
  proxy.silence();
  expect(await refusalOf({ store })).toBe(`${start}no answer within 3000 ms`);
  const unescaped = await refusalOf({ store: `postgres://127.0.0.1:${proxy.port}/s3cret@127.0.0.1/postgres` });
  expect(unescaped).toContain('percent-encoded');
  expect(unescaped).not.toContain('s3cret');
});

test('passwords, rights, PG variables, fsync and a database for a vhost', async () => {
  const postgres = await ownPostgres({ settings: { fsync: 'off' } });
  await postgres.query(`create role shop login password 's3cret'`);
  await restartWithRules(postgres, ['host all tarry 127.0.0.1/32 trust', 'host all all 127.0.0.1/32 scram-sha-256']);
  const at = `127.0.0.1:${postgres.port}`;
  const refusals = await Promise.all(
    ['shop:wr0ng', 'shop', 'shop:s3cret'].map((login) => refusalOf({ store: `postgres://${login}@${at}/postgres` })),
  );
  expect(refusals.map((line) => line.replace(`tarry: cannot use postgres://${at}/postgres: `, ''))).toEqual([
    'password authentication failed for user "shop"',
    'it asks for a password: give one in the URL or PGPASSWORD',
    'permission denied for database postgres: let the role create the schema tarry, or make it the owner of that schema',
  ]);

  await postgres.query('create schema tarry authorization shop');
  await postgres.query('create database own owner shop');
  const env = {
    PGHOST: '127.0.0.1',
    PGPORT: String(postgres.port),
    PGUSER: 'shop',
    PGPASSWORD: 's3cret',
    PGDATABASE: 'postgres',
  };
  const node = await startTarry({ store: 'postgres://', env, args: ['--vhost-stores', 'big=postgres:///own'] });
  expect(logOf(node)).toContain('the database has fsync off');
  const big = await connect(node, 'big');
  await big.channel.assertQueue('q');
  expect(await big.send('q', 'elsewhere')).toBe(true);
  expect(await postgres.query('select from tarry.contents')).toEqual([]);
  const second = await startTarry({ store: `postgres://shop:s3cret@${at}/own`, args: ['--vhosts', 'big'] });
  expect(await statsOf(second, '?vhost=big')).toMatchObject({ ready: 1 });

  // Losing one vhost's database leaves the other at work.
  const small = await connect(node);
  await postgres.query('alter database own allow_connections false');
  await postgres.query(`select pg_terminate_backend(pid) from pg_stat_activity where datname = 'own'`);
  await until(() => expect(logOf(node)).toContain('is not currently accepting connections'));
  expect(await small.send('nowhere', 'still served')).toBe(true);
  await postgres.query('alter database own allow_connections true');
  await untilReadiness([node], 200);
  expect(await big.drain('q')).toEqual(['elsewhere']);
  expect(JSON.stringify(node.logs)).not.toContain('s3cret');
});

test('sslmode means what it does to psql', async () => {
  const postgres = await ownPostgres();
  const [key, certificate] = ['server.key', 'server.crt'].map((name) => join(postgres.directory, name));
  const subject = ['-subj', '/CN=database', '-addext', 'subjectAltName=IP:127.0.0.1'];
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1'.split(' ');
  execFileSync('openssl', [...request, ...subject, '-keyout', key, '-out', certificate], { stdio: 'pipe' });
  const { uid, gid } = await stat(postgres.directory);
  await chown(key, uid, gid);
  const store = (query) => `postgres://secure@127.0.0.1:${postgres.port}/postgres?${query}`;
  const expectStart = async (options) => {
    const node = await startTarry(options);
    await node.stop();
    expect(logOf(node)).toBe('ready\nstopping\nstopped');
  };
  await postgres.query('create role secure login superuser');

  await expectStart({ store: store('sslmode=prefer') });
  expect(await refusalOf({ store: store('sslmode=require') })).toContain('does not support SSL');
  await postgres.query('alter system set ssl = on');
  await restartWithRules(postgres, ['host all tarry 127.0.0.1/32 trust', 'hostssl all all 127.0.0.1/32 trust']);

  await expectStart({ store: store('sslmode=require') });
  await expectStart({ store: store(`sslmode=verify-full&sslrootcert=${certificate}`) });
  await expectStart({ store: store(''), env: { PGSSLMODE: 'verify-ca', PGSSLROOTCERT: certificate } });
  expect(await refusalOf({ store: store('sslmode=verify-full') })).toContain('self-signed certificate');
  expect(await refusalOf({ store: store('sslmode=disable') })).toContain('no encryption');
  expect(await refusalOf({ store: store('sslmode=yes') })).toContain('sslmode is one of');
});

// A stop that had to be forced has the exit code 1.
test.for(['reset', 'silence'])(
  'SIGTERM stops a node whose link has met a %s, with a publish under way',
  async (fault) => {
    const node = await startProxiedNode((await newSchema()).url);
    const client = await connect(node);
    await client.channel.assertQueue('q');
    const holding = trapCommit(node.proxy, 'before', 'under-way');
    const confirmed = client.send('q', 'under-way');
    await holding;
    node.proxy[fault]();
    if (fault === 'reset') await untilReadiness([node], 503);
    expect(await node.stop()).toEqual({ code: 0, signal: null });
    expect(await confirmed).toBe(false);
  },
);

test('idle nodes send nothing but their heartbeats', async () => {
  const { url, sql } = await newSchema();
  const nodes = await Promise.all([startProxiedNode(url), startProxiedNode(url)]);
  const client = await connect(nodes[0]);
  await client.channel.assertQueue('q');
  await client.channel.consume('q', () => {});
  await client.send('q', 'later', { headers: { 'x-deliver-in': '1h' } });
  const beats = async () => Number((await sql('select sum(beats) from nodes'))[0].sum);
  let statements = 0;
  for (const { proxy } of nodes) {
    proxy.onRequest = (chunk) => {
      if ('QP'.includes(String.fromCharCode(chunk[0]))) statements++;
    };
  }
  const afterBeats = async (count) => {
    const from = await beats();
    await until(async () => expect(await beats()).toBeGreaterThanOrEqual(from + count));
    return { beats: await beats(), statements };
  };
  const before = await afterBeats(2);
  const after = await afterBeats(6);
  // Each node may have one on its way.
  expect(after.statements - before.statements).toBeLessThanOrEqual(after.beats - before.beats + nodes.length);
  expect(after.statements).toBeGreaterThan(before.statements);
});
