import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { hasIndex } from './directory.ts';
import { IndexDb } from './index-db.ts';

/**
 * LevelDB names its first manifest without syncing it, so a power cut can leave an index that never opens. It has moved
 * on to a second before any commit counts, so nothing is lost by letting it begin again. For a store with no format yet.
 */
export async function forgetUnfinishedIndex(path: string): Promise<void> {
  const current = join(path, 'index', 'CURRENT');
  if (!hasIndex(path) || (await readFile(current, 'latin1')) !== 'MANIFEST-000001\n') return;
  if (!(await IndexDb.isLocked(join(path, 'index')))) await rm(current);
}
