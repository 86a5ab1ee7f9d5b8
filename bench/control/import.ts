import { execFile } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { type Memory, peakMemory } from '../process-usage.ts';
import { TARRY_MAIN } from '../servers/tarry.ts';
import { BACKLOG_DELAYS } from '../workloads.ts';
import { type ControlContext, QUEUE, requireEqual, withTarry } from './subject.ts';

const ROWS_PER_WRITE = 10_000;
const FLAGS = `--queue ${QUEUE} --key order:{id} --at {created_at} --plus 30m --timezone Asia/Shanghai`.split(' ');

export interface ImportCosts {
  readonly rows: number;
  readonly perSecond: number;
  readonly importer: Memory | undefined;
  readonly broker: Memory | undefined;
}

/** Runs `tarry import` on a table of orders, into a broker of its own. */
export async function measureImport(context: ControlContext, rows: number): Promise<ImportCosts> {
  const { signal } = context;
  const directory = await mkdtemp(join(tmpdir(), 'tarry-bench-'));
  try {
    context.note(`importing ${rows}`);
    const file = join(directory, 'orders.csv');
    await writeFile(file, orders(rows), { signal });
    return await withTarry(context, async ({ http, httpPort, pid }) => {
      const args = [TARRY_MAIN, 'import', file, ...FLAGS, '--url', `http://guest:guest@127.0.0.1:${httpPort}`];
      const startMs = performance.now();
      const run = promisify(execFile)(process.execPath, args, { signal, killSignal: 'SIGKILL' });
      const [importer, broker] = await Promise.all([peakMemory(run.child.pid, run), peakMemory(pid, run)]);
      const perSecond = (rows * 1000) / (performance.now() - startMs);
      requireEqual('the count after the import', await http.countScheduled(), rows);
      return { rows, perSecond, importer, broker };
    });
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

function* orders(rows: number): Generator<string> {
  // A day ahead, so that none is due in any zone.
  const startMs = Date.now() + 86_400_000;
  let text = 'id,created_at,customer,total\n';
  for (let row = 1; row <= rows; row++) {
    const time = new Date(startMs + randomInt(BACKLOG_DELAYS.maxMs)).toISOString().slice(0, 19).replace('T', ' ');
    text += `${String(row).padStart(9, '0')},${time},customer ${randomInt(100_000)},${randomInt(100_000) / 100}\n`;
    if (row % ROWS_PER_WRITE !== 0) continue;
    yield text;
    text = '';
  }
  yield text;
}
