import { nowMs } from '../clock.ts';
import type { Lateness } from '../ledger.ts';
import { figure } from '../report.ts';
import { stageBurst } from './burst.ts';
import { fill } from './load.ts';
import { probing, type Window } from './probe.ts';
import { latenessLine, Rig, type ScaleContext } from './rig.ts';

/** What one lane was doing, and how late that made a second. */
export interface Phase {
  readonly name: 'Idle' | 'Bulk load' | 'Burst' | 'Whole run';
  /** Of the busy lane. */
  readonly perSecond?: number;
  lateness?: Lateness | undefined;
}

export function runFairness(context: ScaleContext, phases: Phase[]): Promise<void> {
  const { neighbourCount: count, latenessCount, latenessRate } = context.settings;
  return Rig.with(context, { name: 'fairness', messages: 2 * count }, async (rig) => {
    await rig.warmUp();
    const route = await rig.declare('busy');
    const windows: Window[] = [];
    const ended = (phase: Phase, fromMs: number, toMs = nowMs()): void => {
      phases.push(phase);
      windows.push({ fromMs, toMs });
      if (phase.perSecond) rig.note(`${phase.name.toLowerCase()} ran at ${figure(phase.perSecond)}/s`);
    };
    const latenesses = await probing(rig, async () => {
      rig.note('measuring begins');
      const startMs = nowMs();
      await rig.sleep((latenessCount * 1000) / latenessRate);
      ended({ name: 'Idle' }, startMs);

      const loadStartMs = nowMs();
      const publishPerSecond = await fill(rig, route, { to: count });
      ended({ name: 'Bulk load', perSecond: publishPerSecond }, loadStartMs);

      const { dueMs, endMs, perSecond } = await stageBurst(rig, {
        route,
        count,
        scatter: 1,
        publishPerSecond,
        leadMs: 0,
      });
      ended({ name: 'Burst', perSecond }, dueMs, endMs);
      // Also the publishing of the burst, and the tidying after it.
      ended({ name: 'Whole run' }, startMs, Number.POSITIVE_INFINITY);
      return windows;
    });
    for (const [index, phase] of phases.entries()) {
      phase.lateness = latenesses[index];
      rig.note(`${phase.name.toLowerCase()}: ${latenessLine(phase.lateness)}`);
    }
    await rig.checkStock('count');
    rig.note('measuring ends');
  });
}
