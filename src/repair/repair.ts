/*
 * A repair only reads the damaged store. It builds the new one in `repairing/`, within the new data directory, and
 * moves it up when it is whole. No broker starts while that folder is there, so a crash misleads none.
 */
import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm, rmdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Log } from '../core/log.ts';
import { MaintenanceError, notADirectory } from '../maintenance/errors.ts';
import { handOver } from '../maintenance/hand-over.ts';
import type { Place } from '../maintenance/place.ts';
import { Side } from '../maintenance/side.ts';
import { REPAIRING } from '../store/level/directory.ts';
import { syncDirectory } from '../store/level/files.ts';
import { LinesFile, UNPLACED_FILE, WITHOUT_BODY_FILE } from './loss-files.ts';
import { withRemains } from './open.ts';
import { Records } from './records.ts';
import { Problems, type Remains } from './remains.ts';
import { Salvage, type Salvaged } from './salvage.ts';
import { Tally } from './tally.ts';
import { audit } from './verify.ts';

export interface RepairOptions {
  readonly from: Place;
  /** An absolute path. */
  readonly to: string;
  readonly log: Log;
  readonly signal: AbortSignal;
  onProgress(stage: 'checking' | 'saving', messages: number): void;
}

interface Rebuilt extends Salvaged {
  /** The lines of the two files. */
  readonly withoutBody: number;
  readonly unplaced: number;
}

export interface Repaired extends Rebuilt {
  readonly problems: readonly string[];
  /** Whether anything may be gone that the counts do not tell of. */
  readonly changesLost: boolean;
}

export async function repair(options: RepairOptions): Promise<Repaired> {
  const { from, to, log, signal, onProgress } = options;
  await refuseUsed(to);
  const staging = join(to, REPAIRING);
  const problems = new Problems();
  let isOurs = false;
  try {
    const repaired = await withRemains(from, { problems, signal, takesStrays: true }, async (remains) => {
      const tally = await Tally.of(remains);
      await audit(remains, tally, problems, (messages) => onProgress('checking', messages));
      tally.forgetClaims();
      await mkdir(to, { recursive: true, mode: 0o700 });
      // It fails if another repair has got there first.
      await mkdir(staging, { mode: 0o700 });
      isOurs = true;
      await syncDirectory(to);
      const rebuilt = await rebuild(staging, { remains, tally, records: new Records(remains, problems) }, options);
      return { problems: problems.all, changesLost: remains.hasLostChanges, ...rebuilt };
    });
    await handOver(staging, { data: to, log });
    // From here on the mark must stay if a move fails.
    isOurs = false;
    for (const name of await readdir(staging)) await rename(join(staging, name), join(to, name));
    await syncDirectory(to);
    await rmdir(staging);
    await syncDirectory(to);
    return repaired;
  } finally {
    if (isOurs) await rm(staging, { recursive: true, force: true });
  }
}

async function refuseUsed(to: string): Promise<void> {
  if (!existsSync(to)) return;
  if (!(await stat(to)).isDirectory()) throw notADirectory(to);
  if ((await readdir(to)).every((name) => name === 'lost+found')) return;
  throw new MaintenanceError('target-not-empty', `${to} is not empty: name a new directory with --to`);
}

async function rebuild(
  path: string,
  source: { remains: Remains; tally: Tally; records: Records },
  { log, signal, onProgress }: RepairOptions,
): Promise<Rebuilt> {
  const topology = await source.records.topology();
  const [withoutBody, unplaced] = [new LinesFile(path, WITHOUT_BODY_FILE), new LinesFile(path, UNPLACED_FILE)];
  const side = await Side.open({ shown: path, url: undefined }, log, signal);
  try {
    const onSaved = (saved: number): void => onProgress('saving', saved);
    const salvaged = await new Salvage({ ...source, topology, side, withoutBody, unplaced, onProgress: onSaved }).run();
    return { ...salvaged, withoutBody: withoutBody.count, unplaced: unplaced.count };
  } finally {
    await Promise.all([side.close(), withoutBody.close(), unplaced.close()]);
  }
}
