import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ALL_KEYS, overlap, type Span, type Version } from './fields.ts';
import { readLogFile, sequencesOf, versionsIn } from './log-file.ts';
import { type Manifest, numbered, readManifest, type TableFile } from './manifest.ts';
import { type Block, blocksOf, checkTable, readerOfFile, versionsOf } from './table.ts';

export interface IndexDamage {
  /** Names the file. */
  readonly what: string;
  /** A crash can leave this too, of a write that nobody was told of. */
  readonly isTail: boolean;
}

/** Changes to these keys are gone, so a version from before `sequence` may have been replaced or deleted. */
interface Loss extends Span {
  readonly sequence: number;
}

/** What LevelDB's directory holds. `onDamage` may throw. If it does not, reads give all that is left. */
export class IndexFiles {
  /** Newest first. */
  readonly tables: readonly TableFile[];
  /** LevelDB would refuse some of the tails that a power cut leaves in its manifest. */
  tornManifest: { readonly path: string; readonly soundBytes: number } | undefined;
  /** The logs that are not yet in tables, oldest first. */
  readonly logs: Buffer[] = [];
  readonly #path: string;
  readonly #onDamage: (damage: IndexDamage) => void;
  readonly #logged = new Map<string, Version>();
  readonly #losses: Loss[] = [];
  /** The blocks that are left of each damaged table. */
  readonly #remnants = new Map<TableFile, Block[]>();
  #firstLogged = Number.POSITIVE_INFINITY;
  #nextSequence = 0;

  /** Reads the manifest and the logs, and no table. Of the logs it keeps the keys that are `wanted`. */
  constructor(path: string, onDamage: (damage: IndexDamage) => void, wanted: readonly Span[] = [ALL_KEYS]) {
    this.#path = path;
    this.#onDamage = onDamage;
    const names = existsSync(path) ? readdirSync(path) : [];
    const manifest = this.#readManifest(new Set(names));
    const tables = manifest?.tables ?? names.filter((name) => /^\d+\.ldb$/.test(name)).map((name) => this.#guess(name));
    this.tables = tables.sort((a, b) => a.level - b.level || numberOf(b.name) - numberOf(a.name));
    const logs = names.filter((name) => /^\d+\.log$/.test(name) && numberOf(name) >= (manifest?.firstLog ?? 0));
    for (const name of logs.sort((a, b) => numberOf(a) - numberOf(b))) this.#readLog(name, wanted);
  }

  /** Reads the whole table. */
  check(table: TableFile): void {
    const { blocks, lost, isSound } = checkTable(readFileSync(join(this.#path, table.name)), table);
    if (isSound) return;
    this.#remnants.set(table, blocks);
    for (const { first, last } of lost) this.#losses.push({ first, last, sequence: this.#firstLogged });
    this.#onDamage({ what: failsChecksum(table), isTail: false });
  }

  /** Lays a change over all that the files have. */
  apply(key: string, value: string | undefined): void {
    // Above any that LevelDB gives out, whichever of its files are left.
    this.#nextSequence = Math.max(this.#nextSequence, 2 ** 52);
    this.#logged.set(key, { key, sequence: this.#nextSequence++, value });
  }

  /** Notes that some change which came after all so far is gone. */
  loseChange(): void {
    this.#losses.push({ ...ALL_KEYS, sequence: Math.max(this.#nextSequence, 2 ** 52) });
  }

  get hasLosses(): boolean {
    return this.#losses.length > 0;
  }

  isDoubtful({ key, sequence }: Version): boolean {
    return this.#losses.some((loss) => sequence < loss.sequence && loss.first <= key && key <= loss.last);
  }

  /** The newest version of each key that has not been deleted, in order. */
  *scan(span: Span): Iterable<Version & { value: string }> {
    const logged = [...this.#logged.values()].filter(({ key }) => span.first <= key && key <= span.last);
    const runs: Iterable<Version>[] = [logged.sort((a, b) => (a.key < b.key ? -1 : 1))];
    const levels = new Map<number | string, TableFile[]>();
    for (const table of this.tables.filter((table) => overlap(table, span))) {
      const run = table.level || table.name;
      levels
        .set(run, levels.get(run) ?? [])
        .get(run)
        ?.push(table);
    }
    for (const tables of levels.values()) runs.push(this.#versionsOf(tables, span));
    let previous: string | undefined;
    for (const version of merged(runs)) {
      if (version.key !== previous && version.value !== undefined) yield version as Version & { value: string };
      previous = version.key;
    }
  }

  *#versionsOf(tables: TableFile[], span: Span): Iterable<Version> {
    // The versions of one key can run on from one table into the next.
    const order = (a: string, b: string): number => (a < b ? -1 : Number(a > b));
    for (const table of tables.sort((a, b) => order(a.first, b.first) || order(a.last, b.last))) {
      const read = readerOfFile(join(this.#path, table.name));
      const onDamage = (): void => this.#onDamage({ what: failsChecksum(table), isTail: false });
      const blocks = this.#remnants.get(table) ?? blocksOf(read, table);
      if (blocks) yield* versionsOf(read, blocks, span, onDamage);
      else onDamage();
    }
  }

  /** Undefined if it cannot be trusted. Every table and log that is there then counts. */
  #readManifest(names: ReadonlySet<string>): Manifest | undefined {
    const refuse = (what: string): undefined => void this.#onDamage({ what, isTail: false });
    const current = names.has('CURRENT') ? readFileSync(join(this.#path, 'CURRENT'), 'latin1') : undefined;
    const name = current?.match(/^(MANIFEST-\d+)\n$/)?.[1];
    if (name === undefined || !names.has(name)) {
      // Nothing else says which files there should be.
      if (![...names].some((other) => /^\d+\.log$/.test(other))) this.loseChange();
      if (current === undefined) return refuse('the index is missing its file CURRENT');
      return refuse(name ? `index/${name} is missing` : 'index/CURRENT names no manifest');
    }
    const { manifest, earlier, lastAt, gaps, tail } = readManifest(join(this.#path, name));
    if (gaps.length > 0) return refuse(`index/${name} is damaged`);
    const lackOf = ({ tables, firstLog }: Manifest): string | undefined => {
      if (firstLog === undefined) return `index/${name} has been cut short`;
      const needed = [...tables.map((table) => table.name), ...(firstLog > 0 ? [numbered(firstLog, 'log')] : [])];
      const missing = needed.find((file) => !names.has(file));
      return missing && `index/${missing} is missing`;
    };
    const upTo = (soundBytes: number, manifest: Manifest): Manifest => {
      this.tornManifest = { path: join(this.#path, name), soundBytes };
      this.#onDamage({ what: `index/${name} is unreadable from byte ${soundBytes} on`, isTail: true });
      return manifest;
    };
    const lack = lackOf(manifest);
    if (!lack) return tail === undefined ? manifest : upTo(tail, manifest);
    if (tail !== undefined) return refuse(`index/${name} is damaged from byte ${tail} on`);
    // An edit can reach the disk before the name of its new table does. The files that it replaces are then all there.
    if (earlier.firstLog && !lackOf(earlier)) return upTo(lastAt, earlier);
    this.loseChange();
    return refuse(lack);
  }

  #guess(name: string): TableFile {
    return { name, level: 0, bytes: statSync(join(this.#path, name)).size, ...ALL_KEYS };
  }

  #readLog(name: string, wanted: readonly Span[]): void {
    const bytes = readFileSync(join(this.#path, name));
    this.logs.push(bytes);
    const { records, gaps, tail } = readLogFile(bytes);
    let hasGap = gaps.length > 0;
    for (const batch of records) {
      const { first, next } = sequencesOf(batch);
      const isFirst = this.#nextSequence === 0;
      if (isFirst ? hasGap : first !== this.#nextSequence) {
        hasGap = true;
        this.#losses.push({ ...ALL_KEYS, sequence: first });
      }
      if (isFirst) this.#firstLogged = first;
      this.#nextSequence = next;
      for (const version of versionsIn(batch)) {
        const { key } = version;
        if (wanted.some((span) => span.first <= key && key <= span.last)) this.#logged.set(key, version);
      }
    }
    if (hasGap) this.#onDamage({ what: `the index has lost a commit from index/${name}`, isTail: false });
    if (tail === undefined) return;
    this.loseChange();
    this.#onDamage({ what: `index/${name} is unreadable from byte ${tail} on`, isTail: true });
  }
}

export const failsChecksum = ({ name }: TableFile): string => `index/${name} fails its checksum, or has been cut short`;

const numberOf = (name: string): number => Number.parseInt(name, 10);

/** Each run is by key and then newest first, and so is the result. */
function* merged(runs: readonly Iterable<Version>[]): Iterable<Version> {
  if (runs.length === 1) return yield* runs[0] as Iterable<Version>;
  const half = runs.length >> 1;
  const others = merged(runs.slice(half))[Symbol.iterator]();
  const precedes = (a: Version, b: Version): boolean => (a.key === b.key ? a.sequence > b.sequence : a.key < b.key);
  let other = others.next();
  for (const version of merged(runs.slice(0, half))) {
    for (; !other.done && precedes(other.value, version); other = others.next()) yield other.value;
    yield version;
  }
  for (; !other.done; other = others.next()) yield other.value;
}
