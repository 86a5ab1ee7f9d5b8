import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import type { Log } from '../../core/log.ts';
import type { Range } from '../lists/keys.ts';
import type { Lists } from '../lists/lists.ts';
import { pagesOf } from '../lists/medium.ts';
import { type BodyLog, sumChanges } from './body-log.ts';
import type { Committer } from './committer.ts';
import { syncDirectory, writeFileDurably } from './files.ts';
import type { IndexDb } from './index-db.ts';
import { keys } from './keys.ts';
import { fileNameOf, packFile, type Segment, survivorsOf } from './segment.ts';

const ROUND_MS = 1000;
const DELETES_PER_COMMIT = 2048;
/** Rewriting a segment must win at least this much, and at least half of it. */
const GAIN_BYTES_MIN = 16 << 10;
const GARBAGE_RECORDS_MIN = 10_000;

export interface JanitorParts {
  readonly index: IndexDb;
  readonly committer: Committer;
  readonly lists: Lists;
  readonly bodies: BodyLog;
  readonly log: Log;
}

/** Gives disk space back in the background, in bounded pieces. It touches nothing that a step can see. */
export class Janitor {
  readonly #parts: JanitorParts;
  /** Seen to be mostly dead in the last round. Waiting one spares those that a consumer is just draining. */
  #sparse = new Set<Segment>();
  readonly #unreadable = new WeakSet<Segment>();
  #busy = false;
  #timeout: NodeJS.Timeout | undefined;
  #round: Promise<unknown> = Promise.resolve();
  #stopped = false;

  constructor(parts: JanitorParts) {
    this.#parts = parts;
  }

  /** Rounds run only after a change, so an idle store does nothing. */
  noteChange(): void {
    this.#busy = true;
    this.#plan();
  }

  /** Does one round, and says whether another would find work. */
  runOnce(): Promise<boolean> {
    const round = this.#round
      .then(() => !this.#stopped && this.#tidy())
      .catch((error) => {
        this.#parts.committer.abort(error);
        this.#stopped = true;
        return false;
      });
    this.#round = round;
    return round;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#timeout);
    await this.#round;
  }

  #plan(): void {
    if (this.#stopped) return;
    this.#timeout ??= setTimeout(async () => {
      const more = await this.runOnce();
      this.#timeout = undefined;
      if (more || this.#busy) this.#plan();
    }, ROUND_MS).unref();
  }

  async #tidy(): Promise<boolean> {
    const { index, committer, lists, bodies } = this.#parts;
    const { catalog } = lists;
    const quiet = !this.#busy;
    this.#busy = false;
    if (quiet) await committer.flushed();
    for (const list of catalog.discarded) {
      while (list.count > 0 && !this.#stopped) await lists.clearSome(list).then(() => committer.commit());
    }
    const { dropped, more } = catalog.sweep();
    for (const id of dropped) committer.deleteSummary(keys.list(id));
    if (dropped.length > 0) await committer.commit();

    if (quiet && !this.#busy && bodies.active && isSparse(bodies.active)) bodies.active = undefined;
    const seenSparse = this.#sparse;
    this.#sparse = new Set();
    for (const segment of [...bodies.segments]) {
      if (this.#stopped) return false;
      if (segment === bodies.active) continue;
      if (segment.references === 0) await this.#drop(segment);
      else if (isSparse(segment) && !this.#unreadable.has(segment)) {
        if (seenSparse.has(segment)) await this.#rewrite(segment);
        else this.#sparse.add(segment);
      }
    }

    // Under load LevelDB compacts by itself, and a full compaction would hold that up.
    if (quiet && !this.#busy && committer.head.garbage > Math.max(GARBAGE_RECORDS_MIN, catalog.items)) {
      await index.flush();
      // The fences span every table, so that the compaction leaves none out.
      committer.putFences();
      committer.head.garbage = 0;
      await committer.commit();
      await index.compact();
    }
    return !quiet || more || this.#sparse.size > 0;
  }

  async #drop(segment: Segment): Promise<void> {
    const { committer, bodies } = this.#parts;
    await committer.commit();
    await this.#deleteChanges(changesOf(segment, 0, committer.next));
    bodies.drop(segment);
    committer.deleteSummary(keys.segment(segment.base));
    await committer.commit();
    await bodies.deleteFile(segment);
  }

  /** Steps go on meanwhile. Counts only fall once a record is dead, so what was dead at `through` stays dead. */
  async #rewrite(segment: Segment): Promise<void> {
    const { index, committer, bodies, log } = this.#parts;
    await committer.commit();
    const through = committer.readable;
    const changes = new Map<number, number>();
    for await (const rows of pagesOf(index, changesOf(segment, segment.foldedThrough + 1, through))) {
      for (const { value } of rows) sumChanges(value, changes);
    }
    const old = { ...segment };
    const path = join(bodies.path, fileNameOf({ base: old.base, generation: old.generation + 1 }));
    let packed: Buffer;
    try {
      packed = packFile(survivorsOf(segment, await readFile(join(bodies.path, fileNameOf(old))), changes));
      await writeFileDurably(path, [packed]);
      await syncDirectory(bodies.path);
    } catch (error) {
      // Nothing refers to the new file yet, so the broker can go on without it.
      log.error({ file: fileNameOf(old) }, `could not give back a segment's space: ${messageOf(error)}`);
      if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') this.#unreadable.add(segment);
      await rm(path, { force: true });
      return;
    }
    segment.generation++;
    segment.fileBytes = packed.length;
    segment.foldedThrough = through;
    bodies.save(segment);
    await committer.commit();
    await bodies.deleteFile(old);
    await this.#deleteChanges(changesOf(segment, 0, through));
  }

  async #deleteChanges(range: Range): Promise<void> {
    const { index, committer } = this.#parts;
    for await (const rows of pagesOf(index, range, DELETES_PER_COMMIT)) {
      for (const { key } of rows) committer.batch.delete(key);
      await committer.commit();
    }
  }
}

/** The table of a rewritten file adds less than the smallest record to each, so a fresh one is never sparse. */
function isSparse({ fileBytes, liveBytes }: Segment): boolean {
  return fileBytes - liveBytes >= Math.max(GAIN_BYTES_MIN, liveBytes);
}

function changesOf({ base }: Segment, firstCommit: number, lastCommit: number): Range {
  return { gte: keys.references(base, firstCommit), lt: keys.references(base, lastCommit + 1) };
}
