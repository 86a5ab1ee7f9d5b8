import type { Lateness } from '../ledger.ts';
import type { Settings } from '../options.ts';
import { figure, type Machine, machineLine, table } from '../report.ts';
import type { CacheBurst } from './cold.ts';
import type { Phase } from './fairness.ts';
import type { Stage } from './growth.ts';
import type { ScaleContext } from './rig.ts';
import type { Shape } from './shapes.ts';
import { LEFT_SHARE_MAX, type Reclaim } from './space.ts';
import type { Figures, Verdict } from './targets.ts';

export type ScaleReport = Figures &
  ScaleContext['findings'] & {
    readonly machine: Machine;
    readonly settings: Settings;
    readonly targets: readonly Verdict[];
  };

type Rows<T> = Readonly<Record<string, (figures: T) => number | undefined>>;

const LATENESS: Rows<{ lateness?: Lateness | undefined }> = {
  'Lateness p50, ms': ({ lateness }) => lateness?.p50Ms,
  'Lateness p99, ms': ({ lateness }) => lateness?.p99Ms,
  'Lateness max, ms': ({ lateness }) => lateness?.maxMs,
};

const FOOTPRINT: Rows<Stage | Shape> = {
  'Restart after a kill, ms': ({ restartMs }) => restartMs,
  'Peak RssAnon, MiB': ({ peakAnonMiB }) => peakAnonMiB,
  'On disk, MiB': ({ diskMiB }) => diskMiB,
};

const GROWTH: Rows<Stage> = {
  'Schedule, messages/s': ({ schedulePerSecond }) => schedulePerSecond,
  ...LATENESS,
  'Lateness p99 straight after the load, ms': ({ latenessAfterLoad }) => latenessAfterLoad?.p99Ms,
  'Lateness max straight after the load, ms': ({ latenessAfterLoad }) => latenessAfterLoad?.maxMs,
  'Cancel by key, ms': ({ cancelMs }) => cancelMs,
  ...FOOTPRINT,
  'Idle CPU, % of a core': ({ idle }) => idle?.cpuPercent,
};

const SHAPES: Rows<Shape> = { ...FOOTPRINT, 'RssAnon after the restart, MiB': (shape) => shape.restartedAnonMiB };

const FAIRNESS: Rows<Phase> = { ...LATENESS, 'The busy lane, messages/s': ({ perSecond }) => perSecond };

const COLD: Rows<CacheBurst> = {
  'Delivered and acked, messages/s': ({ perSecond }) => perSecond,
  ...LATENESS,
  'Bodies in the page cache before, MiB': ({ cachedMiB }) => cachedMiB,
  'Read from disk, MiB': ({ readMiB }) => readMiB,
};

const SPACE: Rows<Reclaim> = {
  'Full, MiB': ({ fullMiB }) => fullMiB,
  'Removal, s': ({ removalSeconds }) => removalSeconds,
  [`Then down to ${LEFT_SHARE_MAX * 100}% in, s`]: ({ backSeconds }) => backSeconds,
  'Left, MiB': ({ leftMiB }) => leftMiB,
};

export function formatScale(report: ScaleReport): string {
  const { settings, growth, targets } = report;
  const stages = growth.map((stage) => ({ ...stage, name: figure(stage.pending) }));
  const verdicts = targets.map(({ target, measured, bound, limit, holds }) => [
    target,
    figure(measured),
    `${bound} ${figure(limit)}`,
    holds ? 'yes' : 'NO',
  ]);
  return [
    ...section('Pending', GROWTH, stages),
    ...section(`${figure(settings.shapeCount)} messages`, SHAPES, report.shapes),
    ...section(`A second lane, beside ${figure(settings.neighbourCount)}`, FAIRNESS, report.fairness),
    ...section(`Burst of ${figure(settings.burst)}, 1 in ${settings.scatter}`, COLD, report.cold),
    ...section(`Space of ${figure(settings.spaceCount)}`, SPACE, report.space),
    ...(verdicts.length > 0 ? [...table(['Target', 'Measured', 'Limit', 'Holds'], verdicts), ''] : []),
    machineLine(report.machine),
    `${figure(settings.bodyBytes)}-byte bodies; lateness at ${figure(settings.latenessRate)}/s; ` +
      `short measurements are medians of ${settings.runs}.`,
    ...stages
      .filter(({ idle }) => idle?.settled === false)
      .map(({ name }) => `At ${name} the broker was still busy with its files when its idle CPU was measured.`),
    ...(report.problems.length === 0 ? ['No message was lost, early or repeated.'] : []),
    ...report.problems.map((problem) => `FAILED: ${problem}`),
  ].join('\n');
}

function section<T>(title: string, rows: Rows<T>, columns: readonly (T & { name: string })[]): string[] {
  if (columns.length === 0) return [];
  const body = Object.entries(rows).map(([row, value]) => [row, ...columns.map((column) => figure(value(column)))]);
  return [...table([title, ...columns.map(({ name }) => name)], body), ''];
}
