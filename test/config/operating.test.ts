import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from '../../src/cli/program.ts';
import { loadConfig } from '../../src/config/load.ts';
import { SetupError } from '../../src/core/errors.ts';
import { temporaryDirectory } from '../support/process.ts';

async function fileOf(text) {
  const path = join(await temporaryDirectory(), 'file');
  await writeFile(path, text);
  return path;
}

async function load({ args = [], env = {}, file }) {
  const flags = parse(['serve', ...args, ...(file ? ['--config', await fileOf(file)] : [])], process).serve;
  return (await loadConfig({ flags, env })).config;
}

it('takes a switch with or without a value', async () => {
  const env = { TARRY_PAUSE_RELEASE: 'true' };
  expect((await load({ args: ['--pause-release', '--data', 'here'] })).pauseRelease).toBe(true);
  expect((await load({ env })).pauseRelease).toBe(true);
  expect((await load({ env, args: ['--pause-release', 'no'] })).pauseRelease).toBe(false);
});

it.each([
  ['500MB', 500e6],
  ['1.5 GiB', 1.5 * 2 ** 30],
  ['2g', 2e9],
  ['0', 0],
])('reads the size %s', async (text, bytes) => {
  expect((await load({ env: { TARRY_DISK_FREE_MIN: text } })).diskFreeBytesMin).toBe(bytes);
});

it('takes a password from a variable or a file, and never from a flag', async () => {
  expect((await load({ env: { TARRY_ADMIN_PASSWORD: ' a b ' } })).adminPassword).toBe(' a b ');
  expect((await load({ args: ['--admin-password-file', await fileOf('\ufeff密码 \r\n')] })).adminPassword).toBe(
    '密码 ',
  );
  expect((await load({ file: 'adminPassword: 007' })).adminPassword).toBe('007');
  await expect(load({ args: ['--admin-password', 'x'] })).rejects.toThrow('unknown option');
  await expect(load({ args: ['--admin-password-file', await fileOf('\n')] })).rejects.toThrow('is empty');
});

it('reads a password file as editors leave it, and warns of a space that nobody sees', async () => {
  const read = async (bytes) => {
    const { config, warnings } = await loadConfig({ flags: { adminPasswordFile: await fileOf(bytes) }, env: {} });
    return [config.adminPassword, ...warnings];
  };
  for (const end of ['\r', '\n\n\n', '\r\n  \r\n']) expect(await read(`pässe${end}`)).toEqual(['pässe']);
  expect(await read('pässe \r\n')).toEqual(['pässe ', expect.stringContaining('ends with a space')]);
  await expect(read(Buffer.from('pässe', 'latin1'))).rejects.toThrow('is not UTF-8');
  expect((await load({ file: 'adminPassword: # comes from a variable' })).adminPassword).toBeUndefined();
});

it('lets a flag turn TLS off', async () => {
  const env = { TARRY_TLS_CERT: 'c', TARRY_TLS_KEY: 'k' };
  expect((await load({ env, args: ['--tls-cert', 'none'] })).tlsCert).toBeUndefined();
});

it("does not take the client's variables for slips", async () => {
  const env = { TARRY_TOKEN: 'a', TARRY_PASSWORD: 'b', TARRY_CLIENT_KEY: 'c' };
  expect((await loadConfig({ flags: {}, env })).warnings).toEqual([]);
});

it.each([
  [/^--disk-free-min: "500" is not a size/, { args: ['--disk-free-min', '500'] }],
  [/^--pause-release: "maybe" is neither/, { args: ['--pause-release=maybe'] }],
  [/^--tls-client-ca has no effect without --tls-cert/, { args: ['--tls-client-ca', 'ca'] }],
  [/^--plain-host has no effect without --tls-cert/, { args: ['--plain-host', 'none'] }],
  [/^--tls-client-certs .* without --tls-client-ca/, { args: ['--tls-cert', 'c', '--tls-client-certs', 'required'] }],
  [/^--amqp-port and the default of --amqps-port are both 5671/, { args: ['--tls-cert', 'c', '--amqp-port', '5671'] }],
  [/^TARRY_ADMIN_USER: the administrator has no password/, { env: { TARRY_ADMIN_USER: 'ann' } }],
  [/^TARRY_ADMIN_USER: .* no colon/, { env: { TARRY_ADMIN_USER: 'ann:hunter2' } }],
  [/^TARRY_ADMIN_PASSWORD: has several lines/, { env: { TARRY_ADMIN_PASSWORD: 'hunter2\nhunter2' } }],
  [/two passwords/, { env: { TARRY_ADMIN_PASSWORD: 'hunter2', TARRY_ADMIN_PASSWORD_FILE: 'f' } }],
  [/line 1: invalid YAML: .* single quotes/, { file: 'adminPassword: !hunter2' }],
  [/line 1: invalid YAML: .* single quotes/, { file: 'tls-key-password: |hunter2' }],
  [/line 1, adminPassword: YAML reads no value .* single quotes/, { file: 'adminPassword: #hunter2' }],
  [/line 1, adminPassword: YAML reads no value .* single quotes/, { file: 'adminPassword: &hunter2' }],
  [/^--data: takes a directory; .* --store/, { args: ['--data', 'postgres://ann:hunter2@db/shop'] }],
  [/^TARRY_TLS_KEY: takes the path/, { env: { TARRY_TLS_KEY: '-----BEGIN KEY-----\nhunter2\n' } }],
  [/line 1: unknown setting "adminPassword=…"/, { file: 'adminPassword=hunter2: x' }],
])('refuses, and shows no password: %s', async (expected, input) => {
  const error = await load(input).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).toMatch(expected);
  expect(error.message).not.toContain('hunter2');
});
