import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';
import { connect } from '../../../src/client/index.ts';
import { temporaryDirectory } from '../../support/process.ts';
import { httpUrl, startCli, tarry } from '../run.ts';

export const ORDER_FLAGS = '--queue timeouts --key order:{id} --at {created_at} --plus 30m'.split(' ');

export async function fileOf(content, name = 'rows.csv') {
  const path = join(await temporaryDirectory(), name);
  await writeFile(path, content);
  return path;
}

/** Runs `--dry-run --json` on the content as standard input, with no broker. */
export async function dryRun(input, ...flags) {
  const zone = flags.includes('--timezone') ? [] : ['--timezone', 'Asia/Shanghai'];
  const { code, stdout } = await startCli(['import', '-', '--dry-run', '--json', ...zone, ...flags], { input }).ended;
  return { code, ...JSON.parse(stdout) };
}

/** The first messages that the content would become. */
export async function messagesOf(input, ...flags) {
  const { error, sample } = await dryRun(input, ...flags);
  expect(error).toBeUndefined();
  return sample.map(({ line, vhost, ...message }) => message);
}

/** Imports a file that must go in, and resolves with the JSON result. */
export async function imported(broker, path, ...flags) {
  const { code, stdout, stderr } = await tarry(broker, ['import', path, '--json', ...flags]);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

export function clientOf(broker) {
  return connect(httpUrl(broker));
}

export async function pendingIn(client) {
  const messages = [];
  for await (const message of client.list({}, { pageSize: 1000 })) messages.push(message);
  return messages;
}
