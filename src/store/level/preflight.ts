/* Looks at a store before LevelDB opens it and so rewrites `index/`. A store that is refused here is left for a repair. */
import { readFile, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Range } from '../lists/keys.ts';
import { Corrupt, type Records, type Row } from '../lists/medium.ts';
import { readHead } from './committer.ts';
import { checkFormat, checkSegments, refuseRemains } from './directory.ts';
import { IndexDb, IndexInUse, rowsOf, textOf } from './index-db.ts';
import { Journal } from './journal.ts';
import { wholeSpace } from './keys.ts';
import type { Span } from './leveldb/fields.ts';
import { failsChecksum, type IndexDamage, IndexFiles } from './leveldb/index-files.ts';
import type { TableFile } from './leveldb/manifest.ts';
import { checkTable } from './leveldb/table.ts';

/** Of the newest tables. The others are checked once the store is open, so that a backlog does not slow the start. */
const CHECKED_BYTES_MAX = 32 << 20;
/** Between two of those, which take about 3 ms each. */
const PAUSE_MS = 50;

export interface Preflight {
  /** Unreadable ends of files, which do not keep the store from opening. */
  readonly tails: readonly string[];
  readonly unchecked: readonly TableFile[];
  /** The last in the index. */
  readonly commit: number | undefined;
  readonly logs: readonly Buffer[];
}

/** No key that is stored equals the `lt` of a range but a fence. */
export const spanOf = ({ gte, lt }: Range): Span => ({ first: textOf(gte), last: textOf(lt) });

function recordsIn(files: IndexFiles): Pick<Records, 'read' | 'getMany'> {
  const read = (range: Range): Row[] => rowsOf(Array.from(files.scan(spanOf(range)), ({ key, value }) => [key, value]));
  return {
    read: async (range) => read(range).filter(({ key }) => !key.equals(range.lt)),
    getMany: async (keys) => keys.map((key) => read({ gte: key, lt: key })[0]?.value),
  };
}

export async function preflight(path: string, checkedBytesMax = CHECKED_BYTES_MAX): Promise<Preflight> {
  const refuseIfLocked = async (): Promise<void> => {
    if (await IndexDb.isLocked(join(path, 'index'))) throw new IndexInUse();
  };
  const tails: string[] = [];
  const onDamage = ({ what, isTail }: IndexDamage): void => {
    if (!isTail) throw new Corrupt(what);
    tails.push(what);
  };
  try {
    const wanted = (['c', 'h', 's'] as const).map((space) => spanOf(wholeSpace(space)));
    const files = new IndexFiles(join(path, 'index'), onDamage, wanted);
    const unchecked: TableFile[] = [];
    let bytes = 0;
    for (const table of files.tables) {
      bytes += table.bytes;
      if (bytes <= checkedBytesMax) files.check(table);
      else unchecked.push(table);
    }
    const records = recordsIn(files);
    const head = await readHead(records);
    if (head) {
      const { tail } = await Journal.read(join(path, 'journal'), head);
      if (tail) tails.push(tail);
      // Before a replay, which would fill a file that has been cut short with zeros, and so hide that.
      await checkSegments(join(path, 'bodies'), records);
    } else if (await checkFormat(path)) throw new Corrupt('the index is empty');
    else await refuseRemains(path);
    if (files.tornManifest) {
      await refuseIfLocked();
      // Its writer may have been a broker that has gone on, and then stopped.
      const { tornManifest } = new IndexFiles(join(path, 'index'), () => {}, []);
      if (tornManifest) await truncate(tornManifest.path, tornManifest.soundBytes);
    }
    return { tails, unchecked, commit: head?.commit, logs: files.logs };
  } catch (error) {
    // The files of a running broker change while they are read.
    await refuseIfLocked();
    throw error;
  }
}

/** Throws at the first that is damaged. A flipped bit in a deletion would bring back a record whose own checksum holds. */
export async function checkTables(path: string, tables: readonly TableFile[], signal: AbortSignal): Promise<void> {
  for (const table of tables) {
    await sleep(PAUSE_MS, undefined, { signal, ref: false }).catch(() => {});
    if (signal.aborted) return;
    // A compaction may have taken it. Any other failure to read it is LevelDB's to meet.
    const bytes = await readFile(join(path, 'index', table.name)).catch(() => undefined);
    if (bytes && !checkTable(bytes, table).isSound) throw new Corrupt(failsChecksum(table));
  }
}
