/* What the two imports from Redis share. */
import { isUtf8 } from 'node:buffer';
import type { MessageInput } from '../../../api/types.ts';
import type { Link } from '../../../bridges/redis/link.ts';
import type { Unit } from '../../../bridges/redis/scores.ts';
import type { Tarry } from '../../../client/index.ts';
import type { Context } from '../../command.ts';
import { Failure, failureOf } from '../../failure.ts';
import { Destinations } from '../destinations.ts';
import { samplesAsLines } from '../report.ts';

export const SAMPLES_MAX = 5;

export interface RedisFlags {
  redis?: string;
  zset?: string;
  expiring?: string;
  unit?: Unit;
  keyPrefix?: string;
  redisCaFile?: string;
  redisCertFile?: string;
  redisKeyFile?: string;
  queue?: string;
  mode?: 'replace' | 'keep';
  vhost?: string;
  dryRun?: boolean;
}

export interface Job {
  readonly context: Context;
  readonly flags: RedisFlags;
  readonly link: Link;
  readonly queue: string;
  readonly keyPrefix: string;
  keyOf(name: Buffer): string;
}

/** The member, or the name of the key, is both the key and the body. */
export function messageFor({ queue, keyOf }: Job, name: Buffer): MessageInput {
  const body = isUtf8(name) ? { body: name.toString() } : { bodyBase64: name.toString('base64') };
  return { queue, key: keyOf(name), ...body };
}

/** Fails if the user may not schedule for the queue, and warns if it is missing. */
export async function connectChecked({ context, flags, queue }: Job): Promise<Tarry> {
  const client = await context.connect();
  const destinations = new Destinations();
  destinations.add({ vhost: flags.vhost ?? '/', message: { queue } });
  for (const warning of await destinations.check(client, context.signal)) context.out.warn(warning);
  return client;
}

export function preview(
  { context, flags }: Job,
  figures: object,
  sample: MessageInput[],
  summary: string,
): Promise<void> {
  const items = sample.map((message) => ({ vhost: flags.vhost ?? '/', message }));
  return context.out.result({ dryRun: true, ...figures, sample }, [
    ...samplesAsLines(items, context.stdout.columns),
    `Dry run: ${summary}. Nothing was changed.`,
  ]);
}

export function unfinished(error: unknown, state: string, figures: object): Failure {
  const { code, message, details } = failureOf(error);
  return new Failure(code, `${message}; ${state}, and the same command finishes the import`, {
    ...details,
    ...figures,
  });
}
