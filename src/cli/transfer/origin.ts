/* An import is from a file or from Redis. Each has its own flags, and loads only its own code. */
import type { Context, Flag } from '../command.ts';
import { usage } from '../failure.ts';
import { flagName } from '../flags.ts';
import { IMPORT_FLAGS, REDIS_FLAGS } from './flags.ts';
import type { ImportFlags } from './import.ts';
import type { RedisFlags } from './redis/job.ts';

const FOR_BOTH = ['--dry-run', '--queue', '--mode'];

const nameOf = (flag: Flag): string => flag.usage.replace(/ .*/, '');

export async function runImport(context: Context, flags: ImportFlags & RedisFlags, path?: string): Promise<void> {
  const given = Object.keys(flags).map(flagName);
  const own = IMPORT_FLAGS.map(nameOf).filter((name) => given.includes(name) && !FOR_BOTH.includes(name));
  const isForRedis = (name: string): boolean => REDIS_FLAGS.map(nameOf).includes(name);
  const { redis } = flags;
  if (redis === undefined) {
    const stray = own.find(isForRedis);
    if (stray) throw usage(`${stray} needs --redis URL`);
    if (path === undefined) throw usage('name a file to import, or - for standard input, or give --redis URL');
    return (await import('./import.ts')).importFile(context, flags, path);
  }
  if (path !== undefined) throw usage('a file and --redis do not go together; give one of them');
  const stray = own.find((name) => !isForRedis(name));
  if (stray) throw usage(`${stray} is for a file, and does not go with --redis`);
  return (await import('./redis/import.ts')).importFromRedis(context, { ...flags, redis });
}
