/* `tarry import --redis`. */
import { NOT_A_URL, parseAddress } from '../../../bridges/redis/address.ts';
import { keysWith } from '../../../bridges/redis/keys.ts';
import { Link } from '../../../bridges/redis/link.ts';
import { SetupError } from '../../../core/errors.ts';
import type { Context } from '../../command.ts';
import { usage } from '../../failure.ts';
import { atMostOne } from '../../flags.ts';
import { importExpiring } from './expiring.ts';
import type { Job, RedisFlags } from './job.ts';
import { importSortedSet } from './sorted-set.ts';

/** That of redis-cli. */
const PASSWORD_VARIABLE = 'REDISCLI_AUTH';

export async function importFromRedis(context: Context, flags: RedisFlags & { redis: string }): Promise<void> {
  const { zset, expiring, queue } = flags;
  atMostOne(flags, 'zset', 'expiring');
  atMostOne(flags, 'zset', 'mode');
  atMostOne(flags, 'expiring', 'unit');
  const name = zset ?? expiring;
  if (name === undefined) throw usage('--redis needs --zset NAME or --expiring PATTERN');
  if (queue === undefined) throw usage('--redis needs --queue NAME, for the messages');
  let link: Link | undefined;
  try {
    if (!URL.canParse(flags.redis)) throw new SetupError(NOT_A_URL);
    const url = new URL(flags.redis);
    url.password ||= encodeURIComponent(context.env[PASSWORD_VARIABLE] ?? '');
    const address = parseAddress(url, {
      caFile: flags.redisCaFile,
      certFile: flags.redisCertFile,
      keyFile: flags.redisKeyFile,
    });
    const keyPrefix = flags.keyPrefix ?? (zset === undefined ? '' : `${zset}:`);
    const keyOf = keysWith(keyPrefix);
    link = await Link.open(address, context.signal);
    const job: Job = { context, flags, link, queue, keyPrefix, keyOf };
    await (zset === undefined ? importExpiring : importSortedSet)(job, name);
  } catch (error) {
    // An interruption closes the link.
    context.signal.throwIfAborted();
    throw error instanceof SetupError ? usage(error.message) : error;
  } finally {
    link?.close();
  }
}
