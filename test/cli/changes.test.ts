import { describe, expect, it } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../support/broker.ts';
import { openShell } from './shell.ts';

const failure = (code, text) => ({ code, stderr: expect.stringContaining(text) });

describe('one message', () => {
  it('is cancelled once, and then is not pending', async () => {
    const { fill, run, json } = await openShell();
    await fill(1);
    expect(await json('cancel k:0')).toEqual({ cancelled: true, key: 'k:0' });
    for (const line of ['cancel k:0', 'show k:0', 'reschedule k:0 --delay 1m', 'reschedule k:0 --now', 'replay k:0']) {
      const { code, stdout } = await run(`${line} --json`);
      expect([code, JSON.parse(stdout).error.code], line).toEqual([3, 'not-pending']);
    }
  });

  it('is looked for by key first, and then by id', async () => {
    const { fill, ok, run, json } = await openShell();
    const [{ id }] = await fill(1);
    await ok(`send --queue orders --key ${id} --delay 1m namesake`);
    expect((await json(`show ${id}`)).body).toBe('namesake');
    expect((await json(`show --id ${id}`)).body).toBe('0');
    expect(await json(`cancel ${id}`)).toEqual({ cancelled: true, key: id });
    expect((await run(`cancel --key ${id}`)).code).toBe(3);
    expect(await json(`cancel ${id}`)).toEqual({ cancelled: true, id });
  });

  it('is rescheduled, or released now', async () => {
    const { broker, fill, ok } = await openShell();
    await fill(1);
    expect(await ok('reschedule k:0 --delay 2d --timezone UTC')).toContain('2030-01-03 00:00:00 UTC (in 2d)');
    await ok('reschedule k:0 --now');
    expect(await broker.counts()).toMatchObject({ scheduled: 0, ready: 1 });
  });
});

describe('many messages', () => {
  it.each(['cancel --all', 'reschedule --queue orders --now', 'reschedule --all --delay 1s', 'queues delete orders'])(
    'stay as they are when "%s" has no terminal to ask on',
    async (line) => {
      const { broker, fill, run, json } = await openShell();
      await fill(3);
      const result = await run(line, { input: 'y\n' });
      expect(result).toMatchObject({ code: 6, stderr: expect.stringMatching(/ 3 .*--yes/) });
      await broker.advance(MINUTE);
      expect(await json('stats')).toMatchObject({ scheduled: 3, queues: 1 });
    },
  );

  it('are cancelled only after a yes', async () => {
    const { fill, run, start, ok } = await openShell();
    await fill(12);
    const line = 'cancel --key-prefix k:1';
    for (const input of ['n\n', '\n', 'yesterday\n', '']) {
      expect(await run(line, { terminal: true, input })).toMatchObject(failure(6, 'cancel 3 pending messages'));
    }
    const asking = start(line, { terminal: true });
    await asking.printed('[y/N]');
    asking.interrupt();
    expect(await asking.ended).toMatchObject(failure(130, 'nothing was changed'));
    expect(await ok('list --count')).toBe('12\n');

    const agreed = await run(line, { terminal: true, input: 'y\n' });
    expect(agreed).toMatchObject({ ...failure(0, 'Cancelling ['), stdout: '3 messages cancelled.\n' });
    expect(await ok('list --count')).toBe('9\n');
    expect(await ok(line)).toContain('Nothing to do');
  });

  it('are rescheduled and released, with no bar off a terminal', async () => {
    const { broker, fill, run, json } = await openShell();
    await fill(3);
    expect(await run('reschedule --queue orders --delay 1d -y')).toEqual({
      code: 0,
      stdout: '3 messages rescheduled.\n',
      stderr: '',
    });
    await broker.advance(2 * HOUR);
    expect(await json('reschedule --all --now --yes')).toMatchObject({ state: 'finished', done: 3 });
    expect(await broker.counts()).toMatchObject({ scheduled: 0, ready: 3 });
  });

  it('are asked about with the new time as it was understood', async () => {
    const { fill, run } = await openShell();
    await fill(2);
    expect(await run('reschedule --all --delay soon')).toMatchObject(failure(2, 'not a duration'));
    const past = await run('reschedule --all --at "2029/12/31 8:00" --timezone +08:00');
    expect(past).toMatchObject(failure(6, '2 pending messages to 2029-12-31 08:00:00 +08:00 (1d ago)'));
  });

  it('are accounted for after Ctrl-C', async () => {
    const { client, fill, start } = await openShell();
    await fill(5000);
    const cancelling = start('cancel --all --yes --json', { terminal: true });
    await cancelling.printed('Cancelling');
    cancelling.interrupt();
    const { code, stdout } = await cancelling.ended;
    const document = JSON.parse(stdout);
    // The job may have beaten the stop, and then the command must say that instead.
    const job = document.error?.job ?? document;
    expect([code, job.state]).toEqual(document.error ? [130, 'stopped'] : [0, 'finished']);
    expect(await client.jobs.list()).toEqual([job]);
    expect(await client.count()).toBe(5000 - job.done);
  });
});

describe('what is parked', () => {
  async function withParked() {
    const shell = await openShell();
    await shell.fill(3, { queue: 'late', delay: '1s' });
    await shell.ok('send --queue late --key future --delay 1h x');
    await shell.broker.advance(SECOND);
    return shell;
  }

  it('is replayed, and nothing scheduled with it', async () => {
    const { broker, run, ok } = await withParked();
    expect((await run('queues declare late')).stderr).toContain('tarry replay --queue late');
    expect(await run('replay future')).toMatchObject(failure(1, 'is scheduled, not parked'));
    expect(await ok('replay k:0')).toBe('Replayed k:0 to queue late.\n');
    expect(await ok('replay --all --yes')).toBe('2 messages replayed.\n');
    expect(await broker.counts()).toMatchObject({ scheduled: 1, ready: 3, parked: 0 });
  });

  it('is not called replayed if it is parked again', async () => {
    const { run } = await withParked();
    expect(await run('replay k:0')).toMatchObject(failure(1, 'parked again (no-route)'));
    expect(await run('replay --queue late --yes')).toMatchObject(failure(1, '3 parked again'));
  });

  it('is discarded', async () => {
    const { broker, ok } = await withParked();
    expect(await ok('cancel --state parked --yes')).toBe('3 messages discarded.\n');
    expect(await broker.counts()).toMatchObject({ scheduled: 1, parked: 0 });
  });
});

it('redrives a dead-letter queue, and reports what has nowhere to go', async () => {
  const { broker, ok, run, json } = await openShell();
  await ok('queues declare mail --ttl 1m --dead-letter-queue dead');
  await ok('send --queue mail expires');
  await broker.advance(0);
  await broker.advance(MINUTE);
  await ok('send --queue dead stray');
  await broker.advance(0);
  expect((await run('replay --queue dead')).stderr).toContain('--dead-letter-queue dead');
  expect(await run('replay --dead-letter-queue dead')).toMatchObject(failure(6, 'move 2 messages'));
  expect(await run('replay --dead-letter-queue dead --yes')).toMatchObject(
    failure(1, '1 message redriven, and 1 left'),
  );
  expect(await ok('replay --dead-letter-queue dead --to orders --yes')).toBe('1 message redriven.\n');
  await broker.advance(0);
  expect((await json('receive mail')).messages).toMatchObject([{ body: 'expires' }]);
  expect((await json('receive orders')).messages).toMatchObject([{ body: 'stray' }]);
});

describe('queues', () => {
  it('declares with arguments', async () => {
    const { ok, run, json } = await openShell();
    const line = 'queues declare mail --retry-delays "1s 5m" --ttl 1h --dead-letter-queue 007 --arg x-max-length=9';
    expect((await json(line)).arguments).toEqual({
      'x-retry-delays': '1s 5m',
      'x-message-ttl': HOUR,
      'x-dead-letter-exchange': '',
      'x-dead-letter-routing-key': '007',
      'x-max-length': 9,
    });
    expect(await ok(line)).toBe('Queue mail exists already.\n');
    expect((await run('queues declare mail --ttl 2h')).code).toBe(1);
    expect((await run('queues declare bad --retry-delays soon --dead-letter-queue unused')).code).toBe(2);
    expect((await json('queues')).queues.map(({ name }) => name).sort()).toEqual(['007', 'mail', 'orders']);
  });

  it('purges and deletes, and says what stays', async () => {
    const { broker, fill, ok, run } = await openShell();
    await fill(2);
    await ok('send --queue orders now');
    await broker.advance(0);
    expect(await ok('queues')).toMatch(/^orders +2 +0 +1 +0 +0 +0$/m);
    expect(await run('queues purge orders')).toMatchObject(failure(6, 'remove 1 ready message'));
    expect(await run('queues purge orders --yes')).toMatchObject(failure(0, 'leaves 2 pending messages'));
    expect(await broker.counts()).toMatchObject({ scheduled: 2, ready: 0 });
    await ok('queues delete orders --yes');
    expect((await run('queues delete orders --yes')).code).toBe(3);
  });
});

it('adds, lists, pauses, resumes and deletes a schedule', async () => {
  const { broker, ok, run, json } = await openShell();
  const added = await ok('schedules set settle --cron "0 0 * * *" --timezone Asia/Shanghai --queue orders go');
  expect(added).toMatch(/^Next runs +2030-01-02 00:00:00 Asia\/Shanghai \(in 16h\)$/m);
  expect(await ok('schedules --timezone UTC')).toMatch(
    /^settle +0 0 \* \* \* in Asia\/Shanghai +orders +2030-01-01 16:00:00 +in 16h$/m,
  );
  await broker.advance(16 * HOUR);
  expect((await json('receive orders')).messages).toMatchObject([{ body: 'go' }]);

  expect((await json('schedules pause settle')).state).toBe('paused');
  expect(await ok('schedules resume settle')).toContain('(in 1d)');
  const replaced = await run('schedules set settle --every 5m --missed none --queue nowhere go');
  expect(replaced).toMatchObject({
    ...failure(0, 'tarry queues declare nowhere'),
    stdout: expect.stringMatching(/^Replaced/),
  });
  expect(await json('schedules show settle')).toMatchObject({ every: 5 * MINUTE, missed: 'none' });
  await ok('schedules delete settle');
  expect((await run('schedules delete settle')).code).toBe(3);
  expect(await json('schedules')).toEqual({ schedules: [] });
});
