import { expect, it } from 'vitest';
import { HOUR, MINUTE } from '../support/broker.ts';
import { openShell } from './shell.ts';

it('sets limits and policies', async () => {
  const { ok, json } = await openShell();
  expect(await ok('vhosts limit / --pending 1000 --queues 7')).toMatch(/^Pending +at most 1,000$/m);
  await ok('vhosts limit / --pending default');
  expect(await ok('vhosts show /')).toMatch(
    /^Queues +at most 7\nLanes +at most 200,000\nPending +no limit\nTracing +off\n$/m,
  );

  const set = await ok("policies set p --pattern ^ord --priority -2 message-ttl=1h max-length=5 'retry-delays=1s 5s'");
  expect(set).toMatch(/^Queues +orders$/m);
  const definition = { 'message-ttl': HOUR, 'max-length': 5, 'retry-delays': '1s 5s' };
  expect(await json('policies show p')).toEqual({
    name: 'p',
    pattern: '^ord',
    applyTo: 'all',
    priority: -2,
    definition,
  });
  expect(await ok('policies')).toMatch(/^p +\^ord +all +-2 +message-ttl=3600000/m);
  expect(await ok('queues show orders')).toMatch(/^Policy +p$/m);
  expect(await json('policies set p --pattern x dead-letter-exchange=true dead-letter-routing-key=42')).toMatchObject({
    definition: { 'dead-letter-exchange': 'true', 'dead-letter-routing-key': '42' },
  });
  await ok('policies delete p');
  expect(await json('policies')).toEqual({ policies: [] });
});

it('charts, pauses and paces a backlog', async () => {
  const { broker, ok, run, json, fill } = await openShell();
  await fill(3);
  expect((await ok('timeline --buckets 2 --timezone Asia/Shanghai')).split('\n')).toEqual([
    'FROM (Asia/Shanghai)  DUE',
    '2030-01-01 08:00        0',
    `2030-01-01 09:00        3  ${'#'.repeat(40)}`,
    '',
  ]);
  expect(await run('release pause --queue orders')).toMatchObject({ code: 0, stderr: '' });
  expect((await run('release pause --queue ordres')).stderr).toContain('nothing that you may see is pending');
  expect((await run('release resume --queue odrers')).stderr).toContain('nothing that you may see is pending');
  await broker.advance(HOUR);
  expect(await json('stats')).toMatchObject({ scheduled: 3, ready: 0 });
  await ok('release rate 1 --all');
  expect(await ok('release')).toMatch(/^queue orders +paused +1 a second$/m);
  await ok('release resume --queue orders');
  expect(await broker.counts()).toMatchObject({ scheduled: 2, ready: 1 });
});

it('tells what happened to an order, or why it cannot', async () => {
  const { broker, ok, run, json } = await openShell();
  expect(await run('trace k')).toMatchObject({ code: 3, stderr: expect.stringContaining('tarry vhosts tracing / on') });
  await ok('vhosts tracing / on --retention 2h');
  expect(await run('trace k')).toMatchObject({ code: 3, stderr: expect.stringContaining('in the last 2h') });
  const first = await json('send --queue orders --key k --delay 1h x');
  const second = await json('send --queue orders --key k --delay 1m x');
  await broker.advance(MINUTE + 250);
  await ok('receive orders');
  await broker.idle();
  expect((await ok('trace k --timezone UTC')).split('\n')).toEqual([
    `Message ${first.id}, key k`,
    'WHEN (UTC)               WHAT       WHERE',
    '2030-01-01 00:00:00.000  scheduled  queue orders  by guest, due 2030-01-01 01:00:00',
    `2030-01-01 00:00:00.000  replaced   queue orders  by guest, with ${second.id}`,
    '',
    `Message ${second.id}, key k`,
    'WHEN (UTC)               WHAT       WHERE',
    '2030-01-01 00:00:00.000  scheduled  queue orders  by guest, due 2030-01-01 00:01:00',
    '2030-01-01 00:01:00.250  released   queue orders  250ms late',
    '2030-01-01 00:01:00.250  delivered  queue orders  attempt 1',
    '2030-01-01 00:01:00.250  acked      queue orders',
    '',
  ]);
});

it('examines every vhost, and fails only if asked to', async () => {
  const { ok, run, json } = await openShell({ vhosts: ['/', 'shop'] });
  expect(await ok('doctor --strict')).toBe('Found nothing wrong in 2 vhosts.\n');
  await ok('queues declare wait --ttl 30m --vhost shop');
  expect(await ok('doctor')).toMatch(/^ttl-without-dead-letter: queue wait in vhost shop\n {2}.+\n {2}Remedy: .+\n/);
  expect(await json('doctor --vhost /')).toEqual({ advisories: [] });
  const { code, stdout } = await run('doctor --strict --json');
  expect([code, JSON.parse(stdout)]).toMatchObject([1, { advisories: [{ vhost: 'shop' }] }]);
});

it('imports definitions as Windows writes them, and lists what it cannot honour', async () => {
  const { ok, run, json } = await openShell();
  const file = JSON.parse(await ok('definitions export'));
  file.queues.push({ ...file.queues[0], name: '订单' });
  file.exchanges.push({ vhost: '/', name: 'hash', type: 'x-consistent-hash' });
  const saved = (encoding) => Buffer.from(`\ufeff${JSON.stringify(file)}`, encoding);
  for (const input of [saved('utf8'), saved('utf16le'), saved('utf16le').swap16()]) {
    expect(await ok('definitions import -', { input })).toMatch(/^ {2}exchange hash in vhost \/ was skipped: ./m);
  }
  expect((await json('queues')).queues).toMatchObject([{ name: 'orders' }, { name: '订单' }]);
  expect(await run('definitions import - --strict', { input: JSON.stringify(file) })).toMatchObject({ code: 1 });
  for (const [input, complaint] of [
    ['\n', 'is empty'],
    ['{\n"users": [],\n}', 'not JSON at line 3'],
    [Buffer.from('{"vhosts":[{"name":"café"}]}', 'latin1'), 'not text in UTF-8'],
  ]) {
    expect((await run('definitions import -', { input })).stderr).toContain(complaint);
  }
  const broken = await run('definitions import -', { input: '{"users":[{"password":s3cret}]}' });
  expect(broken).toMatchObject({ code: 2, stderr: expect.not.stringContaining('s3cret') });
});
