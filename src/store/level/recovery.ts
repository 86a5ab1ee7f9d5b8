import { readdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { Corrupt } from '../lists/medium.ts';
import { type Head, readHead } from './committer.ts';
import { syncDirectory, writeFileDurably } from './files.ts';
import type { IndexDb } from './index-db.ts';
import { numbered } from './leveldb/manifest.ts';
import type { Preflight } from './preflight.ts';

/**
 * LevelDB passes over a log that it fails to open or read, and then deletes it. So what it has recovered is held against
 * what was read just before. If it has less, the logs are put back under new numbers, for the next start.
 */
export async function recoveredHead(path: string, index: IndexDb, found?: Preflight): Promise<Head | undefined> {
  if (found?.commit === undefined) return readHead(index);
  const head = await readHead(index).catch((error) => {
    if (!(error instanceof Corrupt)) throw error;
  });
  if (head && head.commit >= found.commit) return head;

  await index.close();
  const directory = join(path, 'index');
  const draft = join(directory, 'log.new');
  let number = Math.max(...(await readdir(directory)).map((name) => Number(/\d+/.exec(name)?.[0] ?? 0)));
  for (const log of found.logs) {
    await writeFileDurably(draft, [log]);
    await rename(draft, join(directory, numbered(++number, 'log')));
    await syncDirectory(directory);
  }
  throw new Error('LevelDB failed to read its log, for a reason that index/LOG gives. Nothing is lost: start again');
}
