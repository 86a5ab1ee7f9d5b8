import { execFile } from 'node:child_process';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Lateness } from '../ledger.ts';
import { figure } from '../report.ts';
import { stageBurst } from './burst.ts';
import { ioBytesOf } from './rest.ts';
import { latenessLine, MIB, Rig, type ScaleContext } from './rig.ts';

/** Of the files' bytes. Pages that are mapped or being written cannot be evicted. */
const CACHED_SHARE_MAX = 0.1;

export interface CacheBurst {
  readonly name: 'Warm' | 'Cold';
  readonly perSecond: number;
  readonly lateness: Lateness | undefined;
  /** Of the bodies, when the lead began. */
  readonly cachedMiB: number;
  /** From then to the end of the burst. */
  readonly readMiB: number;
}

/** The same scattered burst on two new brokers, one of which has its files taken out of the page cache. */
export async function runCold(context: ScaleContext, bursts: CacheBurst[]): Promise<void> {
  const { burst: count, scatter, evictLeadMs: leadMs } = context.settings;
  for (const name of ['Warm', 'Cold'] as const) {
    await Rig.with(context, { name: `${name.toLowerCase()} burst`, messages: count * scatter }, async (rig) => {
      let [cachedMiB, readBytes] = [0, 0];
      const prepare = async (): Promise<void> => {
        rig.note('measuring begins');
        if (name === 'Cold') await evict(rig.server.directory);
        readBytes = ioBytesOf(rig.pid, 'read_bytes');
        const { cachedBytes, bytes } = await residence(join(rig.server.directory, 'bodies'));
        cachedMiB = cachedBytes / MIB;
        rig.note(`${figure(cachedMiB)} of ${figure(bytes / MIB)} MiB of bodies in the page cache`);
        if (name === 'Cold' && cachedBytes > bytes * CACHED_SHARE_MAX) {
          throw new Error('the bodies stayed in the page cache; point TMPDIR at a disk, or raise --evict-lead-ms');
        }
      };
      const publishPerSecond = await rig.warmUp();
      const route = await rig.declare('scattered');
      const { perSecond, lateness } = await stageBurst(rig, {
        route,
        count,
        scatter,
        publishPerSecond,
        leadMs,
        prepare,
      });
      const readMiB = (ioBytesOf(rig.pid, 'read_bytes') - readBytes) / MIB;
      bursts.push({ name, perSecond, lateness, cachedMiB, readMiB });
      rig.note(`${figure(perSecond)}/s; ${latenessLine(lateness)}; ${figure(readMiB)} MiB read from disk`);
      await rig.checkStock('count');
      rig.note('measuring ends');
    });
  }
}

async function evict(directory: string): Promise<void> {
  for (const file of await filesUnder(directory)) await run('dd', [`if=${file}`, 'iflag=nocache', 'count=0']);
}

async function residence(directory: string): Promise<{ cachedBytes: number; bytes: number }> {
  const output = await run('fincore', [
    '--bytes',
    '--raw',
    '--noheadings',
    '--output=RES,SIZE',
    ...(await filesUnder(directory)),
  ]);
  const rows = [...output.matchAll(/^(\d+) (\d+)$/gm)];
  if (rows.length === 0) throw new Error(`fincore said nothing about the files in ${directory}`);
  const sum = (column: number): number => rows.reduce((total, row) => total + Number(row[column]), 0);
  return { cachedBytes: sum(1), bytes: sum(2) };
}

async function filesUnder(directory: string): Promise<string[]> {
  const entries = await readdir(directory, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
}

/** Passes over a file that the broker has deleted since it was listed. */
async function run(command: string, args: readonly string[]): Promise<string> {
  try {
    return (await promisify(execFile)(command, args, { env: { ...process.env, LC_ALL: 'C' } })).stdout;
  } catch (error) {
    const { code, stdout = '', stderr = '' } = error as { code?: unknown; stdout?: string; stderr?: string };
    if (code === 'ENOENT') throw new Error(`the cold burst needs ${command}; install GNU coreutils and util-linux`);
    if (stderr.includes('No such file')) return stdout;
    throw error;
  }
}
