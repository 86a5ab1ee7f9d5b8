import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdir } from 'node:fs/promises';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import amqp from 'amqplib';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import type { Comparison } from '../../bench/compare/report.ts';
import { PROJECT_ROOT } from '../../bench/servers/tarry.ts';
import { startTarry, temporaryDirectory } from '../support/process.ts';

const SLOW = { timeout: 120_000 };
const SMALL = '--warm-up 100 --lateness-count 100 --burst 300 --backlog 500 --runs 1 --json'.split(' ');

beforeAll(async () => {
  const tsc = join(PROJECT_ROOT, 'node_modules/typescript/bin/tsc');
  await promisify(execFile)(process.execPath, [
    tsc,
    '-p',
    join(PROJECT_ROOT, 'bench'),
    '--noCheck',
    '--declaration',
    'false',
  ]);
}, SLOW.timeout);

function startBench(...args: string[]) {
  return startBenchWith({}, args);
}

async function startBenchWith(env: object, args: string[]) {
  const temporary = await temporaryDirectory();
  const child = spawn(process.execPath, [join(PROJECT_ROOT, 'build/bench/main.js'), ...SMALL, ...args], {
    env: { ...process.env, ...env, TMPDIR: temporary },
  });
  let progress = '';
  child.stderr.setEncoding('utf8').on('data', (more: string) => {
    progress += more;
  });
  const ended = Promise.all([once(child, 'close'), text(child.stdout)]);
  onTestFinished(async () => {
    child.kill();
    await ended;
  });
  return {
    child,
    temporary,
    progress: () => progress,
    async result() {
      const [[code], output] = await ended;
      const report = JSON.parse(output);
      return { code, report, broker: (report as Comparison).contenders?.[0] };
    },
  };
}

/** Stands before a broker and renames the delay header, so that messages come at once. Notes the queues it sees. */
async function startForgetfulProxy(brokerPort: number): Promise<{ url: string; queues: Set<string> }> {
  const queues = new Set<string>();
  const proxy = createServer((client) => {
    const broker = connect(brokerPort, '127.0.0.1').on('error', () => client.destroy());
    broker.pipe(client);
    client.on('error', () => {}).on('close', () => broker.destroy());
    client.on('data', (chunk) => {
      const bytes = chunk.toString('latin1');
      for (const [queue] of bytes.matchAll(/tarry-bench-[0-9a-f]{8}/g)) queues.add(queue);
      broker.write(bytes.replaceAll('x-deliver-in', 'x-ignored-in'), 'latin1');
    });
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void proxy.close());
  await once(proxy, 'listening');
  return { url: `amqp://127.0.0.1:${(proxy.address() as AddressInfo).port}`, queues };
}

test('with no peer installed, Tarry does every work, is removed, and the peers are named', SLOW, async () => {
  const sizes = '--runs 2 --tarry-burst 400 --keyed 50 --undelayed 60'.split(' ');
  const bench = await startBenchWith({ PATH: '', POSTGRES_BIN: await temporaryDirectory() }, sizes);
  const { code, report, broker } = await bench.result();

  expect({ code, problems: broker?.problems }, bench.progress()).toEqual({ code: 0, problems: [] });
  // A busy machine may need a second attempt at the burst.
  expect(Object.fromEntries(broker?.audits.map(({ trial, sent }) => [trial, sent]) ?? [])).toEqual({
    'warm-up': 100,
    lateness: 200,
    rehearsal: 300,
    burst: 400,
    undelayed: 60,
    schedule: 250,
    'backlog-lateness': 200,
    keyed: 50,
  });
  const figure = expect.any(Number);
  const rates = [{ perSecond: figure }, { perSecond: figure }];
  const lateness = [{ p99Ms: figure }, { p99Ms: figure }];
  const memory = process.platform === 'linux' && { memoryMiB: figure, peakAnonMiB: figure };
  expect(broker).toMatchObject({
    counted: true,
    runs: { burst: rates, undelayed: rates, schedule: rates, keyed: rates, restart: [figure, figure] },
    footprint: { diskMiB: figure, ...memory },
  });
  expect(broker?.runs).toMatchObject({ lateness, 'backlog-lateness': lateness });
  expect(report.skipped).toHaveLength(6);
  expect(report.skipped).toContainEqual(expect.stringMatching(/bullmq: .*apt-get install redis-server/));
  expect(await readdir(bench.temporary)).toEqual([]);
});

test('every delay method runs soundly on a running broker, which is not restarted', SLOW, async () => {
  const run = async (method: string): Promise<void> => {
    const { url } = await startTarry();
    const works = ['--works', 'burst,backlog-lateness,restart'];
    const bench = await startBench('--contenders', 'url', '--url', url, '--method', method, ...works);
    const { code, broker } = await bench.result();

    expect({ code, problems: broker?.problems }, bench.progress()).toEqual({ code: 0, problems: [] });
    const figure = expect.any(Number);
    const rates = [{ perSecond: figure }];
    expect(broker).toMatchObject({
      counted: method === 'ttl',
      runs: { burst: rates, schedule: rates, 'backlog-lateness': [{ p99Ms: figure }], restart: [] },
    });
  };
  // Together, because nearly all of a run is waiting.
  await Promise.all(['header', 'ttl', 'x-delay'].map(run));
});

test('the control run measures both sizes, and leaves nothing behind', SLOW, async () => {
  const sizes = '--pending-small 100 --pending-large 1250 --calls 5 --import-small 10 --import-large 1500';
  const bench = await startBench('--control', ...sizes.split(' '));
  const { code, report } = await bench.result();

  expect({ code, problems: report.problems }, bench.progress()).toEqual({ code: 0, problems: [] });
  const figure = expect.any(Number);
  const costs = { cancelMs: figure, countMs: figure, listByDueMs: figure, listByKeyMs: figure };
  const memory = process.platform === 'linux' && { importer: { anonMiB: figure }, broker: { anonMiB: figure } };
  expect(report).toMatchObject({
    operations: [100, 1250].map((pending) => ({ pending, ...costs })),
    imports: [10, 1500].map((rows) => ({ rows, ...memory })),
  });
  expect(report.ratios['Count, ms']).toBe(report.operations[1].countMs / report.operations[0].countMs);
  expect(await readdir(bench.temporary)).toEqual([]);
});

test("the console's run measures each view at both sizes, and leaves nothing behind", SLOW, async () => {
  const bench = await startBench(...'--console --pending-small 400 --pending-large 1000 --calls 2'.split(' '));
  const { code, report } = await bench.result();

  expect({ code, problems: report.problems }, bench.progress()).toEqual({ code: 0, problems: [] });
  expect(report.views).toHaveLength(5);
  for (const { smallMs, largeMs, ratio } of report.views) expect(ratio).toBe(largeMs / smallMs);
  expect(await readdir(bench.temporary)).toEqual([]);
});

test('the overhead run measures pairs of rounds, and leaves nothing behind', SLOW, async () => {
  const bench = await startBench('--overhead', '--rounds', '2', '--round-count', '50');
  const { code, report } = await bench.result();

  expect({ code, problems: report.problems }, bench.progress()).toEqual({ code: 0, problems: [] });
  const pair = [{ perSecond: expect.any(Number) }, { perSecond: expect.any(Number) }];
  expect(report).toMatchObject({ safeguards: [pair, pair], history: [pair] });
  expect(await readdir(bench.temporary)).toEqual([]);
});

test('a broker that delivers early fails the run, and is left without its queues', SLOW, async () => {
  const tarry = await startTarry();
  const proxy = await startForgetfulProxy(tarry.amqpPort);

  const bench = await startBench(
    '--contenders',
    'url',
    '--url',
    proxy.url,
    '--method',
    'header',
    '--works',
    'schedule',
  );
  const { code, broker } = await bench.result();

  expect(code).toBe(1);
  expect(broker?.problems).toContainEqual(expect.stringMatching(/^\d+ early of 500 in schedule$/));
  expect(proxy.queues.size).toBe(1);
  const connection = await amqp.connect(tarry.url);
  for (const queue of proxy.queues) {
    const channel = (await connection.createChannel()).on('error', () => {});
    await expect(channel.checkQueue(queue)).rejects.toMatchObject({ code: 404 });
  }
  await connection.close();
});

test.runIf(process.platform === 'linux')('Ctrl-C stops the broker that the run started', SLOW, async () => {
  const bench = await startBench('--contenders', 'tarry');
  await vi.waitUntil(() => bench.progress().includes(': lateness'), SLOW);

  bench.child.kill('SIGINT');

  expect(await bench.result()).toMatchObject({ code: 130, broker: { problems: ['interrupted by SIGINT'] } });
  const pid = Number(/process (\d+)/.exec(bench.progress())?.[1]);
  expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  expect(bench.progress()).not.toContain('could not delete');
  expect(await readdir(bench.temporary)).toEqual([]);
});

test('a run whose progress nobody reads any more ends, and leaves nothing behind', SLOW, async () => {
  const bench = await startBench('--contenders', 'tarry');

  bench.child.stderr.destroy();

  expect(await bench.result()).toMatchObject({ code: 1, broker: { problems: [expect.stringContaining('EPIPE')] } });
  expect(await readdir(bench.temporary)).toEqual([]);
});
