import { setTimeout as sleep } from 'node:timers/promises';
import { nowMs } from './clock.ts';
import type { Route } from './delay-methods.ts';
import type { Audit, Lateness } from './ledger.ts';
import type { Context } from './measure.ts';
import { familyCpuMsOf, sum } from './process-usage.ts';
import { type Driver, type Subject, type Trial, type TrialPlan, withTrial } from './trial.ts';

const HOUR_MS = 3_600_000;
export const BACKLOG_DELAYS = { minMs: HOUR_MS, maxMs: 40 * 24 * HOUR_MS };
export const LATENESS_DELAYS = { minMs: 1000, maxMs: 3000 };
const WARM_UP_DELAY_MS = 100;
export const BURST_ATTEMPTS_MAX = 3;
/** Time allowed for publishing a burst: its expected time by this factor, and this much more. */
const BURST_LEAD = { factor: 1.3, extraMs: 500 };
/** Receivers start this far ahead of a burst, so that they are waiting and would see an early message. */
const RECEIVE_AHEAD_MS = 200;
const RETRY_MS = 10;

/** Takes the audit of each trial as soon as there is one, so that a later error cannot hide it. */
export type Recorder = (audit: Audit) => void;

export interface Throughput {
  readonly perSecond: number;
  readonly serverCpuUsPerMessage: number | undefined;
  readonly cpuUsByPart: Readonly<Record<string, number>>;
  /** Of one core. Near 100, the benchmark is what sets the pace. */
  readonly generatorCpuPercent: number;
}

/** Runs every path once, for the sake of JIT compilers. Returns how many messages a second were confirmed. */
export function warmUp(product: Driver | Subject, count: number, record: Recorder): Promise<number> {
  return trialOn(product, { count }, async (trial) => {
    const { startMs, endMs } = await trial.publish({ dueMs: (slotMs) => slotMs + WARM_UP_DELAY_MS });
    await trial.drain();
    record(await trial.audit());
    return (count * 1000) / (endMs - startMs);
  });
}

export async function measureLateness(
  product: Driver | Subject,
  plan: { count: number; perSecond: number; route?: Route },
  record: Recorder,
): Promise<Lateness | undefined> {
  return (await measureLatenessRuns(product, { ...plan, runs: 1 }, record))[0];
}

/** The runs are consecutive parts of one flow, so that only the last has to be waited out. */
export function measureLatenessRuns(
  product: Driver | Subject,
  { count, perSecond, runs, route }: { count: number; perSecond: number; runs: number; route?: Route },
  record: Recorder,
): Promise<Lateness[]> {
  return trialOn(product, { count: count * runs, route }, async (trial) => {
    await trial.publish({ perSecond, dueMs: (slotMs) => slotMs + randomDelayMs(LATENESS_DELAYS) });
    await trial.drain();
    record(await trial.audit());
    return Array.from({ length: runs }, (_, run) => trial.ledger.lateness(run * count, (run + 1) * count) ?? []).flat();
  });
}

/**
 * `publishPerSecond` is a guess, from which to choose an instant that leaves time to publish the whole burst.
 * The result has a better one.
 */
export async function measureBurst(
  driver: Driver,
  { count, publishPerSecond }: { count: number; publishPerSecond: number },
  record: Recorder,
): Promise<Throughput & { publishPerSecond: number }> {
  let publishMs = (count * 1000) / publishPerSecond;
  for (let attempt = 1; attempt <= BURST_ATTEMPTS_MAX; attempt++) {
    const throughput = await driver.withTrial({ count, instants: true }, async (trial) => {
      const dueMs = Math.ceil(nowMs() + BURST_LEAD.factor * publishMs + attempt * BURST_LEAD.extraMs);
      const { startMs, endMs } = await trial.publish({ dueMs: () => dueMs });
      publishMs = endMs - startMs;
      await sleep(Math.max(0, dueMs - RECEIVE_AHEAD_MS - nowMs()), undefined, { signal: driver.signal });
      const meter = startMeter(driver);
      const measured = meter({ count, elapsedMs: (await trial.drain()) - dueMs });
      record(await trial.audit());
      return endMs < dueMs ? measured : undefined;
    });
    if (throughput) return { ...throughput, publishPerSecond: (count * 1000) / publishMs };
    driver.note('the burst fell due before all of it was confirmed');
  }
  throw new Error(`the burst was not confirmed before its due time in ${BURST_ATTEMPTS_MAX} attempts`);
}

export function measureUndelayed(driver: Driver, count: number, record: Recorder): Promise<Throughput> {
  return driver.withTrial({ count, undelayed: true }, async (trial) => {
    const meter = startMeter(driver);
    const { startMs } = await trial.publish({ dueMs: (slotMs) => slotMs });
    const measured = meter({ count, elapsedMs: (await trial.drain()) - startMs });
    record(await trial.audit());
    return measured;
  });
}

/** Adds `count` messages, due much later, to the `pending` that are there. */
export function measureSchedule(
  driver: Driver,
  { count, pending, keyPrefix }: { count: number; pending: number; keyPrefix?: string | undefined },
  record: Recorder,
): Promise<Throughput> {
  return driver.withTrial({ count, keyPrefix, stays: true }, async (trial) => {
    const meter = startMeter(driver);
    const { startMs, endMs } = await trial.publish({ dueMs: (slotMs) => slotMs + randomDelayMs(BACKLOG_DELAYS) });
    const measured = meter({ count, elapsedMs: endMs - startMs });
    const held = await driver.countPending();
    // Without a count, all that can be checked is that none comes.
    record(trial.ledger.audit(held === undefined ? (await trial.audit()).lost : held - pending));
    return measured;
  });
}

/** Tries `attempt` until it succeeds, or the patience has run out. */
export async function retry<T>({ settings, signal }: Context, attempt: () => Promise<T>): Promise<T> {
  for (const endMs = nowMs() + settings.patience * 1000; ; await sleep(RETRY_MS, undefined, { signal })) {
    try {
      return await attempt();
    } catch (error) {
      if (nowMs() > endMs) throw error;
    }
  }
}

function trialOn<T>(
  product: Driver | Subject,
  plan: TrialPlan & { route?: Route },
  use: (trial: Trial) => Promise<T>,
): Promise<T> {
  return 'withTrial' in product ? product.withTrial(plan, use) : withTrial(product, plan, use);
}

/** The processes that can be measured, by the part that each plays. */
export function partsOf(driver: Pick<Driver, 'pids'>): [part: string, pid: number][] {
  const parts = process.platform === 'linux' ? Object.entries(driver.pids()) : [];
  return parts.filter((part): part is [string, number] => part[1] !== undefined);
}

/** Counts CPU time from now until the function that it returns is called. */
export function startMeter(driver: Pick<Driver, 'pids'>): (work: { count: number; elapsedMs: number }) => Throughput {
  const parts = partsOf(driver).map(([part, pid]) => ({ part, pid, startMs: familyCpuMsOf(pid) }));
  const generatorStart = process.cpuUsage();
  return ({ count, elapsedMs }) => {
    const { user, system } = process.cpuUsage(generatorStart);
    const cpuUsByPart = Object.fromEntries(
      parts.map(({ part, pid, startMs }) => [part, ((familyCpuMsOf(pid) - startMs) * 1000) / count]),
    );
    return {
      perSecond: (count * 1000) / elapsedMs,
      serverCpuUsPerMessage: parts.length > 0 ? sum(Object.values(cpuUsByPart)) : undefined,
      cpuUsByPart,
      generatorCpuPercent: (100 * (user + system)) / (elapsedMs * 1000),
    };
  };
}

export function randomDelayMs({ minMs, maxMs }: { minMs: number; maxMs: number }): number {
  return minMs + Math.random() * (maxMs - minMs);
}
