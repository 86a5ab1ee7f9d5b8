import { readdirSync, readFileSync } from 'node:fs';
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

/** User and system time of all the threads of a process. */
export function cpuMsOf(pid: number): number {
  const fields = statOf(pid);
  return (Number(fields[11]) + Number(fields[12])) * TICK_MS;
}

/** That of a process and its children, living or ended: PostgreSQL's backends, or a Redis that rewrites its log. */
export function familyCpuMsOf(pid: number): number {
  const ticksOf = (member: number): number => sum(statOf(member).slice(11, 15).map(Number));
  return sum(inFamily(pid, ticksOf)) * TICK_MS;
}

export function memoryOf(pid: number): Memory {
  const mib = statusOf(pid);
  return { anonMiB: mib('RssAnon'), rssMiB: mib('VmRSS') };
}

/** The RssAnon of a process and its children, and the memory that they share, counted once. */
export function familyMemoryMiBOf(pid: number): number {
  const members = inFamily(pid, statusOf);
  return sum(members.map((mib) => mib('RssAnon') || 0)) + Math.max(...members.map((mib) => mib('RssShmem') || 0));
}

/** The blocks that the files under `path` take up. A running server may delete some meanwhile. */
export async function diskBytesOf(path: string): Promise<number> {
  try {
    const stats = await lstat(path);
    if (!stats.isDirectory()) return stats.blocks * BLOCK_BYTES;
    const sizes = await Promise.all((await readdir(path)).map((name) => diskBytesOf(join(path, name))));
    return sum(sizes);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return 0;
    throw error;
  }
}

/** Sampled, since the kernel keeps no peak of RssAnon. The process may end with `work`. Undefined if unmeasurable. */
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

function inFamily<T>(pid: number, read: (pid: number) => T): T[] {
  const children = readdirSync('/proc').flatMap((name) => {
    try {
      return /^\d+$/.test(name) && Number(statOf(Number(name))[1]) === pid ? [read(Number(name))] : [];
    } catch {
      // It has ended.
      return [];
    }
  });
  return [read(pid), ...children];
}

/** From the third field on. The command's name comes second, in brackets, and may itself hold spaces and brackets. */
function statOf(pid: number): string[] {
  const stat = readProc(pid, 'stat');
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

function statusOf(pid: number): (name: string) => number {
  const status = readProc(pid, 'status');
  return (name) => Number(new RegExp(`^${name}:\\s*(\\d+) kB`, 'm').exec(status)?.[1]) / 1024;
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch (cause) {
    throw new Error(`process ${pid} cannot be measured: /proc/${pid}/${file} is not readable`, { cause });
  }
}
