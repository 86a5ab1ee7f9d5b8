import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished, vi } from 'vitest';
import { ROOT } from '../project/tree.ts';
import { temporaryDirectory } from '../support/process.ts';
import { httpUrl, startCli, words } from './run.ts';
import { openShell } from './shell.ts';

function spawnCli(line, env) {
  const child = spawn(process.execPath, [join(ROOT, 'dist/cli/main.js'), ...words(line)], { env });
  onTestFinished(() => void child.kill('SIGKILL'));
  const ended = Promise.all([once(child, 'exit'), text(child.stderr)]).then(([[code], stderr]) => ({ code, stderr }));
  return { child, ended };
}

it.each([
  ['Asia/Shanghai', 'Asia/Shanghai'],
  ['CST-8', '+08:00'],
])('reads a local time in the zone of a user with TZ=%s', async (TZ, shown) => {
  const { broker } = await openShell();
  const { child, ended } = spawnCli('send --queue orders --at "2030-01-02 00:00"', { TZ, TARRY_URL: httpUrl(broker) });
  child.stdin.end('from stdin');
  expect(await text(child.stdout)).toContain(`2030-01-02 00:00:00 ${shown} (in 16h)`);
  expect(await ended).toEqual({ code: 0, stderr: '' });
});

it('ends quietly on a closed pipe, and loses no message', async () => {
  const { broker, fill } = await openShell();
  await fill(3);
  await fill(3, { key: undefined, delay: undefined });
  await broker.advance(0);
  for (const [line, code] of [
    ['list', 0],
    ['receive orders --max 3', 141],
  ]) {
    const { child, ended } = spawnCli(line, { TARRY_URL: httpUrl(broker) });
    child.stdout.destroy();
    expect(await ended).toEqual({ code, stderr: '' });
  }
  expect(await broker.counts()).toMatchObject({ ready: 3, leased: 0 });
});

it('acks what it printed when Ctrl-C ends a follow', async () => {
  const { broker, ok } = await openShell();
  await ok('send --queue orders x');
  const { child, ended } = spawnCli('receive orders --follow', { TARRY_URL: httpUrl(broker) });
  await once(child.stdout, 'data');
  child.kill('SIGINT');
  expect(await ended).toEqual({ code: 0, stderr: '' });
  expect(await broker.counts()).toMatchObject({ ready: 0, leased: 0 });
});

it('reports a broker that has stopped in one line', async () => {
  const { broker } = await openShell();
  await broker.server.close();
  const { code, stderr } = await spawnCli('stats', { TARRY_URL: httpUrl(broker, 'guest:s3cret') }).ended;
  expect(code).toBe(4);
  expect(stderr).toMatch(/^tarry: cannot connect to http:\/\/127\.0\.0\.1:\d+ .*\n$/);
  expect(stderr).not.toContain('s3cret');
});

it("plays the demo whatever the user's settings, and leaves nothing behind", async () => {
  const TMPDIR = await temporaryDirectory();
  const { child, ended } = spawnCli('demo --json', { TMPDIR, TARRY_URL: 'nowhere', TARRY_HTTP_PORT: 'none' });
  const { scenes } = JSON.parse(await text(child.stdout));
  expect(await ended).toEqual({ code: 0, stderr: '' });
  const resultsOf = (verb) => scenes.filter(({ command }) => command?.includes(verb)).map(({ result }) => result);
  expect(resultsOf('receive').map(({ messages }) => messages)).toMatchObject([
    [],
    [{ body: 'close order 42' }],
    [{ body: 'order 43 is paid' }],
  ]);
  expect(resultsOf('topics show')).toMatchObject([
    { held: 1, groups: [{ backlog: 0 }, { backlog: 0 }] },
    { held: 0, groups: [{ backlog: 0 }, { name: 'shipping', backlog: 1 }] },
  ]);
  expect(await readdir(TMPDIR)).toEqual([]);
});

it('leaves nothing behind when the demo is interrupted', async () => {
  const directory = await temporaryDirectory();
  vi.stubEnv('TMPDIR', directory);
  onTestFinished(() => void vi.unstubAllEnvs());
  const demo = startCli(['demo'], { terminal: true });
  await demo.printed('Declared queue');
  expect(await readdir(directory)).toHaveLength(1);
  demo.interrupt();
  expect(await demo.ended).toMatchObject({ code: 130, stderr: expect.stringContaining('broker is gone') });
  expect(await readdir(directory)).toEqual([]);
});
