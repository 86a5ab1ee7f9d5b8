import { join, resolve } from 'node:path';
import type { Cancel, Clock } from '../../core/clock.ts';
import { invariant, messageOf, SetupError } from '../../core/errors.ts';
import type { Log } from '../../core/log.ts';
import type { ContentRef } from '../../core/message/content.ts';
import { type Entry, NEVER, NO_NODE, type NodeId, type Pending, UNNUMBERED } from '../../core/message/entry.ts';
import type {
  Changes,
  Counts,
  DueQuery,
  Memo,
  NameQuery,
  Needs,
  StepResult,
  Store,
  StoredTopology,
  StoreWatcher,
  View,
} from '../store.ts';
import { BodyLog, SEGMENT_BYTES } from './body-log.ts';
import { Catalog } from './catalog.ts';
import { Claim } from './claim.ts';
import { Committer, type Head, newHead, readHead } from './committer.ts';
import { checkFormat, makeDirectories, writeFormat } from './directory.ts';
import { Corrupt } from './files.ts';
import { IndexDb } from './index-db.ts';
import { Janitor } from './janitor.ts';
import { keys, wholeSpace } from './keys.ts';
import { Memos } from './memos.ts';
import { PendingIndex } from './pending-index.ts';
import { PressureGauge } from './pressure.ts';
import type { Contents } from './segment-reader.ts';

/** A step waits while this much is gathered behind the commit in progress, so deciding cannot outrun the disk. */
const GATHERED_OPERATIONS_MAX = 4096;
const GATHERED_BYTES_MAX = 16 << 20;

export interface LevelStoreOptions {
  readonly path: string;
  readonly clock: Clock;
  readonly log: Log;
  readonly segmentBytes?: number;
}

/** The embedded store: contents in an append-only log, and everything else in one LevelDB, whose write is the commit. */
export class LevelStore implements Store {
  readonly node: NodeId;
  readonly janitor: Janitor;
  readonly #clock: Clock;
  readonly #index: IndexDb;
  readonly #bodies: BodyLog;
  readonly #committer: Committer;
  readonly #catalog: Catalog;
  readonly #memos: Memos;
  readonly #pending: PendingIndex;
  readonly #gauge: PressureGauge;
  #watcher: StoreWatcher | undefined;
  #alarm: { readonly at: number; readonly cancel: Cancel } | undefined;
  #alreadyRead: Contents | undefined;
  #failure: Error | undefined;

  private constructor({ path, clock, log }: LevelStoreOptions, index: IndexDb, bodies: BodyLog, head: Head) {
    this.node = `n${++head.run}`;
    this.#clock = clock;
    this.#index = index;
    this.#bodies = bodies;
    this.#committer = new Committer(index, head, {
      seal: (batch, commit) => {
        this.#catalog.seal(batch);
        return bodies.seal(batch, commit);
      },
      committed: () => {
        this.#memos.records.committed();
        this.#pending.committed();
        if (this.#watcher) this.#gauge.check();
      },
      failed: (error) => {
        this.#failure = new Error(`the store failed: ${messageOf(error)}`, { cause: error });
        this.#watcher?.failed(this.#failure);
      },
    });
    this.#catalog = new Catalog(index, this.#committer, this.node);
    this.#memos = new Memos(index, this.#committer, this.#catalog);
    this.#pending = new PendingIndex(index, this.#committer, this.#catalog);
    this.#gauge = new PressureGauge(path, index, log);
    this.janitor = new Janitor({ index, committer: this.#committer, catalog: this.#catalog, bodies, log });
  }

  static async open(options: LevelStoreOptions): Promise<LevelStore> {
    const path = resolve(options.path);
    let index: IndexDb | undefined;
    try {
      const exists = await checkFormat(path);
      if (!exists) await makeDirectories(path);
      index = await IndexDb.open(join(path, 'index'), { create: !exists });
      const stored = await readHead(index);
      if (exists && !stored) throw new Corrupt('the index is empty');
      const head = stored ?? newHead();
      const bodies = await BodyLog.open(join(path, 'bodies'), index, head, options.segmentBytes ?? SEGMENT_BYTES);
      const store = new LevelStore({ ...options, path }, index, bodies, head);
      await store.#catalog.load();
      await store.#committer.commit();
      if (!exists) await writeFormat(path);
      store.janitor.noteChange();
      return store;
    } catch (error) {
      await index?.close();
      throw explain(error, path);
    }
  }

  watch(watcher: StoreWatcher): void {
    this.#watcher = watcher;
    this.#gauge.onChange = (pressure) => watcher.pressure(pressure);
    this.#gauge.check();
    this.#setAlarm();
  }

  async readTopology(): Promise<StoredTopology> {
    await this.#committer.flushed();
    const rows = await this.#index.read(wholeSpace('d'));
    const definitions = new Map(rows.map(({ key, value }) => [key.toString('utf8', 1), value.text(value.end)]));
    return { version: this.#committer.head.topologyVersion, definitions };
  }

  async step(needs: Needs, decide: (view: View) => Changes | undefined): Promise<StepResult> {
    const committer = this.#committer;
    if (needs.topologyVersion !== committer.head.topologyVersion) return { outcome: 'stale' };
    if (committer.batch.operations > GATHERED_OPERATIONS_MAX || this.#bodies.gatheredBytes > GATHERED_BYTES_MAX) {
      await committer.handedOver();
    }
    const sources = { catalog: this.#catalog, bodies: this.#bodies, memos: this.#memos, pending: this.#pending };
    const claim = new Claim(sources, this.#clock.now(), this.#alreadyRead ?? new Map());
    await claim.load(needs);
    if (this.#failure) throw this.#failure;
    // Reading may have taken a while, and delays count from here.
    claim.now = Math.max(claim.now, this.#clock.now());
    claim.nextSeq = committer.head.nextSeq;
    const changes = decide(claim);
    this.#alreadyRead = changes ? undefined : claim.contents;
    if (!changes) return { outcome: 'abandoned' };

    let changed: boolean;
    try {
      changed = this.#apply(changes, claim);
    } catch (error) {
      // Half of a step must never reach the disk.
      committer.abort(error);
      throw error;
    }
    for (const list of claim.served) {
      this.#catalog.agenda.served(list);
      this.#catalog.touch(list);
    }
    this.#catalog.review();
    this.#setAlarm();
    if (changed) this.janitor.noteChange();
    return { outcome: 'accepted', durable: changed ? committer.commit() : committer.flushed() };
  }

  async counts(): Promise<Counts> {
    return this.#catalog.counts();
  }

  pageByDueTime(query: DueQuery): Promise<Pending[]> {
    return this.#pending.byDueTime(query);
  }

  pageByKey({ prefix, after, limit }: NameQuery): Promise<Pending[]> {
    return this.#pending.keys.page(prefix, after, limit);
  }

  pageMemos({ prefix, after, limit }: NameQuery): Promise<Memo[]> {
    return this.#memos.records.page(prefix, after, limit);
  }

  async close(): Promise<void> {
    this.#watcher = undefined;
    this.#alarm?.cancel();
    this.#gauge.stop();
    await this.janitor.stop();
    // A failure has been reported to the watcher already.
    await this.#committer.flushed().catch(() => {});
    await this.#bodies.close();
    await this.#index.close();
  }

  /** Says whether there was anything to change. */
  #apply({ topology, purged, contents, removed, added, withdrawn, memos }: Changes, claim: Claim): boolean {
    const { batch, head } = this.#committer;
    const operationsBefore = batch.operations;
    if (topology.size > 0) head.topologyVersion++;
    for (const [key, text] of topology) {
      if (text === undefined) batch.delete(keys.named('d', key));
      else batch.put(keys.named('d', key), (value) => value.text(text));
    }
    const discarded = purged.flatMap((id) =>
      (['ready', 'blocked', 'expiring'] as const).flatMap((kind) => this.#catalog.find(kind, id) ?? []),
    );
    for (const list of discarded) this.#catalog.discard(list);

    this.#bodies.append(contents);
    const references = new Map<ContentRef, number>();
    for (const { ref } of contents) references.set(ref, -1);
    for (const entry of removed) {
      this.#file(entry, 'remove');
      references.set(entry.ref, (references.get(entry.ref) ?? 0) - 1);
    }
    for (const entry of added) {
      if (entry.seq === UNNUMBERED) entry.seq = head.nextSeq++;
      if (withdrawn.size > 0 && withdrawn.has(entry)) continue;
      this.#file(entry, 'add');
      references.set(entry.ref, (references.get(entry.ref) ?? 0) + 1);
    }
    for (const [ref, change] of references) if (change !== 0) this.#bodies.reference(ref, change);

    for (const [name, memo] of memos) {
      invariant(claim.memos.has(name), 'a memo is read before it is changed');
      this.#memos.replace(name, claim.memos.get(name), memo);
    }
    return batch.operations > operationsBefore || discarded.length > 0 || contents.length > 0;
  }

  #file(entry: Entry, action: 'add' | 'remove'): void {
    const catalog = this.#catalog;
    switch (entry.state) {
      case 'scheduled':
      case 'parked':
        catalog.change(entry.state, entry.lane)[action](entry);
        this.#pending[action](entry);
        break;
      case 'leased':
        if (entry.node !== NO_NODE) catalog.change('leased', entry.queue, entry.node)[action](entry);
        else for (const kind of ['lent', 'deadlines'] as const) catalog.change(kind, entry.queue)[action](entry);
        break;
      case 'ready':
        catalog.change(entry.blocked ? 'blocked' : 'ready', entry.queue)[action](entry);
        if (entry.expiresAt !== NEVER) catalog.change('expiring', entry.queue)[action](entry);
    }
  }

  /** One timer serves everything that can fall due, and nothing polls. */
  #setAlarm(): void {
    const at = this.#catalog.agenda.next;
    if (at <= this.#clock.now()) this.#watcher?.due();
    else if (at !== this.#alarm?.at && this.#watcher) {
      this.#alarm?.cancel();
      const ring = (): void => {
        this.#alarm = undefined;
        this.#watcher?.due();
      };
      this.#alarm = at === NEVER ? undefined : { at, cancel: this.#clock.at(at, ring) };
    }
  }
}

function explain(error: unknown, path: string): SetupError {
  if (error instanceof SetupError) return error;
  // classic-level wraps the reason why it could not open.
  const cause = (error as Error).cause ?? error;
  if ((cause as { code?: string }).code === 'LEVEL_LOCKED') {
    return new SetupError(
      `the data directory ${path} is in use by another process: stop it, or choose another with --data`,
    );
  }
  return new SetupError(`cannot open ${path}: ${messageOf(cause)}`, { cause });
}
