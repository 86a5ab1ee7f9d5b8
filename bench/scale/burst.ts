import { nowMs } from '../clock.ts';
import type { Route } from '../delay-methods.ts';
import { type Lateness, Ledger } from '../ledger.ts';
import { BURST_ATTEMPTS_MAX } from '../workloads.ts';
import { distantDueMs, load } from './load.ts';
import type { Rig } from './rig.ts';

export interface BurstPlan {
  readonly route: Route;
  readonly count: number;
  /** One message in this many belongs to the burst. The others stay pending. */
  readonly scatter: number;
  /** A guess, from which to choose the instant. */
  readonly publishPerSecond: number;
  /** All is confirmed at least this long before the instant, and `prepare` is called just then. */
  readonly leadMs: number;
  prepare?(): Promise<void>;
}

export interface Burst {
  readonly dueMs: number;
  readonly perSecond: number;
  readonly lateness: Lateness | undefined;
}

/** A burst in a lane that holds other messages too, with a pause before its instant. */
export async function stageBurst(rig: Rig, plan: BurstPlan): Promise<Burst> {
  const { route, count, scatter, leadMs } = plan;
  const total = count * scatter;
  let publishMs = (total * 1000) / plan.publishPerSecond;
  for (let attempt = 0; attempt < BURST_ATTEMPTS_MAX; attempt++) {
    const ledger = new Ledger({ capacity: count, allowanceMs: 0 });
    const burst = await rig.consuming(route, ledger, async (consumer) => {
      const startMs = nowMs();
      const dueMs = Math.ceil(startMs + 1.5 * publishMs + 500 + leadMs);
      await load(rig, {
        address: route.byInstant ?? route.byDelay,
        absolute: true,
        count: total,
        dueMs: (slotMs, index) => (index % scatter === 0 ? dueMs : Math.ceil(distantDueMs(slotMs))),
        ledgerOf: (index) => (index % scatter === 0 ? ledger : undefined),
        progressFrom: 0,
      });
      publishMs = nowMs() - startMs;
      const inTime = nowMs() < dueMs - leadMs;
      if (inTime && plan.prepare) {
        await rig.sleep(dueMs - leadMs - nowMs());
        await plan.prepare();
      }
      const prepared = inTime && nowMs() < dueMs;
      const endMs = await consumer.drain();
      // A later repeat stays in the queue, where the count of the stock finds it.
      rig.recorder('burst')(ledger.audit());
      return prepared && { dueMs, perSecond: (count * 1000) / (endMs - dueMs), lateness: ledger.lateness() };
    });
    if (burst) return burst;
    rig.note('the burst was not ready in time');
  }
  throw new Error(`the burst was not ready before its due time in ${BURST_ATTEMPTS_MAX} attempts`);
}
