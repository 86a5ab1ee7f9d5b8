/*
 *   tarry.json   the format version, written last when the directory is made
 *   index/       LevelDB, which also holds the lock
 *   bodies/      the segments of the body log
 *   journal      the latest changes, until they are in both
 *   restoring/   the same four, from a backup, until they have all been moved up
 *   repairing/   likewise, from a damaged store
 */

import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { SetupError } from '../../core/errors.ts';
import { Corrupt, type Records, readJson } from '../lists/medium.ts';
import { syncDirectory, writeFileDurably } from './files.ts';
import { Journal } from './journal.ts';
import { wholeSpace } from './keys.ts';
import { fileNameOf, type Segment } from './segment.ts';

export const FORMAT_VERSION = 1;
export const FORMAT_FILE = 'tarry.json';
export const FORMAT_DRAFT = `${FORMAT_FILE}.new`;
export const STORE_NAMES = ['index', 'bodies', 'journal', FORMAT_FILE] as const;
export const RESTORING = 'restoring';
export const REPAIRING = 'repairing';

/** What lies beside it may be nothing, or parts of two stores. */
export function refuseHalfRestored(path: string): void {
  if (existsSync(join(path, REPAIRING))) {
    throw new SetupError(
      `${path} holds an unfinished repair: let "tarry repair" finish, or remove it and run that again`,
    );
  }
  if (!existsSync(join(path, RESTORING))) return;
  throw new SetupError(`${path} holds an unfinished restore: let "tarry restore" finish, or run it again`);
}

/** Says whether the directory already holds a store. One of another format is refused untouched. */
export async function checkFormat(path: string): Promise<boolean> {
  let text: string;
  try {
    text = await readFile(join(path, FORMAT_FILE), 'utf8');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return false;
    throw error;
  }
  let format: unknown;
  try {
    format = JSON.parse(text).format;
  } catch {
    // Reported below, as one with no number in it is.
  }
  if (!Number.isInteger(format)) throw new Corrupt(`${FORMAT_FILE} does not name a format`);
  if (format !== FORMAT_VERSION) {
    throw new SetupError(
      `the data directory ${path} has format ${format}, and this Tarry reads format ${FORMAT_VERSION}: upgrade Tarry`,
    );
  }
  return true;
}

/** LevelDB writes to its directory even when it finds no database there. */
export const hasIndex = (path: string): boolean => existsSync(join(path, 'index', 'CURRENT'));

/** For a directory whose index is missing or empty. A new store would write over what is left of the old. */
export async function refuseRemains(path: string): Promise<void> {
  const bodies = join(path, 'bodies');
  if ((await segmentFilesIn(bodies)).length > 0) {
    throw new Corrupt('there are message bodies, but their index is missing');
  }
  await Journal.refuseWritten(join(path, 'journal'));
}

/** Holds the files of `bodies/` against the index, and changes nothing. Strays are files that it does not name. */
export async function checkSegments(
  bodies: string,
  index: Pick<Records, 'read'>,
): Promise<{ segments: Segment[]; strays: string[] }> {
  const segments = (await index.read(wholeSpace('s'))).map(({ value }) => readJson<Segment>(value));
  const strays = new Set(await segmentFilesIn(bodies));
  for (const name of segments.map(fileNameOf)) {
    if (!strays.delete(name)) throw new Corrupt(`bodies/${name} is missing`);
  }
  const last = segments.at(-1);
  if (last && (await stat(join(bodies, fileNameOf(last)))).size < last.fileBytes) {
    throw new Corrupt(`bodies/${fileNameOf(last)} has been cut short`);
  }
  return { segments, strays: [...strays] };
}

export async function segmentFilesIn(bodies: string): Promise<string[]> {
  if (!existsSync(bodies)) return [];
  return (await readdir(bodies)).filter((name) => /^[0-9a-f]{14}\.\d+\.log$/.test(name));
}

/** Messages are private, so a directory that we make is for its owner alone. */
export async function makeDirectories(path: string): Promise<void> {
  const firstMade = await mkdir(path, { recursive: true, mode: 0o700 });
  for (const name of ['index', 'bodies']) await mkdir(join(path, name), { recursive: true, mode: 0o700 });
  await syncDirectory(path);
  // Whoever made the others, such as a start that was killed, may not have synced them. Some we are not allowed to.
  for (let inner = resolve(path); inner !== dirname(inner); inner = dirname(inner)) {
    const isOurs = firstMade !== undefined && inner.length >= firstMade.length;
    await syncDirectory(dirname(inner)).catch((error) => {
      if (isOurs || error.code === 'EIO') throw error;
    });
  }
}

export async function writeFormat(path: string): Promise<void> {
  const draft = join(path, FORMAT_DRAFT);
  await writeFileDurably(draft, [Buffer.from(`${JSON.stringify({ format: FORMAT_VERSION })}\n`)]);
  await rename(draft, join(path, FORMAT_FILE));
  await syncDirectory(path);
}
