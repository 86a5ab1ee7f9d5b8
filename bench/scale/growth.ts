import { keyOf } from '../client/prepared-message.ts';
import type { Route } from '../delay-methods.ts';
import type { Lateness } from '../ledger.ts';
import { figure } from '../report.ts';
import { measureLateness } from '../workloads.ts';
import { distantDueMs, FIRST_STOCK_NUMBER, fill, load } from './load.ts';
import { type Idle, measureIdle } from './rest.ts';
import { latenessLine, median, Rig, type ScaleContext } from './rig.ts';

/** The figures at one size, filled in as they become known. */
export interface Stage {
  readonly pending: number;
  schedulePerSecond?: number;
  /** The first trial after the load. */
  latenessAfterLoad?: Lateness | undefined;
  /** Medians over the trials. */
  lateness?: Lateness;
  cancelMs?: number;
  restartMs?: number;
  peakAnonMiB?: number;
  diskMiB?: number;
  idle?: Idle;
}

/** Fills one lane of one broker, and stops to measure at each size. */
export function runGrowth(context: ScaleContext, stages: Stage[]): Promise<void> {
  const { sizes } = context.settings;
  const largest = Math.max(...sizes);
  return Rig.with(context, { name: 'growth', messages: largest }, async (rig) => {
    const route = await rig.declare('backlog');
    for (const pending of [0, ...sizes]) {
      const from = stages.at(-1)?.pending ?? 0;
      const stage: Stage = { pending };
      stages.push(stage);
      const note = (text: string): void => rig.note(`at ${figure(pending)}: ${text}`);
      const work = async (): Promise<void> => {
        // Each stage has a new process.
        await rig.warmUp();
        if (pending > 0) {
          await scheduleKeyed(rig, route, pending);
          stage.schedulePerSecond = await fill(rig, route, { from, to: pending });
          note(`schedule ${figure(stage.schedulePerSecond)}/s`);
        }
        note('measuring begins');
        await measureLatenesses(rig, route, stage, note);
        if (pending === 0) return;
        stage.cancelMs = await cancelKeyed(rig, pending);
        note(`cancel by key ${figure(stage.cancelMs)} ms`);
      };
      stage.peakAnonMiB = await rig.peakAnonMiB(work());
      stage.diskMiB = await rig.diskMiB();
      note(`peak RssAnon ${figure(stage.peakAnonMiB)} MiB; ${figure(stage.diskMiB)} MiB on disk`);
      await rig.checkStock(`count at ${pending}`);
      stage.restartMs = await rig.restartMs();
      note(`restart ${figure(stage.restartMs)} ms`);
      if (pending === 0 || pending === largest) {
        note('waiting for the broker to rest');
        stage.idle = await measureIdle(rig);
        note(`idle CPU ${figure(stage.idle.cpuPercent)}%, after ${figure(stage.idle.waitedSeconds)} s`);
      }
      note('measuring ends');
    }
  });
}

/** In the backlog's own lane. */
async function measureLatenesses(rig: Rig, route: Route, stage: Stage, note: (text: string) => void): Promise<void> {
  const plan = { count: rig.settings.latenessCount, perSecond: rig.settings.latenessRate, route };
  const trials = await rig.repeat(async (index) => {
    const lateness = await measureLateness(rig.subject, plan, rig.recorder(`lateness at ${stage.pending}`));
    if (!lateness) throw new Error(`no message of the lateness trial came, with ${stage.pending} pending`);
    if (index === 0) stage.latenessAfterLoad = lateness;
    note(latenessLine(lateness));
    return lateness;
  });
  const of = (rank: keyof Lateness): number => median(trials.map((lateness) => lateness[rank]));
  stage.lateness = { p50Ms: of('p50Ms'), p99Ms: of('p99Ms'), maxMs: of('maxMs') };
}

/** Before the fill that leads to `pending`, which buries them. */
async function scheduleKeyed(rig: Rig, route: Route, pending: number): Promise<void> {
  await load(rig, {
    address: { ...route.byDelay, keyPrefix: `${pending}:` },
    count: rig.settings.calls * rig.settings.runs,
    dueMs: distantDueMs,
  });
}

/** A key that is not pending gets a 404, which fails the run. */
async function cancelKeyed(rig: Rig, pending: number): Promise<number> {
  const http = rig.http();
  let number = FIRST_STOCK_NUMBER;
  const medians = await rig.repeat(async () => {
    const samples: number[] = [];
    while (samples.length < rig.settings.calls) {
      samples.push((await http.call('DELETE', `/v1/keys/${keyOf(`${pending}:`, number++)}`)).elapsedMs);
      rig.stock.remove(1);
    }
    return median(samples);
  });
  return median(medians);
}
