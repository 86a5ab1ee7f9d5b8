import { figure } from '../report.ts';
import type { CacheBurst } from './cold.ts';
import type { Phase } from './fairness.ts';
import type { Stage } from './growth.ts';
import type { Shape } from './shapes.ts';
import { LEFT_SHARE_MAX, type Reclaim } from './space.ts';

const SMALL_BACKLOG_MAX = 10_000_000;

/** After an error or an interruption, each list has the figures that were finished. */
export interface Figures {
  readonly growth: Stage[];
  readonly shapes: Shape[];
  readonly fairness: Phase[];
  readonly cold: CacheBurst[];
  readonly space: Reclaim[];
}

export interface Verdict {
  readonly target: string;
  readonly measured: number;
  readonly bound: Bound;
  readonly limit: number;
  readonly holds: boolean;
}

const BOUNDS = {
  under: (measured: number, limit: number) => measured < limit,
  'at most': (measured: number, limit: number) => measured <= limit,
  'at least': (measured: number, limit: number) => measured >= limit,
};
type Bound = keyof typeof BOUNDS;

/** A verdict for each target whose figures are known. */
export function judge({ growth, shapes, fairness, space }: Figures): Verdict[] {
  return [
    ...judgeGrowth(growth),
    ...shapes.flatMap(({ name, messages, peakAnonMiB }) => memory(name, messages, peakAnonMiB)),
    ...judgeFairness(fairness),
    ...space.flatMap(({ name, fullMiB, leftMiB }) =>
      verdict(`Disk after a ${name.toLowerCase()}, MiB`, leftMiB, 'at most', times(LEFT_SHARE_MAX, fullMiB)),
    ),
  ];
}

/** The first size after the empty broker is the base for the others. */
function judgeGrowth(stages: readonly Stage[]): Verdict[] {
  const [empty, base, ...larger] = stages;
  const at = (stage: Stage | undefined): string => `at ${figure(stage?.pending)}`;
  return [
    ...larger.flatMap((stage) => [
      ...verdict(
        `Schedule ${at(stage)}, messages/s`,
        stage.schedulePerSecond,
        'at least',
        times(0.5, base?.schedulePerSecond),
      ),
      ...verdict(`Lateness p99 ${at(stage)}, ms`, stage.lateness?.p99Ms, 'at most', times(2, base?.lateness?.p99Ms)),
      ...verdict(`Cancel ${at(stage)}, ms`, stage.cancelMs, 'at most', times(2, base?.cancelMs)),
      ...verdict(`Restart ${at(stage)}, ms`, stage.restartMs, 'at most', times(2, base?.restartMs)),
    ]),
    ...verdict(
      `Lateness p99 straight after loading ${figure(base?.pending)}, ms`,
      base?.latenessAfterLoad?.p99Ms,
      'at most',
      empty?.lateness && 2 * empty.lateness.p99Ms + 5,
    ),
    ...stages.slice(1).flatMap(({ pending, peakAnonMiB }) => memory('scheduled', pending, peakAnonMiB)),
    ...stages.flatMap((stage) => verdict(`Idle CPU ${at(stage)}, % of a core`, stage.idle?.cpuPercent, 'under', 1)),
  ];
}

function judgeFairness([idle, ...others]: readonly Phase[]): Verdict[] {
  return others.flatMap(({ name, lateness }) =>
    name === 'Whole run'
      ? verdict('Second lane, worst lateness, ms', lateness?.maxMs, 'under', 1000)
      : verdict(
          `Second lane in a ${name.toLowerCase()}, p99 ms`,
          lateness?.p99Ms,
          'at most',
          times(20, idle?.lateness?.p99Ms),
        ),
  );
}

function memory(what: string, messages: number, anonMiB: number | undefined): Verdict[] {
  const limit = messages <= SMALL_BACKLOG_MAX ? 300 : 512;
  return verdict(`RssAnon with ${figure(messages)} ${what}, MiB`, anonMiB, 'under', limit);
}

function verdict(target: string, measured: number | undefined, bound: Bound, limit: number | undefined): Verdict[] {
  if (measured === undefined || limit === undefined) return [];
  return [{ target, measured, bound, limit, holds: BOUNDS[bound](measured, limit) }];
}

function times(factor: number, value: number | undefined): number | undefined {
  return value === undefined ? undefined : factor * value;
}
