/*
 * What a power cut may leave. A sync of a file saves its bytes and size, and a sync of a directory its names. Of the
 * rest, anything may be there or not, in any order, with two exceptions:
 *
 * - A sector is written whole, as it was at some moment.
 * - A rename is atomic, and later changes of names in its directory do not overtake it.
 */
import type { Random } from '../random.ts';
import type { Directory, File, History, NameChange, Node } from './history.ts';

const SECTOR_BYTES = 512;

/** What becomes of all that was not synced. `torn` is decided anew for each file, sector and name. */
export type Fate = { readonly unsynced: 'kept' | 'dropped' } | { readonly unsynced: 'torn'; readonly random: Random };

/** By path, parents first. Null stands for a directory. */
export type Tree = Map<string, Buffer | null>;

export function remainsOf(history: History, fate: Fate): Tree {
  const names = new Map(history.directories.map((directory) => [directory, new Map(directory.firstNames)]));
  const namesIn = (directory: Directory): Map<string, Node> => names.get(directory) as Map<string, Node>;
  const changes = history.directories.flatMap((directory) =>
    survivorsOf(directory, fate).map((change) => ({ directory, ...change })),
  );
  for (const { directory, name, node, from } of changes.sort((a, b) => a.at - b.at)) {
    if (from && namesIn(from.directory).get(from.name) === node) namesIn(from.directory).delete(from.name);
    if (node) namesIn(directory).set(name, node);
    else namesIn(directory).delete(name);
  }

  const tree: Tree = new Map();
  const walk = (directory: Directory, prefix: string): void => {
    for (const [name, node] of namesIn(directory)) {
      tree.set(prefix + name, 'names' in node ? null : bytesOf(node, fate));
      if ('names' in node) walk(node, `${prefix}${name}/`);
    }
  };
  walk(history.root, '');
  return tree;
}

function survivorsOf({ changes }: Directory, fate: Fate): NameChange[] {
  const survivors: NameChange[] = [];
  for (const change of changes) {
    const survives =
      change.state === 'synced' || (fate.unsynced === 'torn' ? fate.random.chance(0.6) : fate.unsynced === 'kept');
    if (survives) survivors.push(change);
    else if (change.from) break;
  }
  return survivors;
}

function bytesOf({ first, changes }: File, fate: Fate): Buffer {
  if (changes.length === 0) return first;
  const unsynced = changes.filter(({ state }) => state !== 'synced');
  /** The moment up to which unsynced changes reached the disk. */
  const moment = (): number => {
    if (fate.unsynced === 'dropped') return -1;
    if (fate.unsynced !== 'torn' || unsynced.length === 0 || fate.random.chance(0.5)) return Infinity;
    return fate.random.pick(unsynced).at;
  };
  const sizeMoment = moment();
  const sectorMoments = new Map<number, number>();
  const isScattered = fate.unsynced === 'torn' && fate.random.chance(0.5);
  const momentOf = (sector: number): number => {
    if (!isScattered) return sizeMoment;
    if (!sectorMoments.has(sector)) sectorMoments.set(sector, moment());
    return sectorMoments.get(sector) as number;
  };

  const room = changes.reduce((most, { offset, bytes }) => Math.max(most, offset + (bytes?.length ?? 0)), first.length);
  const result = Buffer.alloc(room);
  let size = first.copy(result);
  let syncedSize = size;
  for (const { at, state, offset, bytes } of changes) {
    const isSized = state === 'synced' || at < sizeMoment;
    if (!bytes) {
      // What follows was meant for blocks that the file never got.
      if (!isSized && state === 'unsynced') break;
      size = offset;
      syncedSize = Math.min(syncedSize, size);
      if (state === 'synced') syncedSize = size;
      result.fill(0, size);
      continue;
    }
    const end = offset + bytes.length;
    if (isSized) size = Math.max(size, end);
    if (state === 'synced') syncedSize = Math.max(syncedSize, end);
    for (let start = offset; start < end; ) {
      const sector = Math.floor(start / SECTOR_BYTES);
      const stop = state === 'synced' ? end : Math.min(end, (sector + 1) * SECTOR_BYTES);
      if (state === 'synced' || at < momentOf(sector)) bytes.copy(result, start, start - offset, stop - offset);
      start = stop;
    }
  }
  // A file that was growing may end in the middle of a write.
  if (fate.unsynced === 'torn' && size > syncedSize && fate.random.chance(0.3))
    size -= fate.random.below(size - syncedSize);
  return result.subarray(0, size);
}
