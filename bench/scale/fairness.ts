import { nowMs } from '../clock.ts';
import type { Lateness } from '../ledger.ts';
import { figure } from '../report.ts';
import { stageBurst } from './burst.ts';
import { fill } from './load.ts';
import { probing } from './probe.ts';
import { latenessLine, Rig, type ScaleContext } from './rig.ts';

/** What one lane was doing, and how late that made a second. */
export interface Phase {
  readonly name: 'Idle' | 'Bulk load' | 'Burst' | 'Whole run';
  /** Of the busy lane. */
  readonly perSecond?: number;
  readonly lateness: Lateness | undefined;
}

export function runFairness(context: ScaleContext, phases: Phase[]): Promise<void> {
  const { neighbourCount: count, latenessCount, latenessRate } = context.settings;
  return Rig.with(context, { name: 'fairness', messages: 2 * count }, async (rig) => {
    await rig.warmUp();
    const route = await rig.declare('busy');
    const ended = (phase: Phase): void => {
      phases.push(phase);
      const rate = phase.perSecond ? `, beside ${figure(phase.perSecond)}/s` : '';
      rig.note(`${phase.name.toLowerCase()}: ${latenessLine(phase.lateness)}${rate}`);
    };
    const lateness = await probing(rig, async (latenessIn) => {
      rig.note('measuring begins');
      const since = (fromMs: number): Promise<Lateness | undefined> => latenessIn({ fromMs, toMs: nowMs() });
      const idleFromMs = nowMs();
      await rig.sleep((latenessCount * 1000) / latenessRate);
      ended({ name: 'Idle', lateness: await since(idleFromMs) });

      const loadFromMs = nowMs();
      const publishPerSecond = await fill(rig, route, { to: count });
      ended({ name: 'Bulk load', perSecond: publishPerSecond, lateness: await since(loadFromMs) });

      const { dueMs, perSecond } = await stageBurst(rig, { route, count, scatter: 1, publishPerSecond, leadMs: 0 });
      ended({ name: 'Burst', perSecond, lateness: await since(dueMs) });
    });
    // This adds the publishing of the burst, and the tidying after it.
    ended({ name: 'Whole run', lateness });
    await rig.checkStock('count');
    rig.note('measuring ends');
  });
}
