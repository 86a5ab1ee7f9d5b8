import type { Measurement } from './session.ts';

export interface Row {
  readonly title: string;
  /** Rows without it have no ratio. */
  readonly better?: 'more' | 'less';
  /** One for each run. */
  values(contender: Measurement): (number | undefined)[];
}

function throughputRows(
  name: string,
  work: 'burst' | 'undelayed' | 'schedule' | 'keyed',
): Record<'rate' | 'cpu' | 'generator', Row> {
  const of = (figure: 'perSecond' | 'serverCpuUsPerMessage' | 'generatorCpuPercent'): Row['values'] => {
    return ({ runs }) => runs[work].map((run) => run[figure]);
  };
  return {
    rate: { title: `${name}, messages/s`, better: 'more', values: of('perSecond') },
    cpu: { title: `${name}, server CPU µs/message`, better: 'less', values: of('serverCpuUsPerMessage') },
    generator: { title: `${name}, generator CPU %`, values: of('generatorCpuPercent') },
  };
}

function latenessRows(name: string, work: 'lateness' | 'backlog-lateness'): Record<'p50' | 'p99' | 'max', Row> {
  const row = (rank: 'p50' | 'p99' | 'max'): Row => ({
    title: `${name}, ${rank} ms`,
    better: 'less',
    values: ({ runs }) => runs[work].map((run) => run[`${rank}Ms`]),
  });
  return { p50: row('p50'), p99: row('p99'), max: row('max') };
}

function footprintRow(title: string, figure: keyof NonNullable<Measurement['footprint']>): Row {
  return { title, better: 'less', values: ({ footprint }) => [footprint?.[figure]] };
}

export const SCHEDULE = throughputRows('Schedule', 'schedule');
export const KEYED = throughputRows('With keys', 'keyed');
export const BURST = throughputRows('Burst', 'burst');
export const UNDELAYED = throughputRows('Undelayed', 'undelayed');
export const BACKLOG_LATENESS = latenessRows('Lateness with backlog', 'backlog-lateness');
export const RESTART: Row = { title: 'Restart with backlog, ms', better: 'less', values: ({ runs }) => runs.restart };

export const ROWS: readonly Row[] = [
  ...[SCHEDULE, KEYED, BURST, UNDELAYED, latenessRows('Lateness', 'lateness'), BACKLOG_LATENESS].flatMap((rows) =>
    Object.values(rows),
  ),
  RESTART,
  footprintRow('Memory with backlog, MiB', 'memoryMiB'),
  footprintRow('Peak RssAnon, MiB', 'peakAnonMiB'),
  footprintRow('Disk with backlog, MiB', 'diskMiB'),
];

/** `spread` is half the range of the runs, as a share of the median. */
export function summarise(row: Row, contender: Measurement): { median: number; spread?: number } | undefined {
  const sorted = Float64Array.from(row.values(contender).filter((value) => value !== undefined)).sort();
  const { length } = sorted;
  if (length === 0) return undefined;
  const at = (index: number): number => sorted[Math.floor(index)] as number;
  const median = (at((length - 1) / 2) + at(length / 2)) / 2;
  return length > 1 && median > 0 ? { median, spread: (at(length - 1) - at(0)) / 2 / median } : { median };
}

/** How many times better `ours` did. The figures of an unsound run are not worth comparing. */
export function ratioOf(row: Row, ours: Measurement, theirs: Measurement, theirRow: Row = row): number | undefined {
  if (!row.better || ours.problems.length > 0 || theirs.problems.length > 0) return undefined;
  const [a = 0, b = 0] = [summarise(row, ours)?.median, summarise(theirRow, theirs)?.median];
  if (a <= 0 || b <= 0) return undefined;
  return row.better === 'more' ? a / b : b / a;
}
