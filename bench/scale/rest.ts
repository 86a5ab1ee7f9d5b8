import { readFileSync } from 'node:fs';
import { nowMs } from '../clock.ts';
import { cpuMsOf } from '../process-usage.ts';
import { MIB, type Rig } from './rig.ts';

/** Less than one table of the index, and more than the releases at the head of a large backlog. */
const RESTING_BYTES_PER_MS = MIB / 10_000;
/** Some while after its start or its last work, V8 shrinks its heap, once. That alone is 1% of a core for 10 s. */
const IDLE_SPELLS = 6;

export interface Idle {
  /** Of one core. */
  readonly cpuPercent: number;
  readonly waitedSeconds: number;
  readonly settled: boolean;
}

/** `rchar` and `wchar` are what a process's calls have read and written, and `read_bytes` what came from a disk. */
export function ioBytesOf(pid: number, counter: 'rchar' | 'wchar' | 'read_bytes'): number {
  return Number(new RegExp(`^${counter}: (\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/io`, 'latin1'))?.[1]);
}

/** Reads count too: after a start, the index's tables are checked once. */
async function rests(rig: Rig, forMs: number): Promise<boolean> {
  const moved = (): number => ioBytesOf(rig.pid, 'rchar') + ioBytesOf(rig.pid, 'wchar');
  const before = moved();
  await rig.sleep(forMs);
  return moved() - before < RESTING_BYTES_PER_MS * forMs;
}

/** Waits until the broker has stopped reading and writing, and says whether it did so by the deadline. */
export async function settle(rig: Rig, deadlineMs: number): Promise<boolean> {
  do {
    if (await rests(rig, rig.settings.idleMs)) return true;
  } while (nowMs() < deadlineMs);
  return false;
}

/** The moment is chosen by files and not by CPU time, which would pick the answer. */
export async function measureIdle(rig: Rig): Promise<Idle> {
  const waitedFromMs = nowMs();
  const settled = await settle(rig, waitedFromMs + rig.settings.settle * 1000);
  const [startMs, cpuStartMs] = [nowMs(), cpuMsOf(rig.pid)];
  const rested = await rests(rig, IDLE_SPELLS * rig.settings.idleMs);
  const cpuPercent = (100 * (cpuMsOf(rig.pid) - cpuStartMs)) / (nowMs() - startMs);
  return { cpuPercent, waitedSeconds: (startMs - waitedFromMs) / 1000, settled: settled && rested };
}
