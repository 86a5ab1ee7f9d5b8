import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { MaintenanceError, notADirectory } from '../maintenance/errors.ts';
import type { Place } from '../maintenance/place.ts';
import { STORE_NAMES } from '../store/level/directory.ts';
import { LinkError } from '../store/postgres/link.ts';
import { LevelRemains, type LevelRemainsOptions } from './level-remains.ts';
import { PostgresRemains } from './postgres-remains.ts';
import type { Remains } from './remains.ts';

type Options = Omit<LevelRemainsOptions, 'path'>;

export async function withRemains<T>(
  place: Place,
  options: Options,
  use: (remains: Remains) => Promise<T>,
): Promise<T> {
  let remains: Remains | undefined;
  try {
    remains = await open(place, options);
    if (!remains) throw new MaintenanceError('not-found', `there is no Tarry store at ${place.shown}`);
    const result = await use(remains);
    await remains.confirm();
    return result;
  } catch (error) {
    if (options.signal.aborted) throw new MaintenanceError('interrupted', `interrupted; ${place.shown} is as it was`);
    // A broker that has started meanwhile is the likelier cause.
    await remains?.confirm();
    if (!(error instanceof LinkError)) throw error;
    throw new MaintenanceError('connection-failed', `cannot use ${place.shown}: ${error.message}`);
  } finally {
    remains?.close();
  }
}

async function open({ shown: path, url }: Place, options: Options): Promise<Remains | undefined> {
  if (url !== undefined) return PostgresRemains.open(url, options.problems, options.signal);
  if (existsSync(path) && !statSync(path).isDirectory()) throw notADirectory(path);
  if (!STORE_NAMES.some((name) => existsSync(join(path, name)))) return undefined;
  return LevelRemains.open({ ...options, path });
}
