import { readFileSync } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';

/** Linux reports CPU time in hundredths of a second, whatever the kernel's own tick. */
const TICK_MS = 10;
const BLOCK_BYTES = 512;
const SAMPLE_EVERY_MS = 50;

export interface Memory {
  /** RssAnon: resident memory that no file backs, so the kernel cannot drop it. */
  readonly anonMiB: number;
  /** VmRSS: that, and the resident pages of mapped files and shared memory. */
  readonly rssMiB: number;
}

export interface MemoryUse {
  readonly current: Memory;
  readonly peak: Memory;
}

/** User and system time of all the threads of a process. */
export function cpuMsOf(pid: number): number {
  // The command's name comes second, in brackets, and may itself hold spaces and brackets.
  const stat = readProc(pid, 'stat');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return (Number(fields[11]) + Number(fields[12])) * TICK_MS;
}

export function memoryOf(pid: number): Memory {
  const status = readProc(pid, 'status');
  const mib = (name: string): number => Number(new RegExp(`^${name}:\\s*(\\d+) kB`, 'm').exec(status)?.[1]) / 1024;
  return { anonMiB: mib('RssAnon'), rssMiB: mib('VmRSS') };
}

/** The blocks that the files under `path` take up. A running server may delete some meanwhile. */
export async function diskBytesOf(path: string): Promise<number> {
  try {
    const stats = await lstat(path);
    if (!stats.isDirectory()) return stats.blocks * BLOCK_BYTES;
    const sizes = await Promise.all((await readdir(path)).map((name) => diskBytesOf(join(path, name))));
    return sizes.reduce((sum, bytes) => sum + bytes, 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return 0;
    throw error;
  }
}

/** Samples memory while `work` runs, because the kernel keeps no peak of RssAnon. */
export async function watchMemory<T>(pid: number, work: () => Promise<T>): Promise<{ result: T; memory: MemoryUse }> {
  let peak = memoryOf(pid);
  const sample = (): Memory => {
    const current = memoryOf(pid);
    peak = higher(peak, current);
    return current;
  };
  const timer = setInterval(() => {
    try {
      sample();
    } catch {
      // The process is gone, which the work or the last sample will report.
      clearInterval(timer);
    }
  }, SAMPLE_EVERY_MS);
  const result = await work().finally(() => clearInterval(timer));
  const current = sample();
  return { result, memory: { current, peak } };
}

/** The peak of a process that may end with `work`. Undefined where it cannot be measured. */
export async function peakMemory(pid: number | undefined, work: Promise<unknown>): Promise<Memory | undefined> {
  let peak: Memory | undefined;
  const timer = setInterval(() => {
    try {
      const current = pid === undefined ? undefined : memoryOf(pid);
      // A process that has ended, but has not been waited for, shows no memory.
      if (current && current.rssMiB > 0) peak = higher(peak ?? current, current);
    } catch {
      clearInterval(timer);
    }
  }, SAMPLE_EVERY_MS);
  await work.finally(() => clearInterval(timer));
  return peak;
}

function higher(a: Memory, b: Memory): Memory {
  return { anonMiB: Math.max(a.anonMiB, b.anonMiB), rssMiB: Math.max(a.rssMiB, b.rssMiB) };
}

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch (cause) {
    throw new Error(`process ${pid} cannot be measured: /proc/${pid}/${file} is not readable`, { cause });
  }
}
