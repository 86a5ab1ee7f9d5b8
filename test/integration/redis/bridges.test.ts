import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { HOUR, START } from '../../support/broker.ts';
import { startTarry } from '../../support/process.ts';
import { startRedis } from '../../support/redis.ts';
import { bridged, numbers, parkedIn, statusOf, until } from '../rabbitmq/kit.ts';
import { clientOf, pendingIn, polling } from './kit.ts';

const LATER = START + HOUR;

it.each([false, true])('keeps emptying a set, also through an outage (two nodes: %s)', async (cluster) => {
  const redis = await startRedis();
  const { client } = redis;
  await client.zadd('z', ...numbers(2500).flatMap((member) => [1e9, member]));
  await redis.kill();
  const broker = await bridged({ cluster, sources: { in: { url: redis.url, zset: 'z', to: 'jobs' } } });
  const tarry = await clientOf(broker.server);
  await until(async () =>
    expect(await statusOf(broker, 'in')).toMatchObject({
      kind: 'redis',
      state: 'failing',
      lastError: { message: expect.stringContaining('ECONNREFUSED') },
    }),
  );
  const emptied = () => polling(broker, async () => expect(await client.keys('*')).toEqual([]));

  await redis.start();
  await client.zadd('z', LATER, 'ms', LATER / 1000, 'seconds', 5, 'small', LATER * 10, 'far');
  await emptied();
  await client.zadd('z', LATER + 1, 'ms');
  await emptied();
  expect(await broker.counts()).toEqual({ scheduled: 2, ready: 2500, leased: 0, parked: 2 });
  expect(await pendingIn(tarry)).toEqual({ 'z:ms': LATER + 1, 'z:seconds': LATER });
  expect(await parkedIn(broker)).toMatchObject({
    small: { origin: 'sorted set z, score 5', detail: expect.stringContaining('no time') },
    far: { detail: expect.stringContaining('10 years') },
  });
  await polling(broker, async () =>
    expect(await statusOf(broker, 'in')).toMatchObject({ state: 'running', lag: { messages: 0 } }),
  );
});

it('takes a batch once when Tarry and Redis are killed before it leaves the set, and follows changes to it', async () => {
  const redis = await startRedis();
  const { client } = redis;
  const later = Date.now() + HOUR;
  await client.zadd('z', 1e12, 'overdue', later, 'same', later, 'gone', later, 'moved');
  // That stops the source between Tarry's commit and the removal, until Redis restarts.
  await client.acl('SETUSER', 'default', '-zrem');
  const first = await startTarry();
  await clientOf(first);
  await first.stop();
  const options = {
    data: first.data,
    env: { TARRY_SOURCES: JSON.stringify({ in: { url: redis.url, zset: 'z', to: 'jobs' } }) },
  };
  const node = await startTarry(options);
  const before = await clientOf(node);
  await until(async () => expect(await before.stats()).toMatchObject({ scheduled: 3, ready: 1 }));
  await node.kill();
  await redis.kill();

  await redis.start();
  expect(await client.zcard('z')).toBe(4);
  await client
    .multi()
    .zrem('z', 'gone')
    .zadd('z', later + 1, 'moved')
    .exec();
  const tarry = await clientOf(await startTarry(options));
  await until(async () => expect(await client.keys('*')).toEqual([]));
  expect(await pendingIn(tarry)).toEqual({ 'z:same': later, 'z:moved': later + 1 });
  expect(await tarry.stats()).toMatchObject({ ready: 1 });
});

it('lets what was postponed or suspended during downtime win over its overdue message', async () => {
  const { url, client } = await startRedis();
  const broker = await bridged({ sources: { in: { url, zset: 'z', to: 'jobs' } } });
  await clientOf(broker.server);
  const emptied = () => polling(broker, async () => expect(await client.keys('*')).toEqual([]));
  await client.zadd('z', LATER, 'postponed', LATER, 'suspended', LATER, 'left');
  await emptied();

  await broker.server.close();
  await client.zadd('z', LATER + 2 * HOUR, 'postponed', '+inf', 'suspended');
  await broker.restart({ downMs: 2 * HOUR });
  await until(async () => expect(await broker.counts()).toEqual({ scheduled: 1, ready: 1, leased: 0, parked: 1 }));
  expect(await pendingIn(await clientOf(broker.server))).toEqual({ 'z:postponed': LATER + 2 * HOUR });
});

it('takes a batch whose position has been passed, as after Redis has gone back in time', async () => {
  const { url, client } = await startRedis();
  const broker = await bridged({ sources: { in: { url, zset: 'z', to: 'jobs', keyPrefix: 'job-' } } });
  const tarry = await clientOf(broker.server);
  const emptied = () => polling(broker, async () => expect(await client.keys('*')).toEqual([]));
  await client.zadd('z', LATER, 'a');
  await emptied();
  const note = { token: 'old', position: 1, owner: 'a source for jobs', action: 'schedule', mb: LATER };
  await client.multi().zadd('z', LATER, 'b').hset('z:tarry-move', note).exec();
  await emptied();
  expect(await pendingIn(tarry)).toEqual({ 'job-a': LATER, 'job-b': LATER });
});

it('pushes due messages in order to lists and streams, once Redis has room and the key is of the right type', async () => {
  const { url, client } = await startRedis();
  await client.multi().set('left', 1).set('stream', 1).config('SET', 'maxmemory', 1).exec();
  const sinks = {
    right: { url, list: 'right' },
    left: { url, list: 'left', side: 'left' },
    stream: { url, stream: 'stream' },
  };
  const broker = await bridged({ sinks });
  const tarry = await clientOf(broker.server);
  const ids = {};
  for (const queue of Object.keys(sinks)) {
    const headers = { n: 7, text: 'é', nested: [1] };
    [{ id: ids[queue] }] = await tarry.scheduleBatch([
      { queue, key: queue, delay: '1h', bodyBase64: '/wA=', contentType: 'a/b', headers },
      { queue, delay: '1h', body: 'second' },
    ]);
  }
  await broker.advance(HOUR);
  const failing = (name, words) =>
    polling(broker, async () => expect((await statusOf(broker, name)).lastError.message).toContain(words));
  for (const name of Object.keys(sinks)) await failing(name, 'OOM');
  await client.config('SET', 'maxmemory', 0);
  for (const name of ['left', 'stream']) await failing(name, 'WRONGTYPE');
  await client.del('left', 'stream');
  await polling(broker, async () =>
    expect(await broker.counts()).toEqual({ scheduled: 0, ready: 0, leased: 0, parked: 0 }),
  );

  const bodies = [Buffer.from([0xff, 0]), Buffer.from('second')];
  expect(await client.lrangeBuffer('right', 0, -1)).toEqual(bodies);
  expect(await client.lrangeBuffer('left', 0, -1)).toEqual(bodies.toReversed());
  const entries = await client.xrangeBuffer('stream', '-', '+');
  expect(entries.map(([, fields]) => fields[3])).toEqual(bodies);
  expect(entries[0][1].toSpliced(3, 1).join(' ')).toBe(
    `id ${ids.stream} body content-type a/b header:n 7 header:text é header:x-due-at ${LATER} header:x-released-key stream`,
  );
});

it('runs the example', async () => {
  const { url } = await startRedis();
  const env = {
    TARRY_SOURCES: JSON.stringify({ delayed: { url, zset: 'delayed', to: 'due' } }),
    TARRY_SINKS: JSON.stringify({ due: { url, list: 'due' } }),
  };
  await startTarry({ env });
  const output = await promisify(execFile)(process.execPath, ['examples/redis/jobs.mjs'], { env: { REDIS_URL: url } });
  expect(output).toEqual({ stdout: 'due: send the receipt\ndue: ask for a review\n', stderr: '' });
});
