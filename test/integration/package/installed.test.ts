import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../../bench/servers/host.ts';
import { ServerProcess } from '../../../bench/servers/server-process.ts';
import { PROJECT_ROOT, tarryReady } from '../../../bench/servers/tarry.ts';
import { temporaryDirectory } from '../../support/process.ts';

const INSTALL_MS_MAX = 400_000;
/** Where .ci/setup puts the current LTS and the newest Node. */
const OTHER_NODES = ['node-lts', 'node-newest'].map((name) => join(PROJECT_ROOT, 'build', name, 'bin/node'));

const scratch = mkdtempSync(join(tmpdir(), 'tarry-package-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** A user's shell, with no compiler in it and nothing of the npm that runs these tests. */
function environment(node = process.execPath) {
  const bin = mkdtempSync(join(scratch, 'bin-'));
  symlinkSync(node, join(bin, 'node'));
  for (const name of ['cc', 'c++', 'gcc', 'g++', 'make']) symlinkSync(findProgram('false', ''), join(bin, name));
  const kept = Object.entries(process.env).filter(([name]) => !/^(TARRY_|NODE_ENV|npm_(?!config_reg))/.test(name));
  return { ...Object.fromEntries(kept), PATH: `${bin}${delimiter}${process.env.PATH}` };
}

async function run(cwd, [command, ...args], env = process.env) {
  return (await promisify(execFile)(command, args, { cwd, env })).stdout;
}

async function pack() {
  const [{ filename }] = JSON.parse(await run(PROJECT_ROOT, ['npm', 'pack', '--json', '--pack-destination', scratch]));
  return join(scratch, filename);
}

/** A repository of the files as they are now, so that what is not committed yet is tested too. */
async function gitUrl() {
  const repository = join(scratch, 'repository');
  const files = (await run(PROJECT_ROOT, ['git', 'ls-files', '-z', '-co', '--exclude-standard'])).split('\0');
  for (const file of files.filter((name) => name && existsSync(join(PROJECT_ROOT, name))))
    cpSync(join(PROJECT_ROOT, file), join(repository, file));
  const git = ['git', '-c', 'user.name=test', '-c', 'user.email=test@localhost', '-c', 'commit.gpgsign=false'];
  for (const args of ['init -q', 'add .', 'commit -qm all']) await run(repository, [...git, ...args.split(' ')]);
  return `git+file://${repository}`;
}

async function install(source) {
  const application = mkdtempSync(join(scratch, 'application-'));
  writeFileSync(join(application, 'package.json'), '{"type": "module"}');
  cpSync(join(import.meta.dirname, 'application.mjs'), join(application, 'application.mjs'));
  await run(application, ['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', source], environment());
  return application;
}

async function expectToWork(application, node) {
  const env = environment(node);
  const tarry = join(application, 'node_modules/.bin/tarry');
  const args = ['serve', '--data', await temporaryDirectory(), '--amqp-port', '0', '--http-port', '0'];
  const server = new ServerProcess(tarry, args, { env });
  onTestFinished(async () => void (await server.kill()));
  const lines = [];
  server.onLine((line) => lines.push(line));
  const host = `127.0.0.1:${(await tarryReady(server)).httpPort}`;

  const output = await run(application, ['node', 'application.mjs', `http://guest:guest@${host}`], env);
  expect(output).toBe('unpaid\nunpaid\n');

  const page = await fetch(`http://${host}/`, { headers: { accept: 'text/html' } });
  const assets = [...(await page.text()).matchAll(/(?:src|href)="([^"]+\.(?:js|css))"/g)].map(([, path]) => path);
  expect(assets.length).toBeGreaterThan(1);
  for (const path of [...assets, '/v1/docs/swagger-ui-bundle.js']) {
    const response = await fetch(new URL(path, page.url));
    await response.arrayBuffer();
    expect(response.headers.get('content-type'), path).toMatch(/javascript|css/);
  }

  expect(await server.stop()).toEqual({ code: 0, signal: null });
  expect(lines.filter((line) => !line.startsWith('{'))).toEqual([]);
  expect(await run(application, [tarry, 'demo'], env)).toContain('close order');
}

const filesOf = (application) => readdirSync(join(application, 'node_modules/tarrymq'), { recursive: true }).sort();

describe('the package, installed outside the clone', () => {
  let tarball;
  let application;
  beforeAll(async () => {
    tarball = await pack();
    application = await install(tarball);
  }, INSTALL_MS_MAX);

  test('serves, shows its console, runs its demo, and gives both clients', () => expectToWork(application));

  test.each(OTHER_NODES)('does so on %s', async (node) => {
    expect(existsSync(node), `.ci/setup installs ${node}`).toBe(true);
    await expectToWork(application, node);
  });

  test('is the same from a git URL', { timeout: INSTALL_MS_MAX }, async () => {
    const fromGit = await install(await gitUrl());
    expect(filesOf(fromGit)).toEqual(filesOf(application));
    await expectToWork(fromGit);
  });

  test('holds only what runs, and passes publint and attw', async () => {
    const files = (await run(scratch, ['tar', 'tzf', tarball])).trim().split('\n');
    const expected =
      /^package\/(LICENSE|README[\w.-]*\.md|package\.json|deploy\/.+|dist\/(console\/.+|.+\.(js|d\.ts)))$/;
    expect(files.filter((file) => !expected.test(file) || /\.test\./.test(file))).toEqual([]);
    await run(PROJECT_ROOT, ['node_modules/.bin/publint', 'run', '--strict', tarball]);
    await run(PROJECT_ROOT, ['node_modules/.bin/attw', '--no-definitely-typed', tarball]);
  });

  test('has a client that loads no server code, from CommonJS too', async () => {
    const alone = mkdtempSync(join(scratch, 'client-'));
    for (const part of ['package.json', 'dist/client', 'dist/api/operations.js']) {
      const path = join('node_modules/tarrymq', part);
      mkdirSync(dirname(join(alone, path)), { recursive: true });
      cpSync(join(application, path), join(alone, path), { recursive: true });
    }
    expect(await run(alone, ['node', '-p', 'typeof require("tarrymq").connect'], environment())).toBe('function\n');
  });

  test('has types that need nothing else', async () => {
    writeFileSync(
      join(application, 'typed.ts'),
      `import { connect } from 'tarrymq';
       import { openEmbedded } from 'tarrymq/embedded';
       for (const tarry of [connect(), await openEmbedded()]) {
         const { dueAt } = await tarry.schedule({ queue: 'timeouts', delay: '30m', body: '42' });
         // @ts-expect-error
         await tarry.cancel({ dueAt });
       }`,
    );
    const tsc = join(PROJECT_ROOT, 'node_modules/.bin/tsc');
    const checked = run(application, [tsc, '--strict', '--noEmit', '--module', 'nodenext', 'typed.ts']);
    expect(await checked.catch(({ stdout }) => stdout)).toBe('');
  });
});
