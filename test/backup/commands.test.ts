import { once } from 'node:events';
import { chownSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { basename, join } from 'node:path';
import { PassThrough, Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { STORE_NAMES } from '../../src/store/level/directory.ts';
import { httpUrl, startCli, tarry } from '../cli/run.ts';
import { openShell } from '../cli/shell.ts';
import { expectToCarryOn, populate, serve } from '../store/every-record.ts';
import { temporaryDirectory } from '../support/process.ts';

const restore = (...args) => startCli(['restore', ...args]).ended;
const refusal = (code, text) => ({ code, stderr: expect.stringContaining(text) });
const at = (data) => ({ settings: { data } });

/** A broker with three scheduled messages, and its backup. */
async function backedUp() {
  const shell = await openShell();
  await shell.fill(3);
  const folder = await temporaryDirectory();
  const file = join(folder, 'b.tarry');
  return { ...shell, folder, file, data: join(folder, 'data'), made: await shell.json(`backup ${file}`) };
}

/** More than the sockets between the broker and a reader that has stopped can hold. */
async function fillUp({ client }) {
  for (let n = 0; n < 4; n++) await client.schedule({ queue: 'orders', delay: '1h', body: 'x'.repeat(8 << 20) });
}

test('every sort of record is restored, and a broker carries on', async () => {
  const folder = await temporaryDirectory();
  const [old, file, data] = ['old', 'b.tarry', 'new/data'].map((name) => join(folder, name));
  const made = await populate(at(old));
  const { broker } = await serve(at(old));
  expect(await tarry(broker, ['backup', file])).toMatchObject({ code: 0, stderr: '' });
  expect(await restore(file, '--data', data)).toMatchObject({ code: 0, stderr: '' });
  expect([statSync(file).mode & 0o777, statSync(data).mode & 0o777]).toEqual([0o600, 0o700]);
  await expectToCarryOn(at(data), made);
});

test('backup and restore --check say what the file holds, and a pipe gets the same bytes', async () => {
  const { run, ok, file, made } = await backedUp();
  const counts = { scheduled: 3, held: 0, parked: 0, ready: 0, leased: 0, retained: 0 };
  expect(made).toMatchObject({ file, counts, takenAt: '2030-01-01T00:00:00.000Z', bytes: statSync(file).size });
  expect(JSON.parse(await ok(`restore ${file} --check --json`))).toEqual(made);
  const stdout = new PassThrough();
  const piped = buffer(stdout);
  await ok('backup -', { stdout });
  stdout.end();
  writeFileSync(file, await piped);
  expect(await ok(`restore ${file} --check`)).toMatch(/is whole\n.*scheduled +3\n/s);
  expect(await run('backup -', { terminal: true })).toMatchObject(refusal(2, 'binary'));
});

test('an id that was given after the backup does not come to name another message', async () => {
  const { client, file, data } = await backedUp();
  const message = { queue: 'orders', at: '2030-01-02T00:00:00Z', body: 'midnight' };
  const { id } = await client.schedule(message);
  await restore(file, '--data', data);
  const after = await serve(at(data));
  await after.client.schedule(message);
  expect(await after.client.cancel({ id })).toBe(false);
});

test('backup replaces a file only when asked', async () => {
  const { run, json, client, file, folder } = await backedUp();
  const before = readFileSync(file);
  await client.cancel({ key: 'k:0' });
  expect(await run(`backup ${file}`)).toMatchObject(refusal(1, 'add --replace'));
  expect(await run(`backup ${folder} --replace`)).toMatchObject(refusal(2, 'not a plain file'));
  expect(await run(`backup ${folder}/unmounted/`)).toMatchObject(refusal(2, 'not a plain file'));
  expect(await run(`backup ${folder}/no/b`)).toMatchObject(refusal(1, 'cannot write'));
  expect(await run(`backup ${file} --replace --vhost /`)).toMatchObject(refusal(2, 'all vhosts'));
  expect(readFileSync(file)).toEqual(before);
  expect(await json(`backup ${file} --replace`)).toMatchObject({ counts: { scheduled: 2 } });
  expect(readdirSync(folder)).toEqual(['b.tarry']);
});

test('a backup that fails leaves the earlier file, and no part of its own', async () => {
  const { run, broker, file, folder } = await backedUp();
  const before = readFileSync(file);
  const bodies = join(broker.config.data, 'bodies');
  writeFileSync(join(bodies, readdirSync(bodies)[0]), '');
  expect(await run(`backup ${file} --replace`)).toMatchObject(refusal(4, "see the broker's log"));
  await expect.poll(() => broker.log.takeErrors()).toMatchObject([{ msg: 'a backup failed' }]);
  expect([readdirSync(folder), readFileSync(file)]).toEqual([['b.tarry'], before]);
});

test('a reader that stops holds up neither the broker nor its stop, and only one backup runs at a time', async () => {
  const shell = await backedUp();
  const { broker, client, run, ok, file } = shell;
  await fillUp(shell);
  const stall = async () => {
    const request = get(`${httpUrl(broker)}/v1/backup`).on('error', () => {});
    onTestFinished(() => void request.destroy());
    const [response] = await once(request, 'response');
    expect(response.on('error', () => {}).statusCode).toBe(200);
    return request;
  };
  const first = await stall();
  expect(await client.cancel({ key: 'k:0' })).toBe(true);
  expect(await run(`backup ${file} --replace`)).toMatchObject(refusal(1, 'another backup is under way'));
  first.destroy();
  await expect.poll(() => broker.log.lines.at(-1).msg).toContain('a backup was given up');
  await ok(`backup ${file} --replace`);
  await stall();
  await broker.restart();
  expect(await broker.counts()).toMatchObject({ scheduled: 6 });
});

test('a backup ends when its user is no longer an administrator', async () => {
  const shell = await backedUp();
  await fillUp(shell);
  const { client, broker } = shell;
  await client.admin.users.put('keeper', { password: 'a long password', roles: ['administrator'] });
  let demoted;
  const write = (_chunk, _encoding, done) => {
    demoted ??= client.admin.users.put('keeper', { roles: ['monitoring'] });
    demoted.then(() => done(), done);
  };
  const options = {
    env: { TARRY_URL: httpUrl(broker, 'keeper:a%20long%20password') },
    stdout: new Writable({ write }),
  };
  expect(await tarry(broker, ['backup', '-'], options)).toMatchObject(refusal(4, 'broke off'));
  expect(await tarry(broker, ['backup', '-'], options)).toMatchObject(refusal(5, 'administrator'));
});

test('restore writes nothing from a bad file or command line', async () => {
  const { file, folder, data } = await backedUp();
  for (const [args, code, text] of [
    [[file], 2, 'give --data'],
    [[file, '--check', '--data', data], 2, 'do not go together'],
    [[file, '--data', 'postgres://db/shop'], 2, 'tarry migrate'],
    [[file, '--data', file], 2, 'not a directory'],
    [[file, '--data', `${file}/data`], 1, 'a part of that path is a file'],
    [[file, '--data', 'ann:secret@db/shop'], 2, 'tarry migrate'],
    [['-', '--data', data], 2, 'save it'],
    [[`${file}2`, '--data', data], 3, 'there is no file'],
  ]) {
    expect(await restore(...args)).toMatchObject(refusal(code, text));
  }
  writeFileSync(file, readFileSync(file).subarray(0, -1));
  expect(await restore(file, '--data', data)).toMatchObject(refusal(1, 'cut short'));
  writeFileSync(file, '');
  expect(await restore(file, '--data', data)).toMatchObject(refusal(1, 'is empty'));
  expect(readdirSync(folder)).toEqual(['b.tarry']);
});

test('restore leaves data alone unless asked, and then only moves it aside', async () => {
  const { broker, client, file } = await backedUp();
  const { data } = broker.config;
  await client.cancel({ key: 'k:0' });
  expect(await restore(file, '--data', data, '--replace')).toMatchObject(refusal(1, 'is in use'));
  await broker.server.close();
  writeFileSync(join(data, 'notes.txt'), 'mine');
  expect(await restore(file, '--data', data)).toMatchObject(refusal(1, 'add --replace'));
  const { replaced } = JSON.parse((await restore(file, '--data', data, '--replace', '--json')).stdout);
  expect(readdirSync(data)).toEqual(['bodies', 'index', 'journal', 'notes.txt', basename(replaced), 'tarry.json']);
  expect([await (await serve(at(data))).client.count(), await (await serve(at(replaced))).client.count()]).toEqual([
    3, 2,
  ]);
});

test('no broker starts on a restore that was killed, and running it again finishes it', async () => {
  const { file, data } = await backedUp();
  mkdirSync(join(data, 'restoring', 'bodies'), { recursive: true });
  writeFileSync(join(data, 'restoring', 'bodies', '00000000000000.0.log'), 'half');
  await expect(serve(at(data))).rejects.toThrow(/holds an unfinished restore/);
  expect(await restore(file, '--data', data)).toMatchObject({ code: 0 });
  expect(await (await serve(at(data))).client.get({ key: 'k:2' })).toMatchObject({ body: '2' });
});

test.each([1, 2, 3, 4])(
  'a restore that was killed with %i parts of the old store moved keeps it whole',
  async (count) => {
    const { broker, client, file } = await backedUp();
    const { data } = broker.config;
    await client.cancel({ key: 'k:0' });
    await broker.server.close();
    await restore(file, '--data', join(data, 'restoring'));
    mkdirSync(join(data, 'replacing'));
    for (const name of STORE_NAMES.slice(0, count)) renameSync(join(data, name), join(data, 'replacing', name));
    const { replaced } = JSON.parse((await restore(file, '--data', data, '--replace', '--json')).stdout);
    expect(readdirSync(data)).toEqual([...STORE_NAMES, basename(replaced)].sort());
    expect(await (await serve(at(replaced))).client.count()).toBe(2);
  },
);

test.each([1, 2, 3])('a restore that was killed with %i parts moved up does not take them for data', async (count) => {
  const { file, data } = await backedUp();
  await restore(file, '--data', join(data, 'restoring'));
  for (const name of STORE_NAMES.slice(0, count)) renameSync(join(data, 'restoring', name), join(data, name));
  expect(await restore(file, '--data', data)).toMatchObject({ code: 0 });
  expect(readdirSync(data)).toEqual(STORE_NAMES.toSorted());
  expect(await (await serve(at(data))).client.count()).toBe(3);
});

test("restore moves nothing while a file of somebody else's is where it would build", async () => {
  const { file, data } = await backedUp();
  mkdirSync(join(data, 'restoring'), { recursive: true });
  writeFileSync(join(data, 'restoring', 'notes.txt'), 'mine');
  expect(await restore(file, '--data', data)).toMatchObject(refusal(1, 'notes.txt is in the way'));
  expect(readdirSync(data, { recursive: true })).toEqual(['restoring', join('restoring', 'notes.txt')]);
});

test.runIf(process.getuid?.() === 0)('what root restores belongs to the owner of the directory', async () => {
  const { file, data } = await backedUp();
  mkdirSync(data);
  chownSync(data, 1234, 5678);
  for (const flags of [[], ['--replace']]) {
    expect(await restore(file, '--data', data, ...flags)).toMatchObject({ code: 0, stderr: '' });
    // Asking whether the old index is locked starts LevelDB's log of notes anew, as each later opening will.
    const names = readdirSync(data, { recursive: true }).filter((name) => !/^replaced-.*LOG(\.old)?$/.test(name));
    const owners = names.map((name) => statSync(join(data, name)));
    expect(new Set(owners.map(({ uid, gid }) => `${uid}:${gid}`))).toEqual(new Set(['1234:5678']));
  }
});
