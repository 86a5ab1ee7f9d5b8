import { setMaxListeners } from 'node:events';
import { access, constants, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf } from '../../src/core/errors.ts';
import { type Context, withinTimeout } from '../measure.ts';
import type { Machine } from '../report.ts';
import { runCold } from './cold.ts';
import { runFairness } from './fairness.ts';
import { runGrowth } from './growth.ts';
import type { Part } from './options.ts';
import { plotLateness } from './plot.ts';
import type { ScaleReport } from './report.ts';
import type { ScaleContext } from './rig.ts';
import { runShapes } from './shapes.ts';
import { runSpace } from './space.ts';
import { type Figures, judge } from './targets.ts';

/** Measures Tarry against itself. After an error or an interruption, the report has the figures that were finished. */
export async function runScale(machine: Machine, outer: Context): Promise<ScaleReport> {
  const { settings } = outer;
  const { scale: parts = [], plot } = settings;
  if (process.platform !== 'linux') throw new Error('--scale reads /proc, so it needs Linux');
  if (plot !== undefined) await checkPlot(plot, parts);
  const figures: Figures = { growth: [], shapes: [], fairness: [], cold: [], space: [] };
  const findings: ScaleContext['findings'] = { audits: [], problems: [] };
  const failed = (error: unknown): void => void findings.problems.push(messageOf(error));

  await withinTimeout(outer, async (signal) => {
    // Each open connection listens.
    setMaxListeners(0, signal);
    const context = { ...outer, signal, findings };
    const run: Record<Part, () => Promise<void>> = {
      growth: () => runGrowth(context, figures.growth),
      shapes: () => runShapes(context, figures.shapes),
      fairness: () => runFairness(context, figures.fairness),
      cold: () => runCold(context, figures.cold),
      space: () => runSpace(context, figures.space),
    };
    for (const part of parts) await run[part]();
  }).catch(failed);

  const svg = plotLateness(figures.growth, settings.latenessRate);
  if (plot !== undefined && svg) await writeFile(plot, svg).catch(failed);
  return { machine, settings, ...figures, targets: judge(figures), ...findings };
}

/** Now, and not an hour later. */
async function checkPlot(file: string, parts: readonly Part[]): Promise<void> {
  if (!parts.includes('growth')) throw new Error('--plot draws the growth part; add it to --scale');
  await access(dirname(file), constants.W_OK).catch(() => {
    throw new Error(`--plot cannot write in ${dirname(file)}; name a folder that exists and is writable`);
  });
}
