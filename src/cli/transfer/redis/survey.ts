/* Whether a sorted set's scores are times, and in which unit. */
import type { Link } from '../../../bridges/redis/link.ts';
import type { Member } from '../../../bridges/redis/move.ts';
import { boundsOf, MILLISECONDS, type Range, SECONDS, SMALL, type Unit } from '../../../bridges/redis/scores.ts';
import { DELAY_MS_MAX } from '../../../core/time/duration.ts';
import { DAY_MS, SECOND_MS } from '../../../core/time/units.ts';
import { Failure } from '../../failure.ts';
import { count } from '../../words.ts';
import { SAMPLES_MAX } from './job.ts';

export interface Survey {
  readonly members: number;
  readonly overdue: number;
  /** Undefined for an empty set. */
  readonly unit: Unit | undefined;
  /** Of the scores that are to be moved. */
  readonly ranges: readonly Range[];
  readonly first: readonly Member[];
}

/** Throws if any score is in doubt. It only counts, so a large set takes no longer. */
export async function survey(link: Link, zset: string, stated: Unit | undefined): Promise<Survey> {
  const now = Date.now();
  // The broker judges by its own clock.
  const latest = now + DELAY_MS_MAX - DAY_MS;
  const seconds = { from: SECONDS.from, below: latest / SECOND_MS };
  const milliseconds = { from: MILLISECONDS.from, below: latest };
  const countIn = (range: Range): Promise<number> => link.call('ZCOUNT', zset, ...boundsOf(range));
  const refuse = async (range: Range, why: string): Promise<void> => {
    const [, score] = await link.call<Buffer[]>('ZRANGEBYSCORE', zset, ...boundsOf(range), 'WITHSCORES', 'LIMIT', 0, 1);
    if (!score) return;
    const which = `${zset} has ${count(await countIn(range), 'score')}, such as ${score},`;
    throw new Failure('invalid-time', `${which} ${why}; nothing was moved`);
  };

  const neither = 'neither epoch seconds nor milliseconds from 2001 to 10 years ahead; change or remove those members';
  await refuse({ from: seconds.below, below: milliseconds.from }, `in ${neither}`);
  await refuse({ from: milliseconds.below, below: Number.POSITIVE_INFINITY }, `in ${neither}`);
  if (!stated) await refuse(SMALL, 'too small for a time; if that means now, give --unit');
  const found =
    (await countIn(seconds)) > 0 ? 'seconds' : (await countIn(milliseconds)) > 0 ? 'milliseconds' : undefined;
  const unit = stated ?? found;
  const ifBoth = 'if the set has both, give --unit mixed';
  if (unit === 'seconds') await refuse(milliseconds, `in milliseconds rather than seconds; ${ifBoth}`);
  if (unit === 'milliseconds') await refuse(seconds, `in seconds rather than milliseconds; ${ifBoth}`);

  const past = [
    { from: SMALL.from, below: now / SECOND_MS },
    { from: milliseconds.from, below: now },
  ];
  const page = await link.call<Buffer[]>('ZRANGE', zset, 0, SAMPLES_MAX - 1, 'WITHSCORES');
  return {
    members: await link.call('ZCARD', zset),
    overdue: (await Promise.all(past.map(countIn))).reduce((sum, each) => sum + each),
    unit,
    ranges: [
      ...(stated ? [SMALL] : []),
      ...(unit === 'milliseconds' ? [] : [seconds]),
      ...(unit === 'seconds' ? [] : [milliseconds]),
    ],
    first: page.flatMap((member, index) => (index % 2 === 0 ? [{ member, score: String(page[index + 1]) }] : [])),
  };
}
