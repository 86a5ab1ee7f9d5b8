import { type Deferred, deferred } from '../../core/deferred.ts';
import { newCounters } from '../lists/ledger.ts';
import { type Commits, Corrupt, type Counters, readJson } from '../lists/medium.ts';
import type { Batch, IndexDb } from './index-db.ts';
import { keys, SPACES, wholeSpace } from './keys.ts';

/** The store's counters, written with every commit. */
export interface Head extends Counters {
  commit: number;
  /** Counts the times that the store has been opened. */
  run: number;
  /** The address of the next content. */
  logEnd: number;
  /** Index records deleted since the last full compaction. */
  garbage: number;
}

export interface CommitHooks {
  /** Adds what is written once for each commit, and returns the writing that must be durable before the index is. */
  seal(batch: Batch, commit: number): Promise<void> | undefined;
  committed(): void;
  failed(error: unknown): void;
}

export async function readHead(index: IndexDb): Promise<Head | undefined> {
  const [value] = await index.getMany([keys.head()]);
  if (!value) return undefined;
  const head = readJson<Head>(value);
  // LevelDB passes over a damaged part of its journal in silence. Each commit deletes the mark of the one before,
  // so a commit that went missing leaves a second mark behind.
  const marks = await index.read(wholeSpace('c'));
  if (marks.length !== 1 || marks[0]?.value.varint() !== head.commit) throw new Corrupt('the index has lost a commit');
  return head;
}

export function putHead(batch: Batch, head: Head): void {
  batch.put(keys.head(), (value) => value.text(JSON.stringify(head)));
}

export function newHead(): Head {
  return { ...newCounters(), commit: 0, run: 0, logEnd: 0, garbage: 0 };
}

/** Group commit: while one batch is being synced, all changes gather in the next. */
export class Committer implements Commits {
  readonly head: Head;
  /** The batch that is gathering. */
  batch: Batch;
  readonly #index: IndexDb;
  readonly #hooks: CommitHooks;
  #gathering: Deferred<void> | undefined;
  #writing: Promise<void> | undefined;
  #durable: number;
  #failed: Promise<void> | undefined;

  constructor(index: IndexDb, head: Head, hooks: CommitHooks) {
    this.#index = index;
    this.head = head;
    this.#hooks = hooks;
    this.#durable = head.commit;
    this.batch = index.newBatch();
    if (head.commit === 0) this.putFences();
  }

  putFences(): void {
    for (const space of SPACES) this.batch.put(keys.fence(space), () => {});
  }

  /** The number that the gathering batch will have. */
  get next(): number {
    return this.head.commit + 1;
  }

  /** The number of the last commit that is on disk. */
  get durable(): number {
    return this.#durable;
  }

  /** Resolves when all that has been gathered is durable. */
  commit(): Promise<void> {
    if (this.#failed) return this.#failed;
    this.#gathering ??= deferred();
    const { promise } = this.#gathering;
    if (!this.#writing) void this.#writeAll();
    return promise;
  }

  /** Resolves when every commit that has been asked for is durable. */
  flushed(): Promise<void> {
    return this.#failed ?? this.#gathering?.promise ?? this.#writing ?? Promise.resolve();
  }

  async reach(commit: number): Promise<void> {
    if (commit > this.#durable) await (commit === this.next ? this.commit() : (this.#writing ?? this.#failed));
  }

  /** Resolves when the gathering batch has been handed to the disk. */
  async handedOver(): Promise<void> {
    await this.#writing;
  }

  async #writeAll(): Promise<void> {
    for (let done = this.#gathering; done; done = this.#gathering) {
      this.#gathering = undefined;
      this.#writing = done.promise;
      try {
        await this.#writeOne();
      } catch (error) {
        this.abort(error);
        done.reject(error);
        break;
      }
      done.resolve();
    }
    this.#writing = undefined;
  }

  /** Memory is now ahead of the disk, and a sync that failed cannot be tried again, so nothing more is written. */
  abort(error: unknown): void {
    if (this.#failed) return;
    const failed = this.#gathering ?? deferred();
    this.#gathering = undefined;
    this.#failed = failed.promise;
    this.#hooks.failed(error);
    // After the commit that is being written, which must settle first.
    const reject = (): void => failed.reject(error);
    void Promise.resolve(this.#writing).then(reject, reject);
  }

  async #writeOne(): Promise<void> {
    const { batch, head } = this;
    const commit = this.next;
    const prerequisite = this.#hooks.seal(batch, commit);
    head.commit = commit;
    head.garbage += batch.deletions;
    batch.delete(keys.commit(commit - 1));
    batch.put(keys.commit(commit), (value) => value.varint(commit));
    putHead(batch, head);
    this.batch = this.#index.newBatch();
    await prerequisite;
    await this.#index.write(batch);
    this.#durable = commit;
    this.#hooks.committed();
  }
}
