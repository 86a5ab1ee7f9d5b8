/*
 *   tarry.json   the format version, written last when the directory is made
 *   index/       LevelDB, which also holds the lock
 *   bodies/      the segments of the body log
 *   journal      the latest changes, until they are in both
 *   restoring/   the same four, from a backup, until they have all been moved up
 */

import { existsSync } from 'node:fs';
import { mkdir, readFile, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { SetupError } from '../../core/errors.ts';
import { Corrupt } from '../lists/medium.ts';
import { syncDirectory, writeFileDurably } from './files.ts';

export const FORMAT_VERSION = 1;
const FORMAT_FILE = 'tarry.json';
export const STORE_NAMES = ['index', 'bodies', 'journal', FORMAT_FILE] as const;
export const RESTORING = 'restoring';

/** What lies beside it may be nothing, or parts of two stores. */
export function refuseHalfRestored(path: string): void {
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

/** Messages are private, so a directory that we make is for its owner alone. */
export async function makeDirectories(path: string): Promise<void> {
  const firstMade = await mkdir(path, { recursive: true, mode: 0o700 });
  for (const name of ['index', 'bodies']) await mkdir(join(path, name), { recursive: true });
  await syncDirectory(path);
  if (firstMade === undefined) return;
  for (let made = path; made.length >= firstMade.length; made = dirname(made)) await syncDirectory(dirname(made));
}

export async function writeFormat(path: string): Promise<void> {
  const draft = join(path, `${FORMAT_FILE}.new`);
  await writeFileDurably(draft, [Buffer.from(`${JSON.stringify({ format: FORMAT_VERSION })}\n`)]);
  await rename(draft, join(path, FORMAT_FILE));
  await syncDirectory(path);
}
