/*
 * A restore reads the backup twice. The first reading only checks it. The second builds a store in `restoring/`, within
 * the data directory, which may be a mount point and so cannot itself be renamed. Once that store has opened, the old
 * one moves aside and the new one moves up. No broker starts while `restoring/` is there, so a crash misleads none.
 */
import { existsSync } from 'node:fs';
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { systemClock } from '../core/clock.ts';
import type { Log } from '../core/log.ts';
import { inUse, MaintenanceError, notADirectory } from '../maintenance/errors.ts';
import { handOver } from '../maintenance/hand-over.ts';
import { FORMAT_DRAFT, RESTORING, STORE_NAMES } from '../store/level/directory.ts';
import { IndexDb } from '../store/level/index-db.ts';
import { LevelStore } from '../store/level/level-store.ts';
import { rebuild } from '../store/level/rebuild.ts';
import { checkArchive, readArchive, type Summary, totalsOf } from './archive.ts';
import { clearStaged, holdsOldStore, swap } from './swap.ts';

export interface RestoreOptions {
  /** The backup, from its start. */
  read(purpose: 'checking' | 'restoring'): AsyncIterable<Uint8Array>;
  /** An absolute path. */
  readonly data: string;
  readonly replace: boolean;
  readonly log: Log;
}

export interface Restored extends Summary {
  /** Where the store that was there has gone. */
  readonly replaced: string | undefined;
}

export async function restore(options: RestoreOptions): Promise<Restored> {
  const { read, data, log } = options;
  const staging = join(data, RESTORING);
  await checkTarget(options);
  const summary = await checkArchive(read('checking'));
  await checkTarget(options);

  // After a crash in the middle of the moves the mark must stay, also if this attempt fails.
  const wasMarked = existsSync(staging);
  try {
    await clearStaged(data);
    await rebuild(staging, readArchive(read('restoring')));
    await compareCounts(staging, summary, log);
    await checkTarget(options);
    await handOver(staging, options);
  } catch (error) {
    // It may have been another restore that was in the way.
    if (!(await IndexDb.isLocked(join(staging, 'index')))) {
      await (wasMarked ? clearStaged(data) : rm(staging, { recursive: true, force: true }));
    }
    throw error;
  }

  return { ...summary, replaced: await swap(data, (folder) => handOver(folder, options)) };
}

async function checkTarget({ data, replace }: RestoreOptions): Promise<void> {
  if (existsSync(data) && !(await stat(data)).isDirectory()) throw notADirectory(data);
  const staging = join(data, RESTORING);
  for (const path of [data, staging]) if (await IndexDb.isLocked(join(path, 'index'))) throw inUse(data);
  const ours: string[] = [...STORE_NAMES, FORMAT_DRAFT];
  const foreign = existsSync(staging) && (await readdir(staging)).find((name) => !ours.includes(name));
  if (foreign) {
    throw new MaintenanceError(
      'target-not-empty',
      `${join(staging, foreign)} is in the way: move it out of ${staging}`,
    );
  }
  if (!replace && holdsOldStore(data)) {
    throw new MaintenanceError(
      'target-not-empty',
      `${data} holds data already: name a new directory, or add --replace to move that data aside`,
    );
  }
}

/** With no engine on the store, nothing falls due. */
async function compareCounts(path: string, { counts }: Summary, log: Log): Promise<void> {
  const store = await LevelStore.open({ path, clock: systemClock, log });
  const found = await store.counts().finally(() => store.close());
  if (isDeepStrictEqual(totalsOf(found), counts)) return;
  throw new MaintenanceError(
    'backup-damaged',
    'the restored counts are not those that were checked; did the file change?',
  );
}
