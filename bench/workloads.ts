import { setTimeout as sleep } from 'node:timers/promises';
import { nowMs } from './clock.ts';
import type { Audit, Lateness } from './ledger.ts';
import { cpuMsOf, type MemoryUse, watchMemory } from './process-usage.ts';
import { type Subject, withTrial } from './trial.ts';

const HOUR_MS = 3_600_000;
export const BACKLOG_DELAYS = { minMs: HOUR_MS, maxMs: 40 * 24 * HOUR_MS };
export const LATENESS_DELAYS = { minMs: 1000, maxMs: 3000 };
export const WARM_UP_DELAY_MS = 100;
export const BURST_ATTEMPTS_MAX = 3;

/** Takes the audit of each trial as soon as there is one, so that a later error cannot hide it. */
export type Recorder = (audit: Audit) => void;

export interface Throughput {
  readonly perSecond: number;
  readonly serverCpuUsPerMessage: number | undefined;
  /** Of one core. Near 100, the benchmark is what sets the pace. */
  readonly generatorCpuPercent: number;
}

export interface Backlog {
  readonly schedule: Throughput;
  readonly lateness: Lateness | undefined;
  readonly memory: MemoryUse | undefined;
  /** Whether the broker could be asked how many it still had. */
  readonly counted: boolean;
}

/** Runs every path once, for the sake of JIT compilers. Returns how many messages a second were confirmed. */
export function warmUp(subject: Subject, count: number, record: Recorder): Promise<number> {
  return withTrial(subject, { count }, async (trial) => {
    const { startMs, endMs } = await trial.publish({ dueMs: (slotMs) => slotMs + WARM_UP_DELAY_MS });
    await trial.drain();
    record(await trial.audit());
    return (count * 1000) / (endMs - startMs);
  });
}

export function measureLateness(
  subject: Subject,
  { count, perSecond }: { count: number; perSecond: number },
  record: Recorder,
): Promise<Lateness | undefined> {
  return withTrial(subject, { count }, async (trial) => {
    await trial.publish({ perSecond, dueMs: (slotMs) => slotMs + randomDelayMs(LATENESS_DELAYS) });
    await trial.drain();
    record(await trial.audit());
    return trial.ledger.lateness();
  });
}

/** `publishPerSecond` is a guess, from which to choose an instant that leaves time to publish the whole burst. */
export async function measureBurst(
  subject: Subject,
  { count, publishPerSecond }: { count: number; publishPerSecond: number },
  record: Recorder,
): Promise<Throughput> {
  let publishMs = (count * 1000) / publishPerSecond;
  for (let attempt = 0; attempt < BURST_ATTEMPTS_MAX; attempt++) {
    const throughput = await withTrial(subject, { count, instants: true }, async (trial) => {
      const dueMs = Math.ceil(nowMs() + 1.5 * publishMs + 1000);
      const { startMs, endMs } = await trial.publish({ dueMs: () => dueMs });
      publishMs = endMs - startMs;
      await sleep(Math.max(0, dueMs - nowMs()), undefined, { signal: subject.signal });
      const meter = startMeter(subject);
      const measured = meter({ count, elapsedMs: (await trial.drain()) - dueMs });
      record(await trial.audit());
      return endMs < dueMs ? measured : undefined;
    });
    if (throughput) return throughput;
    subject.note('the burst fell due before all of it was confirmed');
  }
  throw new Error(`the burst was not confirmed before its due time in ${BURST_ATTEMPTS_MAX} attempts`);
}

/** Schedules `count` messages for much later, and runs `lateness` straight afterwards, while they are pending. */
export function measureBacklog(
  subject: Subject,
  { count, lateness }: { count: number; lateness: () => Promise<Lateness | undefined> },
  record: Recorder,
): Promise<Backlog> {
  return withTrial(subject, { count }, async (trial) => {
    const work = async (): Promise<Pick<Backlog, 'schedule' | 'lateness'>> => {
      const meter = startMeter(subject);
      const { startMs, endMs } = await trial.publish({ dueMs: (slotMs) => slotMs + randomDelayMs(BACKLOG_DELAYS) });
      return { schedule: meter({ count, elapsedMs: endMs - startMs }), lateness: await lateness() };
    };
    const { result, memory } =
      subject.pid === undefined ? { result: await work(), memory: undefined } : await watchMemory(subject.pid, work);
    const { audit, counted } = await trial.auditPending();
    record(audit);
    return { ...result, memory, counted };
  });
}

/** Counts CPU time from now until the function that it returns is called. */
function startMeter({ pid }: Subject): (work: { count: number; elapsedMs: number }) => Throughput {
  const serverMs = (): number => (pid === undefined ? 0 : cpuMsOf(pid));
  const serverStartMs = serverMs();
  const generatorStart = process.cpuUsage();
  return ({ count, elapsedMs }) => {
    const { user, system } = process.cpuUsage(generatorStart);
    return {
      perSecond: (count * 1000) / elapsedMs,
      serverCpuUsPerMessage: pid === undefined ? undefined : ((serverMs() - serverStartMs) * 1000) / count,
      generatorCpuPercent: (100 * (user + system)) / (elapsedMs * 1000),
    };
  };
}

export function randomDelayMs({ minMs, maxMs }: { minMs: number; maxMs: number }): number {
  return minMs + Math.random() * (maxMs - minMs);
}
