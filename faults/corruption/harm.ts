import { readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import type { Random } from '../random.ts';

const SECTOR_BYTES = 512;
/** Each sort is as likely as the next, however many files it has. Those that hold messages count twice. */
const SORTS = [/\.ldb$/, /^index.*\.log$/, /^bodies/, /^journal$/]
  .flatMap((sort) => [sort, sort])
  .concat(/MANIFEST/, /CURRENT|tarry\.json/);
const HARMS = ['flip', 'flip', 'flip', 'garble', 'zero', 'cut', 'remove'] as const;

/** By name, with the checksum of each. LevelDB's diary is left out, which a try of its lock starts anew. */
export async function filesIn(path: string): Promise<Map<string, number>> {
  const files = new Map<string, number>();
  for (const name of (await readdir(path, { recursive: true })).sort()) {
    if (/LOG(\.old)?$/.test(name) || !(await stat(join(path, name))).isFile()) continue;
    files.set(name, crc32(await readFile(join(path, name))));
  }
  return files;
}

/** Damages one file, and says how. */
export async function harm(path: string, random: Random): Promise<string> {
  const sort = random.pick(SORTS);
  const name = random.pick([...(await filesIn(path)).keys()].filter((file) => sort.test(file)));
  const file = join(path, name);
  const how = random.pick(HARMS);
  if (how === 'remove') return rm(file).then(() => `${name} removed`);
  const bytes = await readFile(file);
  const at = placeIn(bytes, random);
  const sector = bytes.subarray(at - (at % SECTOR_BYTES)).subarray(0, SECTOR_BYTES);
  if (how === 'flip') bytes[at] = (bytes[at] as number) ^ (1 << random.below(8));
  else if (how === 'zero') sector.fill(0);
  else if (how === 'garble') sector.set(Array.from(sector, () => random.below(256)));
  await writeFile(file, how === 'cut' ? bytes.subarray(0, at) : bytes);
  return `${name}: ${how} at byte ${at} of ${bytes.length}`;
}

/** Not in the journal's unused zeros, and often near the end, where damage looks most like a crash. */
function placeIn(bytes: Buffer, random: Random): number {
  const used = [...bytes.keys()].filter((at) => bytes[at] !== 0);
  return random.pick(random.chance(0.25) ? used.slice(-200) : used) ?? 0;
}
