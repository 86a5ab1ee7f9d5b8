import { randomBytes } from 'node:crypto';
import { join, resolve } from 'node:path';
import type { Clock } from '../../core/clock.ts';
import { messageOf, Refusal, SetupError } from '../../core/errors.ts';
import type { Log } from '../../core/log.ts';
import type { NodeId } from '../../core/message/entry.ts';
import type { ListRecord } from '../lists/list.ts';
import { Lists } from '../lists/lists.ts';
import { Corrupt, readJson } from '../lists/medium.ts';
import { ListQueries, type Query } from '../lists/queries.ts';
import type { Accepted, Changes, Needs, Store, StoreWatcher, View } from '../store.ts';
import { BodyLog, SEGMENT_BYTES } from './body-log.ts';
import { Committer, type CommitterParts, type Head, newHead, readHead } from './committer.ts';
import { checkFormat, hasIndex, makeDirectories, refuseHalfRestored, refuseRemains, writeFormat } from './directory.ts';
import { forgetUnfinishedIndex } from './first-start.ts';
import { IndexDb, IndexInUse } from './index-db.ts';
import { Janitor } from './janitor.ts';
import { Journal } from './journal.ts';
import { keys, wholeSpace } from './keys.ts';
import type { TableFile } from './leveldb/manifest.ts';
import { replay } from './notes.ts';
import { checkTables, preflight } from './preflight.ts';
import { type Disk, PressureGauge } from './pressure.ts';
import { ReadAhead } from './read-ahead.ts';
import { recoveredHead } from './recovery.ts';
import { Snapshot } from './snapshot.ts';

/** A step waits while this much is gathered behind the commit in progress, so deciding cannot outrun the disk. */
const GATHERED_OPERATIONS_MAX = 4096;
const GATHERED_BYTES_MAX = 16 << 20;

const ABOUT_TAILS =
  'After a crash that is a write which was never confirmed. Otherwise the disk has damaged it, and the last changes may be lost';

export interface LevelStoreOptions {
  readonly path: string;
  readonly clock: Clock;
  readonly log: Log;
  readonly segmentBytes?: number;
  /** How much of the index is checked before the store opens, and not after. */
  readonly checkedBytesMax?: number;
  /** With less free on the disk, publishers are blocked. By default 128 MiB, or a tenth of the disk if that is less. */
  readonly freeBytesMin?: number | undefined;
}

/** The embedded store: contents in an append-only log, and everything else in one LevelDB, whose write is the commit. A journal stands in front of both. */
export class LevelStore extends ListQueries implements Store {
  readonly node: NodeId;
  readonly stepSize = 256;
  readonly janitor: Janitor;
  readonly readAhead: ReadAhead;
  readonly #index: IndexDb;
  readonly #journal: Journal;
  readonly #bodies: BodyLog;
  readonly #committer: Committer;
  readonly #lists: Lists;
  readonly #gauge: PressureGauge;
  readonly #closing = new AbortController();
  #watcher: StoreWatcher | undefined;
  #failure: Error | undefined;

  private constructor({ path, clock, log, freeBytesMin }: LevelStoreOptions, parts: CommitterParts) {
    super();
    const { index, journal, bodies, head } = parts;
    // Not the run alone: leases and consumers that were migrated here name the runs of another store.
    this.node = `n${++head.run}x${randomBytes(4).toString('hex')}`;
    this.#index = index;
    this.#journal = journal;
    this.#bodies = bodies;
    const committer = new Committer(parts, {
      summarise: (summaries, commit, part) => {
        for (const record of this.#lists.catalog.takeUnsaved())
          summaries.put(keys.list(record.id), (value) => value.text(JSON.stringify(record)));
        bodies.summarise(summaries, commit, part);
      },
      committed: () => {
        this.#lists.committed();
        if (this.#watcher) this.#gauge.check();
      },
      failed: (error) => {
        this.#failure = new Error(`the store failed: ${messageOf(error)}`, { cause: error });
        this.#watcher?.failed(this.#failure);
      },
    });
    this.#committer = committer;
    this.#lists = new Lists({ records: index, commits: committer, bodies }, this.node, clock);
    // Reading leaves them in the page cache.
    this.readAhead = new ReadAhead(clock, (refs) => bodies.readAhead(refs));
    bodies.onDamaged = (file, count) =>
      log.warn({ reason: 'corrupt', count }, `corrupt: a message in bodies/${file} fails its checksum`);
    this.#lists.catalog.onLane = (lane) => this.readAhead.review(lane);
    this.#gauge = new PressureGauge(path, index, log, freeBytesMin);
    this.janitor = new Janitor({ index, committer, lists: this.#lists, bodies, log });
  }

  static async open(options: LevelStoreOptions): Promise<LevelStore> {
    const path = resolve(options.path);
    let index: IndexDb | undefined;
    let journal: Journal | undefined;
    let store: LevelStore | undefined;
    try {
      refuseHalfRestored(path);
      const exists = await checkFormat(path);
      if (!exists) await forgetUnfinishedIndex(path);
      if (!hasIndex(path)) {
        if (exists) throw new Corrupt('the index is missing');
        await refuseRemains(path);
      }
      const found = hasIndex(path) ? await preflight(path, options.checkedBytesMax) : undefined;
      if (!exists) await makeDirectories(path);
      index = await IndexDb.open(join(path, 'index'), { create: !exists });
      for (const tail of found?.tails ?? [])
        options.log.warn({ reason: 'corrupt' }, `corrupt: ${tail}. ${ABOUT_TAILS}`);
      const stored = await recoveredHead(path, index, found);
      if (exists && !stored) throw new Corrupt('the index is empty');
      if (!stored) {
        await refuseRemains(path);
        await Journal.create(join(path, 'journal'));
      }
      let head = stored ?? newHead();
      const opened = await Journal.open(join(path, 'journal'), head);
      journal = opened.journal;
      if (opened.payloads.length > 0) {
        const batch = index.newBatch();
        await replay(opened.payloads, batch, join(path, 'bodies'));
        await index.write(batch);
        head = (await readHead(index)) as Head;
      }
      const bodies = await BodyLog.open(join(path, 'bodies'), index, head, options.segmentBytes ?? SEGMENT_BYTES);
      store = new LevelStore({ ...options, path }, { index, journal, bodies, head });
      for (const { value } of await index.read(wholeSpace('l')))
        store.#lists.catalog.adopt(readJson<ListRecord>(value));
      await store.#lists.loadDefinitions();
      await store.#committer.commit();
      if (!exists) await writeFormat(path);
      store.janitor.noteChange();
      store.#checkLater(path, found?.unchecked ?? []);
      return store;
    } catch (error) {
      await store?.readAhead.stop();
      await journal?.close();
      await index?.close();
      throw explain(error, path);
    }
  }

  watch(watcher: StoreWatcher): void {
    this.#watcher = watcher;
    this.#gauge.onChange = (pressure) => watcher.pressure(pressure);
    this.#gauge.check();
    this.#lists.watch(() => watcher.due());
  }

  async step(needs: Needs, decide: (view: View) => Changes | undefined): Promise<Accepted> {
    const committer = this.#committer;
    if (committer.batch.operations > GATHERED_OPERATIONS_MAX || this.#bodies.gatheredBytes > GATHERED_BYTES_MAX) {
      await committer.handedOver();
    }
    const decided = await this.#lists.decide(needs, decide);
    if (this.#failure) throw this.#failure;
    try {
      if (!this.#lists.apply(decided)) return { durable: committer.secured() };
    } catch (error) {
      // Half of a step must never reach the disk.
      committer.abort(error);
      throw error;
    }
    this.janitor.noteChange();
    return { durable: committer.secure() };
  }

  protected read<T>(query: Query<T>): Promise<T> {
    return query(this.#lists);
  }

  get disk(): Disk | undefined {
    return this.#gauge.disk;
  }

  /** Holds all that is durable now, while steps go on. It must be closed, and before the store is. */
  async snapshot(): Promise<Snapshot> {
    await this.#committer.flushed();
    if (this.#bodies.keepsFiles) throw new Refusal('conflict', 'another backup is under way; try again after it');
    return new Snapshot(this.#index, this.#committer, this.#bodies);
  }

  /** It never waits for anything but its disk. */
  hurry(): void {}

  async close(): Promise<void> {
    this.#watcher = undefined;
    this.#lists.watch(undefined);
    this.#gauge.stop();
    this.#closing.abort();
    await this.readAhead.stop();
    await this.janitor.stop();
    await this.#committer.close();
    await this.#journal.close();
    await this.#bodies.close();
    await this.#index.close();
  }

  #checkLater(path: string, tables: readonly TableFile[]): void {
    checkTables(path, tables, this.#closing.signal).catch((error) => this.#committer.abort(error));
  }
}

function explain(error: unknown, path: string): SetupError {
  if (error instanceof SetupError) return error;
  if (error instanceof IndexInUse) {
    return new SetupError(
      `the data directory ${path} is in use by another process: stop it, or choose another with --data`,
      { cause: error },
    );
  }
  const cause = (error as Error).cause ?? error;
  const remedy = cause instanceof Corrupt ? '; "tarry repair" saves what is readable' : '';
  return new SetupError(`cannot open ${path}: ${messageOf(cause)}${remedy}`, { cause });
}
