/* Runs the fuzzer's worker under caps on memory and time, and outlives it. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { cpuMsOf } from '../../bench/process-usage.ts';
import type { Outcome } from '../scenario.ts';
import type { Order, Report } from './worker.ts';

const HEAP_MIB_MAX = 256;
/** Buffers lie outside the heap. The threads' stacks count too. */
const DATA_BYTES_MAX = 1 << 30;

export interface Supervision extends Order {
  /** Arguments for Node that start the worker. The order is added as JSON. */
  readonly worker: readonly string[];
  readonly signal: AbortSignal;
  /** Of the processor, between two reports. */
  readonly silenceMsMax?: number;
}

export async function supervise(options: Supervision): Promise<Outcome> {
  const { worker, seed, inputs, signal, silenceMsMax = 15_000 } = options;
  const node = [process.execPath, `--max-old-space-size=${HEAP_MIB_MAX}`, ...worker, JSON.stringify({ seed, inputs })];
  const child = spawn('prlimit', [`--data=${DATA_BYTES_MAX}`, '--core=0', ...node], { signal, killSignal: 'SIGKILL' });
  const problems: string[] = [];
  const done: Extract<Report, { target: string }>[] = [];
  let [place, errors] = ['', ''];
  let heardAtMs: number | undefined;
  child.stderr.on('data', (text) => {
    errors = (errors + text).slice(0, 2000);
  });
  createInterface(child.stdout).on('line', (line) => {
    const report: Report = JSON.parse(line);
    heardAtMs = undefined;
    if ('at' in report) place = report.at;
    else if ('problem' in report) problems.push(report.problem);
    else done.push(report);
  });
  const watch = setInterval(() => {
    if (!place || child.exitCode !== null || child.signalCode !== null) return;
    const cpuMs = cpuMsOf(child.pid as number);
    heardAtMs ??= cpuMs;
    if (cpuMs - heardAtMs <= silenceMsMax) return;
    errors = 'it hung';
    child.kill('SIGKILL');
  }, 100);
  const [code] = await once(child, 'close').finally(() => clearInterval(watch));
  if (code !== 0 || done.length === 0) problems.push(`${place || 'the start'}: the worker ended: ${errors}`);

  const accepted = done.reduce((sum, target) => sum + target.accepted, 0);
  const [slowest] = done.toSorted((a, b) => b.slowestMs - a.slowestMs);
  const checked = done.length * inputs;
  const remark = `${done.length} parsers accepted ${accepted}; the slowest input took ${slowest?.slowestMs} ms (${slowest?.target})`;
  return { faults: { 'mutated inputs': checked }, checked, problems, remarks: [remark] };
}
