import { execFile } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { QUICK_START } from '../../bench/servers/kafka.ts';
import { PROJECT_ROOT } from '../../bench/servers/tarry.ts';
import { connect } from '../../src/client/index.ts';
import { PYTHON } from '../integration/run-client.ts';
import { startTarry, temporaryDirectory } from '../support/process.ts';

const INSTALLED = join(PROJECT_ROOT, 'build/clients');
const source = (path) => join(import.meta.dirname, path);
const execute = promisify(execFile);

beforeAll(() => {
  if (!existsSync(join(INSTALLED, 'installed'))) throw new Error(`run ${source('install')} first`);
});

const python = (file) => [PYTHON, source(`python/${file}`)];
const php = (file) => ['php', source(`php/${file}`)];

function node(file) {
  cpSync(source(`node/${file}`), join(INSTALLED, 'node', file));
  return [process.execPath, join(INSTALLED, 'node', file)];
}

async function compiled(command, cwd) {
  const program = join(await temporaryDirectory(), 'program');
  const [compiler, ...args] = command(program);
  await execute(compiler, args, { cwd });
  return [program];
}

/**
 * Each program prints a name and the milliseconds that it waited for each message that it handled. `handled` has the
 * least that each must have waited, and `left` what the broker then holds, beside zeros.
 */
const FRAMEWORKS = [
  {
    name: 'Spring AMQP',
    command: () => ['java', ...QUICK_START, '-cp', join(INSTALLED, 'spring/*'), source('spring/Orders.java')],
    handled: { 'direct-reply': 0, retry: 800, 'delay-of-1000': 1000 },
    left: { scheduled: 1 },
  },
  {
    name: 'Celery',
    command: () => python('celery_tasks.py'),
    handled: { 'retry-in-broker': 2000, 'countdown-in-broker': 3000, 'eta-in-broker': 3000 },
    left: { ready: 1 },
  },
  {
    name: 'Dramatiq',
    command: () => python('dramatiq_actors.py'),
    // It shortens a back-off by up to half, at random.
    handled: { retry: 500, delay: 1500 },
    left: { ready: 1 },
  },
  {
    name: 'NestJS',
    command: () => node('nest.js'),
    handled: { reply: 0, retry: 700, delay: 1000 },
    left: { scheduled: 1 },
  },
  { name: 'Rascal', command: () => node('rascal.js'), handled: { 'order.close-after-3-tries': 1000 } },
  {
    name: 'Symfony Messenger',
    command: () => php('symfony.php'),
    handled: { retry: 900, delay: 1000 },
    left: { ready: 2000 },
  },
  { name: "Laravel's calls", command: () => php('laravel-calls.php'), vhost: '/test', handled: { ttl: 800 } },
  {
    name: 'amqp091-go',
    command: () => compiled((program) => ['go', 'build', '-buildvcs=false', '-o', program], source('go')),
    // AMQP's timestamps have whole seconds.
    handled: { ttl: 500, 'x-delay': 700, 'x-deliver-at': 1000 },
    left: { ready: 1 },
  },
  {
    name: 'librabbitmq',
    command: () =>
      compiled((program) => ['gcc', '-Wall', '-Werror', '-o', program, source('c/delays.c'), '-lrabbitmq']),
    handled: { ttl: 500, 'x-delay': 700, 'x-deliver-in': 900 },
  },
];

test.for(FRAMEWORKS)('$name delays in its own ways', async ({ command, vhost = '/', handled, left }, { signal }) => {
  const [[program, ...args], broker] = await Promise.all([command(), startTarry({ args: ['--vhosts', vhost] })]);
  const env = { ...process.env, AMQP_URL: broker.url, PYTHONPATH: join(INSTALLED, 'python'), PYTHONWARNINGS: 'ignore' };
  const { stdout, stderr } = await execute(program, args, { env, signal, killSignal: 'SIGKILL' });

  expect(stderr).toBe('');
  const waits = stdout.split('\n').flatMap((line) => (line ? [line.split(' ')] : []));
  expect(waits.map(([name]) => name).sort()).toEqual(Object.keys(handled).sort());
  for (const [name, waitedMs] of waits) expect(Number(waitedMs), name).toBeGreaterThanOrEqual(handled[name]);

  const tarry = connect(`http://guest:guest@127.0.0.1:${broker.httpPort}`, { vhost });
  await expect.poll(() => tarry.stats()).toMatchObject({ scheduled: 0, ready: 0, leased: 0, parked: 0, ...left });
  await tarry.close();
  expect(broker.logs.filter(({ level, advisory }) => level !== 'info' && !advisory)).toEqual([]);
});
