import { randomBytes } from 'node:crypto';
import { lstat, open, rename, rm } from 'node:fs/promises';
import { dirname, resolve, sep } from 'node:path';
import { checkArchive, type Summary } from '../../backup/archive.ts';
import { messageOf } from '../../core/errors.ts';
import { syncDirectory } from '../../store/level/files.ts';
import { refuseVhost, type VhostFlag } from '../admin/scope.ts';
import type { Context } from '../command.ts';
import { codeOf, Failure, ignoring, usage } from '../failure.ts';
import { describe, explaining, warnOfLeftOut, withProgress } from './report.ts';

/** The kernel would write a large file out in one go, and hold up the syncs of a broker on the same disk. */
const SYNC_EVERY_BYTES = 2 << 20;

export async function runBackup(
  context: Context,
  flags: VhostFlag & { replace?: boolean },
  target: string,
): Promise<void> {
  const { out } = context;
  refuseVhost(flags, 'a backup is of all vhosts; for one, use tarry export');
  if (target === '-') {
    if (context.stdout.isTTY || out.json) throw usage('a backup is binary; send it to a pipe, and leave out --json');
    return warnOfLeftOut(await receive(context, (chunk) => out.write(chunk)), context);
  }
  // `resolve` would drop the slash, and make a file of a directory that is not there or not mounted.
  if (target.endsWith('/') || target.endsWith(sep)) throw usage(`${target} is not a plain file; name a file in it`);
  const file = resolve(target);
  const summary = await save(context, file, flags.replace ?? false).catch(
    explaining('output-failed', `cannot write ${file}`),
  );
  warnOfLeftOut(summary, context);
  await out.result({ file, ...summary }, [`Saved and checked ${file}`, ...describe(summary, context)]);
}

/** The file gets its name only when it is whole and on disk. */
async function save(context: Context, file: string, replace: boolean): Promise<Summary> {
  await checkTarget(file, replace);
  const draft = `${file}.${randomBytes(4).toString('hex')}.partial`;
  const handle = await open(draft, 'wx', 0o600);
  try {
    let unsyncedBytes = 0;
    const summary = await receive(context, async (chunk) => {
      await handle.writeFile(chunk);
      unsyncedBytes += chunk.length;
      if (unsyncedBytes < SYNC_EVERY_BYTES) return;
      unsyncedBytes = 0;
      await handle.datasync();
    });
    await handle.datasync();
    await handle.close();
    await checkTarget(file, replace);
    await rename(draft, file);
    await syncDirectory(dirname(file));
    return summary;
  } finally {
    await handle.close();
    await rm(draft, { force: true });
  }
}

async function checkTarget(file: string, replace: boolean): Promise<void> {
  const found = await lstat(file).catch(ignoring('ENOENT'));
  if (found && !found.isFile()) throw usage(`${file} is not a plain file; name the file to make, or - for stdout`);
  if (found && !replace) throw new Failure('target-not-empty', `${file} exists; name another file, or add --replace`);
}

/** Checks the backup as it passes. */
async function receive(context: Context, write: (chunk: Uint8Array) => Promise<void>): Promise<Summary> {
  const cutShort = (why: string): Failure =>
    new Failure('connection-failed', `the backup broke off (${why}); see the broker's log, and run this again`);
  async function* received(): AsyncIterable<Uint8Array> {
    const { body } = await context.request('GET', '/v1/backup');
    try {
      if (body) yield* body;
    } catch (error) {
      context.signal.throwIfAborted();
      throw cutShort(messageOf(error));
    }
  }
  async function* written(): AsyncIterable<Uint8Array> {
    for await (const chunk of withProgress(context, received(), { label: 'Bytes received' })) {
      await write(chunk);
      yield chunk;
    }
  }
  return checkArchive(written()).catch((error) => {
    if (codeOf(error) === 'backup-incomplete') throw cutShort('it has no end');
    if (codeOf(error) !== 'not-a-backup') throw error;
    throw new Failure('bad-response', 'the answer is not a backup; check the URL and any proxy');
  });
}
