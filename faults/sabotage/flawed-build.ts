import { cp, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { PROJECT_ROOT, TARRY_MAIN } from '../../bench/servers/tarry.ts';
import type { Flaw } from './flaws.ts';

const DIST = join(PROJECT_ROOT, 'dist');

/** The built file with the flaw in it. A flaw that no longer fits the code is an error, or its check could not fail. */
export async function flawedText({ name, file, find, put }: Flaw): Promise<string> {
  const parts = (await readFile(join(DIST, file), 'utf8')).split(find);
  if (parts.length === 2) return parts.join(put);
  throw new Error(
    `cannot plant ${name}: dist/${file} has \`${find}\` ${parts.length - 1} times; update faults/sabotage/flaws.ts`,
  );
}

/** Lends `use` the entry point of a copy of the build that has the flaw. */
export async function withFlawedBuild<T>(flaw: Flaw, use: (main: string) => Promise<T>): Promise<T> {
  const text = await flawedText(flaw);
  const root = await mkdtemp(join(tmpdir(), 'tarry-flawed-'));
  try {
    await cp(DIST, join(root, 'dist'), { recursive: true, filter: (path) => !/\.(map|ts)$/.test(path) });
    await cp(join(PROJECT_ROOT, 'package.json'), join(root, 'package.json'));
    await symlink(join(PROJECT_ROOT, 'node_modules'), join(root, 'node_modules'));
    await writeFile(join(root, 'dist', flaw.file), text);
    return await use(join(root, relative(PROJECT_ROOT, TARRY_MAIN)));
  } finally {
    await rm(root, { recursive: true, force: true });
  }
}
