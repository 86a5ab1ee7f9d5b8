import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../support/broker.ts';
import { temporaryDirectory } from '../support/process.ts';
import { httpUrl } from './run.ts';
import { openShell } from './shell.ts';

/** Takes `count` writes, and then fails as the system would. */
function failingOutput(count, code) {
  const write = (_chunk, _encoding, done) => done(count-- > 0 ? undefined : Object.assign(new Error(code), { code }));
  return new Writable({ write });
}

describe('send', () => {
  it('carries its flags to the message', async () => {
    const { json } = await openShell();
    const headers = '--header code=007 --header sum=a=b --header tries:=3';
    const sent = await json(
      `send --queue orders --key 007 --delay 30分钟 --group g --ttl 1h --priority 0 ${headers} hi`,
    );
    expect(sent).toMatchObject({ outcome: 'scheduled', dueAt: '2030-01-01T00:30:00.000Z' });
    expect(await json('show 007')).toMatchObject({
      ...{ id: sent.id, key: '007', group: 'g', ttl: HOUR, priority: 0, body: 'hi' },
      headers: { code: '007', sum: 'a=b', tries: 3 },
    });
    expect((await json('send --queue orders --level 2 x')).dueAt).toBe('2030-01-01T00:00:05.000Z');
  });

  it('reads a local time in the zone that it shows', async () => {
    const { ok } = await openShell();
    const text = await ok('send --queue orders --at "2030-01-02 00:00" --timezone Asia/Shanghai x');
    expect(text).toContain('2030-01-02 00:00:00 Asia/Shanghai (in 16h)');
  });

  it('warns of a time in the past', async () => {
    const { run } = await openShell();
    const send = (at) => run(`send --queue orders --at ${at} x`);
    expect(await send('2029-01-01T00:00:00Z')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('in the past'),
    });
    expect(await send('2030-01-01T00:00:00Z')).toMatchObject({ code: 0, stderr: '' });
  });

  it('says whether a key was replaced or kept', async () => {
    const { ok, json } = await openShell();
    await ok('send --queue orders --key k --delay 1m first');
    expect(await ok('send --queue orders --key k --delay 2m second')).toContain('in place of');
    expect(await ok('send --queue orders --key k --delay 3m --mode keep third')).toContain('was not sent');
    expect((await json('show k')).body).toBe('second');
  });

  it('takes the exact bytes of stdin or a file', async () => {
    const { ok, run, json } = await openShell();
    const file = join(await temporaryDirectory(), 'body');
    await writeFile(file, Buffer.from([0xff, 0, 1]));
    await ok('send --queue orders --key text --delay 1m', { input: '\ufeff订单\r\n' });
    await ok(`send --queue orders --key bytes --delay 1m --body-file "${file}"`);
    expect((await json('show text')).body).toBe('\ufeff订单\r\n');
    expect((await json('show bytes')).bodyBase64).toBe('/wAB');
    expect(await ok('list')).toContain('<binary, 3 bytes>');

    for (const [line, options, complaint] of [
      [`--body-file "${file}.missing"`, {}, 'cannot read the body'],
      ['', { input: Buffer.alloc(16 * 2 ** 20 + 1) }, 'limit of 16 MiB'],
      ['', { terminal: true }, 'give a body'],
      ['--body a b', {}, 'given twice'],
      ['--header a x', {}, 'name=value'],
      ['--delay 1M x', {}, 'minutes or months'],
    ]) {
      const result = await run(`send --queue orders ${line}`, options);
      expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(complaint) });
    }
    expect(await json('stats')).toMatchObject({ scheduled: 2, ready: 0 });
  });

  it('warns of a missing route with the remedy, or refuses', async () => {
    const { run, ok } = await openShell();
    const warned = await run('send --queue "new one" --delay 1m x');
    expect(warned.code).toBe(0);
    expect(warned.stderr).toMatch(/^tarry: warning: .*\n.*tarry queues declare 'new one'\n$/);
    expect((await run('send --exchange amq.topic --routing-key a --delay 1m x')).stderr).toContain('Bind a queue');
    expect((await run('send --queue nowhere --delay 1m --mandatory x')).code).toBe(1);
    expect(await ok('list --count')).toBe('2\n');
  });
});

describe('list', () => {
  it('prints a table with countdowns by the clock of the broker', async () => {
    const { broker, ok } = await openShell();
    await ok('send --queue orders --key 订单:1 --delay 30m', { input: `{\n  "text": "${'长'.repeat(500)}"}` });
    await ok('send --queue gone --key order:2 --delay 1m x');
    await broker.advance(MINUTE);
    expect((await ok('list --timezone UTC', { terminal: true })).split('\n')).toEqual([
      'KEY OR ID  TO      DUE (UTC)            STATE             BODY',
      'order:2    gone    2030-01-01 00:01:00  parked: no-route  x',
      `订单:1     orders  2030-01-01 00:30:00  in 29m            { "text": "${'长'.repeat(14)}...`,
      '',
    ]);
  });

  it('gives a script everything, and says when it gives less', async () => {
    const { fill, json, run } = await openShell();
    expect(await json('list')).toEqual({ messages: [], more: false });
    await fill(1001);
    const all = await json('list');
    expect([new Set(all.messages.map(({ key }) => key)).size, all.more]).toEqual([1001, false]);
    expect(await json('list --limit 1000')).toMatchObject({ messages: { length: 1000 }, more: true });
    expect((await json('list --limit 1001')).more).toBe(false);
    const screen = await run('list', { terminal: true });
    expect(screen.stdout.trimEnd().split('\n')).toHaveLength(101);
    expect(screen.stderr).toContain('more than these 100');
    expect(await json('list --key-prefix k:99 --count')).toEqual({ count: 11 });
    expect(await json('list --due-before "2030-01-01 09:00" --timezone +08:00 --count')).toEqual({ count: 0 });
    expect((await json('show --key-prefix k:1000')).messages).toMatchObject([{ body: '1000' }]);
  });
});

describe('receive', () => {
  it('prints whole messages, and acks them', async () => {
    const { broker, fill, ok, json, run } = await openShell();
    await fill(150, { body: `${'x'.repeat(500)}\nId  forged` });
    await broker.advance(HOUR);
    expect(await ok('receive orders')).toMatch(/^Key +k:0\n.*^Body +x{500}\n +Id {2}forged\n$/ms);
    expect((await json('receive --queue orders --max 200')).messages).toHaveLength(149);
    expect(await broker.counts()).toMatchObject({ ready: 0, leased: 0 });
    expect(await json('receive orders')).toEqual({ messages: [] });
    expect((await run('receive missing')).code).toBe(3);
  });

  it('leaves messages to their lease with --no-ack', async () => {
    const { broker, ok, json } = await openShell();
    await ok('send --queue orders x');
    await broker.advance(0);
    await ok('receive orders --no-ack --lease 5s');
    await broker.advance(5 * SECOND);
    expect((await json('receive orders')).messages).toMatchObject([{ body: 'x', attempt: 2 }]);
  });

  it.each([
    ['EPIPE', 141, ''],
    ['ENOSPC', 1, 'tarry: cannot write the output: ENOSPC\n'],
  ])('gives back what it could not print after %s', async (error, code, stderr) => {
    const { broker, fill, run, json } = await openShell();
    await fill(5);
    await broker.advance(HOUR);
    expect(await run('receive orders --max 5', { stdout: failingOutput(2, error) })).toMatchObject({ code, stderr });
    await broker.advance(0);
    expect((await json('receive orders --max 5')).messages.map(({ body }) => body)).toEqual(['2', '3', '4']);
  });

  it('says so if the lease ended while it printed', async () => {
    const { broker, fill, run } = await openShell();
    await fill(1);
    await broker.advance(HOUR);
    const stdout = new Writable({ write: (_chunk, _encoding, done) => void broker.advance(MINUTE).then(() => done()) });
    expect(await run('receive orders', { stdout })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--lease'),
    });
    expect(await broker.counts()).toMatchObject({ ready: 1 });
  });

  it('waits, and follows until it is interrupted', async () => {
    const { broker, start, ok } = await openShell();
    const waiting = start('receive orders --wait 1h');
    await ok('send --queue orders first');
    expect((await waiting.ended).stdout).toContain('first');

    const following = start('receive orders --follow --json');
    for (const body of ['second', 'third']) {
      await ok(`send --queue orders ${body}`);
      await following.printed(body);
    }
    following.interrupt();
    const { code, stdout } = await following.ended;
    const bodies = stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line).body);
    expect({ code, bodies }).toEqual({ code: 0, bodies: ['second', 'third'] });
    expect(await broker.counts()).toMatchObject({ ready: 0, leased: 0 });
  });
});

it('takes the shared flags before the command too', async () => {
  const { ok, broker } = await openShell({ vhosts: ['/', 'shop'] });
  await ok(`--url ${httpUrl(broker)} --vhost shop queues declare jobs`);
  await ok('--vhost=shop send --queue jobs --delay 1m -- --json');
  expect(JSON.parse(await ok('--json --vhost shop list'))).toMatchObject({ messages: [{ body: '--json' }] });
});

it('works in the vhost that it is given', async () => {
  const { ok, json } = await openShell({ vhosts: ['/', 'shop'] });
  await ok('queues --vhost shop declare jobs');
  await ok('send --vhost shop --queue jobs --delay 1m x');
  expect(await json('stats --vhost shop')).toMatchObject({ scheduled: 1, lanes: [{ name: 'jobs', scheduled: 1 }] });
  expect(await ok('stats')).toMatch(/^Scheduled +0$/m);
});

it('refuses a wrong password in one line that does not hold it', async () => {
  const { broker, run } = await openShell();
  const { code, stdout, stderr } = await run(`stats --json --url ${httpUrl(broker, 'guest:s3cret')}`);
  expect([code, JSON.parse(stdout).error.code]).toEqual([5, 'unauthorized']);
  expect(stderr).toMatch(/^tarry: .*password.*\n$/);
  expect(stdout + stderr).not.toContain('s3cret');
  expect((await run(`stats --url http://127.0.0.1:${broker.server.httpPort}`)).code).toBe(0);
});

it('lets no control character through, and JSON keeps its meaning', async () => {
  const { broker, run, json } = await openShell();
  const text = 'a\x1b[2J\x07\x7f\x9b\u202e\rb';
  const lines = [
    `send --queue ${text} --key ${text} --delay 1m --group ${text} --header ${text}=${text} ${text}`,
    `queues declare ${text} --arg ${text}=${text}`,
    `schedules set ${text} --every 1d --queue ${text} ${text}`,
    ...['list', 'stats', 'queues', 'schedules', `show ${text}`, `show no${text}`, `schedules show ${text}`],
    ...[`queues show ${text}`, `cancel --queue ${text}`, `reschedule ${text} --delay ${text}`],
  ];
  for (const line of lines.flatMap((each) => [each, `${each} --json`])) {
    const { stdout, stderr } = await run(line, { terminal: true, input: 'n\n' });
    expect(stdout + stderr, line).toContain('[2J');
    expect(stdout + stderr, line).not.toMatch(/[^\n\P{Cc}]|\u202e/u);
  }
  expect((await json(`show ${text}`)).body).toBe(text);
  await broker.advance(MINUTE);
  expect((await run(`receive ${text}`)).stdout).toContain('a\\u001b[2J\\u0007\\u007f\\u009b\\u202e\\u000db');
});

it('takes a small delay with no unit as milliseconds, with a warning', async () => {
  const { run } = await openShell();
  const warned = async (delay) => (await run(`send --queue orders --delay ${delay} x`)).stderr;
  expect(await warned('30')).toContain('--delay 30 is 30 milliseconds');
  expect([await warned('30s'), await warned('1800000')]).toEqual(['', '']);
});
