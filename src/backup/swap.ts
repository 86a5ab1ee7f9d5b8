/*
 * Puts the store in `restoring/` in the place of the old one. That takes a rename for each part, so a kill can leave
 * either store in two places, and the next restore must know which it sees:
 *
 *   the old one, between the data directory and `replacing/`   its move goes on, into that same folder
 *   the new one, between `restoring/` and the data directory   its parts go back, to be cleared with the rest
 */
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { RESTORING, STORE_NAMES } from '../store/level/directory.ts';
import { syncDirectory } from '../store/level/files.ts';

const REPLACING = 'replacing';
/** The format file leads, since the last part to move is what shows that a staged store was whole. */
const BACKWARDS = STORE_NAMES.toReversed();

const namesIn = (path: string): string[] => STORE_NAMES.filter((name) => existsSync(join(path, name)));

/** The parts that a killed restore had already moved up. */
function movedUp(data: string): string[] {
  const [here, staged] = [namesIn(data), namesIn(join(data, RESTORING))];
  return staged.length > 0 && [...here, ...staged].join() === STORE_NAMES.join() ? here : [];
}

export const holdsOldStore = (data: string): boolean => namesIn(data).length > movedUp(data).length;

export async function clearStaged(data: string): Promise<void> {
  const staging = join(data, RESTORING);
  await move(movedUp(data).reverse(), data, staging);
  for (const name of BACKWARDS) await rm(join(staging, name), { recursive: true, force: true });
}

/** Returns where the old store has gone. `made` is told of that folder while it is empty. */
export async function swap(data: string, made: (folder: string) => Promise<void>): Promise<string | undefined> {
  const [staging, aside] = [join(data, RESTORING), join(data, REPLACING)];
  const old = namesIn(data);
  if (old.length > 0 && (await mkdir(aside, { recursive: true, mode: 0o700 }))) await made(aside);
  await move(old, data, aside);
  const replaced = namesIn(aside).length > 0 ? join(data, `replaced-${randomBytes(4).toString('hex')}`) : undefined;
  if (replaced) {
    await rename(aside, replaced);
    await syncDirectory(data);
  }
  await move(STORE_NAMES, staging, data);
  await rmdir(staging);
  await syncDirectory(data);
  return replaced;
}

/** Each is synced, so that a power cut leaves no state that a kill could not. */
async function move(names: readonly string[], from: string, to: string): Promise<void> {
  for (const name of names) {
    await rename(join(from, name), join(to, name));
    await syncDirectory(to);
    await syncDirectory(from);
  }
}
