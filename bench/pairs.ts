/* Two ways of doing one work, in short rounds that take turns, so that both meet the same moods of the machine. */
import { figure } from './report.ts';
import { median } from './scale/rig.ts';
import type { Throughput } from './workloads.ts';

/** Rounds that are not counted, while the compiler settles. */
const WARM_UP_PAIRS = 2;

/** One round without the feature, and one with it. */
export type Pair = readonly [Throughput, Throughput];

export async function takeTurns(
  count: number,
  without: () => Promise<Throughput>,
  withIt: () => Promise<Throughput>,
): Promise<Pair[]> {
  const pairs: Pair[] = [];
  for (let turn = 0; turn < WARM_UP_PAIRS + count; turn++) {
    // Each goes first as often as the other, since a round inherits the compactions of the one before.
    const early = turn % 2 === 0 ? await without() : undefined;
    const measured = await withIt();
    pairs.push([early ?? (await without()), measured]);
  }
  return pairs.slice(WARM_UP_PAIRS);
}

/** The number of pairs, each side's median value, and the median and 95% interval of a score of the values' ratio. */
export function pairCells(
  pairs: readonly Pair[],
  scoreOf: (ratio: number) => number,
  valueIn = (round: Throughput): number => round.perSecond,
): string[] {
  const middle = (side: 0 | 1): string => figure(median(pairs.map((pair) => valueIn(pair[side]))));
  const scores = pairs.map(([off, on]) => scoreOf(valueIn(on) / valueIn(off))).sort((a, b) => a - b);
  // The ranks between which the true median lies 19 times in 20, whatever the distribution.
  const reach = Math.min(0.98 * Math.sqrt(scores.length), scores.length / 2);
  const bounds = [Math.floor(scores.length / 2 - reach), Math.ceil(scores.length / 2 + reach) - 1].map((rank) =>
    figure(scores[rank]),
  );
  return [figure(pairs.length), middle(0), middle(1), figure(median(scores)), bounds.join(' to ')];
}
