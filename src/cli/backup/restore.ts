import { createReadStream } from 'node:fs';
import { access, constants, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { checkArchive } from '../../backup/archive.ts';
import { restore } from '../../backup/restore.ts';
import { looksLikeUrl } from '../../config/values.ts';
import type { Context } from '../command.ts';
import { Failure, ignoring, usage } from '../failure.ts';
import { atMostOne } from '../flags.ts';
import { describe, explaining, logTo, warnOfLeftOut, withProgress } from './report.ts';

const LABELS = { checking: 'Checking', restoring: 'Restoring' } as const;
const READ_BYTES = 1 << 20;

interface RestoreFlags {
  data?: string;
  replace?: boolean;
  check?: boolean;
}

export async function runRestore(context: Context, flags: RestoreFlags, source: string): Promise<void> {
  const { out } = context;
  atMostOne(flags, 'check', 'data');
  atMostOne(flags, 'check', 'replace');
  if (!flags.check && flags.data === undefined) throw usage('give --data, the directory to restore into, or --check');
  if (looksLikeUrl(flags.data ?? '')) {
    throw usage('--data takes a directory; to reach PostgreSQL, restore into one and then run "tarry migrate"');
  }
  const file = resolve(source);
  const found = await access(file, constants.R_OK)
    .then(() => stat(file))
    .catch(ignoring('ENOENT'))
    .catch(explaining('usage', `cannot read ${file}`));
  if (!found && source !== '-') throw new Failure('not-found', `there is no file ${file}`);
  if (!found?.isFile()) throw usage(`${source} is not a plain file; a backup is read twice, so save it to one first`);
  if (found.size === 0) throw new Failure('backup-incomplete', `${file} is empty, so its backup failed; use another`);
  const totalBytes = found.size;
  async function* read(purpose: keyof typeof LABELS): AsyncIterable<Uint8Array> {
    const chunks = createReadStream(file, { highWaterMark: READ_BYTES });
    yield* withProgress(context, chunks, { label: LABELS[purpose], totalBytes });
  }

  if (flags.data === undefined) {
    const summary = await checkArchive(read('checking'));
    warnOfLeftOut(summary, context);
    return out.result({ file, ...summary }, [`${file} is whole`, ...describe(summary, context)]);
  }
  const data = resolve(flags.data);
  const restored = await restore({ read, data, replace: flags.replace ?? false, log: logTo(context) }).catch(
    explaining('output-failed', `cannot restore into ${data}`),
  );
  warnOfLeftOut(restored, context);
  await out.result({ file, data, ...restored }, [
    `Restored ${data}`,
    ...describe(restored, context),
    ...(restored.replaced
      ? [`The data that was there is now in ${restored.replaced}. Delete it when you are sure.`]
      : []),
    'A broker on it releases all that is overdue at once. To look first, start it with --pause-release.',
  ]);
}
