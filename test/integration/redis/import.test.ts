import { hash } from 'node:crypto';
import { expect, it } from 'vitest';
import { freePorts } from '../../../bench/servers/host.ts';
import { startCli, words } from '../../cli/run.ts';
import { DAY, HOUR, START, startBroker } from '../../support/broker.ts';
import { startTarry } from '../../support/process.ts';
import { startRedis } from '../../support/redis.ts';
import { certificates } from '../operating/certificates.ts';
import { numbers, until } from '../rabbitmq/kit.ts';
import { afterCommits, clientOf, pendingIn, runImport } from './kit.ts';

const LATER = START + HOUR;

async function setUp(more) {
  const [redis, broker] = await Promise.all([startRedis(more), startBroker()]);
  const run = (line, node = broker.server) => runImport(node, redis.url, line);
  return { redis, broker, run, tarry: await clientOf(broker.server) };
}

it('moves members of any bytes at their times, from a Redis that is full, after a dry run that changes nothing', async () => {
  const { redis, broker, run, tarry } = await setUp();
  const [binary, long] = [Buffer.from([0xff, 0, 0xfe]), 'x'.repeat(300)];
  const seconds = LATER / 1000;
  await redis.client.zadd(
    'z',
    `${seconds}.123`,
    '007',
    `${seconds}.0001`,
    '订单',
    seconds,
    binary,
    seconds,
    long,
    seconds,
    '',
  );

  const dry = await run('--zset z --dry-run', { httpPort: (await freePorts(1))[0] });
  expect(dry).toMatchObject({ code: 0, stderr: expect.stringContaining('5 members, with scores in seconds') });
  expect(dry.stdout).toMatch(/jobs +z:007 +2030-01-01T01:00:00.123Z +007/);
  expect([await redis.client.keys('*'), await redis.client.zcard('z')]).toEqual([['z'], 5]);

  await redis.client.config('SET', 'maxmemory', 1);
  expect(await run('--zset z')).toMatchObject({ code: 0, stdout: 'Moved 5 members.\n' });
  const hashed = (member) => `z:sha256:${hash('sha256', member)}`;
  expect(await pendingIn(tarry)).toEqual({
    'z:007': LATER + 123,
    'z:订单': LATER + 1,
    ...Object.fromEntries([binary, long, ''].map((member) => [hashed(member), LATER])),
  });
  expect(await tarry.get({ key: hashed(binary) })).toMatchObject({ bodyBase64: binary.toString('base64') });
  expect(await redis.client.keys('*')).toEqual([]);
  expect((await run('--zset z')).stdout).toContain('Nothing to do');
  expect(await broker.counts()).toMatchObject({ scheduled: 5, ready: 0 });
});

it('refuses a set whose unit is in doubt, until it is stated', async () => {
  const { redis, broker, run } = await setUp();
  for (const [score, flags, why] of [
    [0, '', /such as 0, too small/],
    ['-inf', '', /too small/],
    [LATER / 1000, '', /--unit mixed/],
    [LATER / 1000, '--unit milliseconds', /in seconds rather than/],
    [0, '--unit seconds', /in milliseconds rather than/],
    [202703071621, '--unit mixed', /neither/],
    [LATER * 1000, '', /neither/],
    ['+inf', '--unit mixed', /such as inf, in neither/],
  ]) {
    await redis.client.zadd('z', LATER, 'good', score, 'odd');
    expect(await run(`--zset z ${flags}`)).toMatchObject({ code: 2, stderr: expect.stringMatching(why) });
  }
  expect(await broker.counts()).toMatchObject({ scheduled: 0, ready: 0 });

  await redis.client.zadd('z', LATER / 1000, 'odd', 0, 'now');
  const { stdout } = await run('--zset z --unit mixed --json');
  expect(JSON.parse(stdout)).toEqual({
    members: 3,
    overdue: expect.any(Number),
    unit: 'mixed',
    moved: 3,
    changed: 0,
    left: 0,
  });
  expect(await broker.counts()).toMatchObject({ scheduled: 2, ready: 1 });
});

it('follows members that change, go or come back during the move', async () => {
  const { redis, broker, run, tarry } = await setUp();
  const { client } = redis;
  await client.zadd('z', ...['later', 'gone', 'back', 'same', 'spoilt'].flatMap((member) => [LATER, member]));
  const relay = await afterCommits(
    () => broker.server,
    [
      async () => {
        expect(await client.zcard('z')).toBe(5);
        await client.zrem('z', 'gone', 'back');
        await client.zadd('z', LATER + DAY, 'later', LATER, 'back', LATER, 'new', 7, 'spoilt');
      },
      () => client.zadd('z', LATER + 1, 'same'),
    ],
  );
  const { code, stdout } = await run("--zset z --key-prefix '' --json", relay);
  expect([code, JSON.parse(stdout)]).toMatchObject([1, { moved: 5, changed: 3, left: 1 }]);
  expect(await pendingIn(tarry)).toEqual({ later: LATER + DAY, back: LATER, same: LATER + 1, new: LATER });
  expect(await client.zrange('z', 0, -1)).toEqual(['spoilt']);
});

it('leaves an unfinished batch to its owner, and does not send what was removed since', async () => {
  const { redis, broker, run } = await setUp();
  await redis.client.zadd('z', LATER / 1000, 'first');
  const fillUp = async () => {
    await broker.session().admin.setLimits({ pending: 1 });
    await redis.client.zadd('z', 1e9, 'overdue', LATER / 1000, 'future');
  };
  const { stderr } = await run('--zset z', await afterCommits(() => broker.server, [fillUp]));
  expect(stderr).toMatch(/limit of 1 pending.*this run has moved 1 member/);
  await broker.session().admin.setLimits({ pending: 100 });
  expect(await run('--zset z --key-prefix other:')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is being moved by an import by guest for jobs'),
  });

  await redis.client.del('z');
  expect(await run('--zset z')).toMatchObject({ code: 0 });
  expect(await broker.counts()).toMatchObject({ scheduled: 1, ready: 0 });
  expect(await redis.client.keys('*')).toEqual([]);
});

it('doubles and loses nothing when Tarry and Redis are killed after a commit, and two runs finish together', async () => {
  const redis = await startRedis();
  let node = await startTarry();
  await clientOf(node);
  // A key would hide a message that is scheduled twice, but not one that has fallen due.
  const scoreOf = (index) => (index % 1000 === 999 ? Date.now() + DAY : 1e12 + index);
  await redis.client.zadd('z', ...numbers(4000).flatMap((member, index) => [scoreOf(index), member]));
  const relay = await afterCommits(() => node, [() => node.kill().then(() => 'lose'), () => {}, () => redis.kill()]);
  const run = () => runImport(relay, redis.url, '--zset z');

  expect(await run()).toMatchObject({ stderr: expect.stringContaining('this run has moved 0 members') });
  node = await startTarry({ data: node.data });
  expect(await run()).toMatchObject({
    code: 4,
    stderr: expect.stringMatching(/no connection to redis:.*moved 1,000 members/),
  });
  await redis.start();
  expect(await redis.client.zcard('z')).toBe(3000);
  expect(await Promise.all([run(), run()])).toMatchObject([{ code: 0 }, { code: 0 }]);

  const tarry = await clientOf(node);
  await until(async () => expect(await tarry.stats()).toMatchObject({ scheduled: 4, ready: 3996 }));
  expect(await redis.client.keys('*')).toEqual([]);
});

it('sets a timer for each key that will expire, and leaves the keys alone', async () => {
  const { redis, broker, run, tarry } = await setUp();
  const fill = redis.client
    .pipeline()
    .set('s:never', 1)
    .set('s:far', 1, 'PX', 4000 * DAY)
    .set('other', 1, 'PX', HOUR);
  for (const name of numbers(1500)) fill.set(`s:${name}`, 1, 'PX', HOUR);
  await fill.exec();
  const figures = async (flags) => JSON.parse((await run(`--expiring s:* --json ${flags}`)).stdout);

  expect(await figures('--dry-run')).toMatchObject({ keys: 1500, withoutExpiry: 1, tooFar: 1 });
  expect(await figures('')).toMatchObject({ scheduled: 1500 });
  expect(await figures('')).toMatchObject({ scheduled: 0, replaced: 1500 });
  expect(await figures('--mode keep')).toMatchObject({ scheduled: 0, kept: 1500 });
  const { body, dueAt } = await tarry.get({ key: 's:7' });
  expect(body).toBe('s:7');
  expect(Date.parse(dueAt)).toBeGreaterThanOrEqual(START + (await redis.client.pttl('s:7')));
  expect(Date.parse(dueAt)).toBeLessThanOrEqual(LATER);
  expect([await redis.client.dbsize(), (await broker.counts()).scheduled]).toEqual([1503, 1500]);
});

it('logs in over TLS as a user with only the rights that the manual lists, and shows no password', async () => {
  const { authority, issue } = await certificates();
  const [server, [port]] = [issue('redis'), await freePorts(1)];
  const tls = `--tls-port ${port} --tls-cert-file ${server.cert} --tls-key-file ${server.key} --tls-ca-cert-file ${authority.cert}`;
  const { redis, broker, tarry } = await setUp(words(tls));
  const rights =
    '~z ~z:tarry-move +select +eval +exists +del +zcard +zcount +zrange +zrangebyscore +zscore +zrem +hget +hgetall +hset +hdel';
  await redis.client.acl('SETUSER', 'mover', 'on', '>s3cret/%@', ...words(rights));
  await redis.client.multi().select(2).zadd('z', LATER, 'a').exec();
  const files = `--redis-ca-file ${authority.cert} --redis-cert-file ${issue('mover').both}`;
  const run = (database, flags, password = 's3cret/%@') =>
    runImport(broker.server, `rediss://mover@127.0.0.1:${port}/${database}`, flags, { REDISCLI_AUTH: password });

  const failures = [
    await run(2, '--zset z'),
    await run(2, `--zset z ${files}`, 's3cret-not'),
    await run(2, `--zset y ${files}`),
    await run(99, `--zset z ${files}`),
  ];
  expect(failures.map(({ code, stderr }) => [code, stderr])).toEqual([
    [4, expect.stringContaining('certificate')],
    [5, expect.stringContaining('WRONGPASS')],
    [5, expect.stringContaining('NOPERM')],
    [1, expect.stringContaining('out of range')],
  ]);
  expect(JSON.stringify(failures)).not.toContain('s3cret');
  expect(await run(2, `--zset z ${files}`)).toMatchObject({ code: 0 });
  expect(await pendingIn(tarry)).toEqual({ 'z:a': LATER });
});

it('works on the node of a Cluster that has the set', async () => {
  const [busPort] = await freePorts(1);
  const { redis, run, tarry } = await setUp(words(`--cluster-enabled yes --cluster-port ${busPort}`));
  await redis.client.call('CLUSTER', 'ADDSLOTSRANGE', 0, 16383);
  await until(async () => expect(await redis.client.cluster('INFO')).toContain('cluster_state:ok'));
  for (const name of ['z', 'a{b}']) {
    await redis.client.zadd(name, LATER, 'm');
    expect(await run(`--zset ${name}`)).toMatchObject({ code: 0 });
  }
  expect(await pendingIn(tarry)).toEqual({ 'z:m': LATER, 'a{b}:m': LATER });
  expect((await run('--expiring *')).stderr).toContain('one node of a Cluster');
});

it.each([
  ['', /name a file/],
  ['a.csv --zset z', /--zset needs --redis/],
  ['a.csv --redis URL', /do not go together/],
  ['--redis URL --queue q', /needs --zset NAME or --expiring/],
  ['--redis URL --zset z', /needs --queue/],
  ['--redis URL --zset z --queue q --plus 1h', /--plus is for a file/],
  ['--redis URL --zset z --expiring * --queue q', /do not go together/],
  ['--redis URL/s3cret --zset z --queue q', /expected a URL/],
  ['--redis URL --zset z --queue q --redis-ca-file ca.pem', /rediss:/],
])('refuses import %s', async (line, why) => {
  const [port] = await freePorts(1);
  const { code, stderr } = await startCli(words(`import ${line.replace('URL', `redis://:s3cret@127.0.0.1:${port}`)}`))
    .ended;
  expect([code, stderr]).toEqual([2, expect.stringMatching(why)]);
  expect(stderr).not.toContain('s3cret');
});
