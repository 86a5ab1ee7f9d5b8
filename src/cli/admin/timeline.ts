import type { LaneChoice } from '../../api/admin-types.ts';
import type { Context } from '../command.ts';
import { localTime } from '../commands/times.ts';
import { ignoring } from '../failure.ts';
import { atMostOne, wholeNumber } from '../flags.ts';
import { table } from '../table.ts';
import { count } from '../words.ts';

const BAR_COLUMNS = 40;

export async function timeline(
  context: Context,
  flags: LaneChoice & { from?: string; bucket?: string; buckets?: string },
): Promise<void> {
  const { out, signal, timezone } = context;
  const { queue, exchange, from, bucket } = flags;
  atMostOne(flags, 'queue', 'exchange');
  const range = { queue, exchange, from, timezone, bucket, buckets: wholeNumber('--buckets', flags.buckets) };
  const result = await (await context.connect()).timeline(range, { signal });
  const most = Math.max(1, ...result.counts);
  const startOf = (index: number): string => new Date(Date.parse(result.from) + index * result.bucket).toISOString();
  const layout = table<[index: number, due: number]>([
    { title: `FROM (${timezone})`, cell: ([index]) => localTime(startOf(index), timezone).replace(/:00$/, '') },
    { title: 'DUE', cell: ([, due]) => count(due), alignRight: true },
    { title: '', cell: ([, due]) => '#'.repeat(Math.ceil((due / most) * BAR_COLUMNS)) },
  ]);
  await out.result(result, layout([...result.counts.entries()])).catch(ignoring('closed-pipe'));
}
