import { randomInt } from 'node:crypto';
import { type Deferred, deferred } from '../../core/deferred.ts';
import { newCounters } from '../lists/lists.ts';
import { type Commits, Corrupt, type Counters, type Records, readJson, type Writes } from '../lists/medium.ts';
import type { BodyLog } from './body-log.ts';
import type { Batch, IndexDb } from './index-db.ts';
import { type Journal, PAYLOAD_BYTES_MAX } from './journal.ts';
import { keys, SPACES, wholeSpace } from './keys.ts';
import { Summaries } from './notes.ts';

/** The store's counters, written with every commit. */
export interface Head extends Counters {
  commit: number;
  /** Counts the times that the store has been opened. */
  run: number;
  /** The address of the next content. */
  logEnd: number;
  /** Index records deleted since the last full compaction. */
  garbage: number;
  /** See journal.ts. */
  readonly salt: number;
}

export interface CommitHooks {
  /** Adds the records that sum up what has changed since the last call. `part` counts the calls for one commit. */
  summarise(summaries: Summaries, commit: number, part: number): void;
  committed(): void;
  failed(error: unknown): void;
}

export interface CommitterParts {
  readonly index: IndexDb;
  readonly journal: Journal;
  readonly bodies: BodyLog;
  readonly head: Head;
}

export async function readHead(index: Pick<Records, 'read' | 'getMany'>): Promise<Head | undefined> {
  const [value] = await index.getMany([keys.head()]);
  if (!value) return undefined;
  const head = readJson<Head>(value);
  // LevelDB passes over a damaged part of its log in silence. Each commit deletes the mark of the one before,
  // so a commit that went missing leaves a second mark behind.
  const marks = await index.read(wholeSpace('c'));
  if (marks.length !== 1 || marks[0]?.value.varint() !== head.commit) throw new Corrupt('the index has lost a commit');
  return head;
}

export function putHead(batch: Pick<Writes, 'put'>, head: Head): void {
  batch.put(keys.head(), (value) => value.text(JSON.stringify(head)));
}

export function newHead(): Head {
  return { ...newCounters(), commit: 0, run: 0, logEnd: 0, garbage: 0, salt: randomInt(2 ** 32) };
}

/** A commit begins at these, so that it has ended before the next needs its half of the journal. */
const JOURNAL_SHARE_LEFT_MIN = 0.25;
const JOURNALED_OPERATIONS_MAX = 2048;

/**
 * Group commit: while some changes are being synced, the next gather. Few changes become durable through the journal,
 * and are committed later, beside the next. Many are committed at once.
 */
export class Committer implements Commits {
  readonly head: Head;
  /** The batch that is gathering. */
  batch: Batch;
  readonly #parts: CommitterParts;
  readonly #hooks: CommitHooks;
  readonly #summaries = new Summaries();
  #part = 0;
  /** Whether the gathering batch holds anything that somebody has asked to be durable. */
  #isWanted = false;
  /** Those who wait for the gathered changes to be durable, and those who wait for their commit. */
  #toSecure: Deferred<void> | undefined;
  #toCommit: Deferred<void> | undefined;
  #securing: Promise<void> | undefined;
  #committing: Promise<void> | undefined;
  #readable: number;
  #failed: Promise<void> | undefined;

  constructor(parts: CommitterParts, hooks: CommitHooks) {
    this.#parts = parts;
    this.#hooks = hooks;
    this.head = parts.head;
    this.#readable = parts.head.commit;
    this.batch = parts.index.newBatch();
    if (parts.head.commit === 0) this.putFences();
  }

  putFences(): void {
    for (const space of SPACES) this.batch.put(keys.fence(space), () => {});
  }

  deleteSummary(key: Buffer): void {
    this.#summaries.forget(key);
    this.batch.delete(key);
  }

  /** The number that the gathering batch will have. */
  get next(): number {
    return this.head.commit + 1;
  }

  /** The number of the last commit that is in the index. */
  get readable(): number {
    return this.#readable;
  }

  /** Resolves when all that has been gathered would outlast a power cut. These settle in the order of the calls. */
  secure(): Promise<void> {
    if (this.#failed) return this.#failed;
    this.#isWanted = true;
    this.#toSecure ??= deferred();
    const { promise } = this.#toSecure;
    if (!this.#securing) void this.#secureAll();
    return promise;
  }

  /** Resolves when every `secure` so far has. */
  secured(): Promise<void> {
    return this.#failed ?? this.#toSecure?.promise ?? this.#securing ?? Promise.resolve();
  }

  /** Resolves when the changes that are gathering have been handed to the disk. */
  async handedOver(): Promise<void> {
    await this.#securing;
  }

  /** Resolves when reads see all that has been gathered. */
  commit(): Promise<void> {
    if (this.#failed) return this.#failed;
    this.#toCommit ??= deferred();
    const { promise } = this.#toCommit;
    void this.secure();
    return promise;
  }

  flushed(): Promise<void> {
    if (this.#isWanted) return this.commit();
    return this.#failed ?? this.#committing ?? Promise.resolve();
  }

  async reach(commit: number): Promise<void> {
    if (commit > this.#readable) await (commit === this.next ? this.commit() : (this.#committing ?? this.#failed));
  }

  /** Commits what is left, and has the journal say so. A failure has been reported to the hooks already, or costs nothing. */
  async close(): Promise<void> {
    await this.flushed().catch(() => {});
    await this.#idle();
    if (!this.#failed) await this.#parts.journal.seal(this.next).catch(() => {});
  }

  /** Resolves when nothing is being written, whether or not that went well. */
  async #idle(): Promise<void> {
    while (this.#securing ?? this.#committing) await Promise.allSettled([this.#securing, this.#committing]);
  }

  /** Memory is now ahead of the disk, and a sync that failed cannot be tried again, so nothing more is written. */
  abort(error: unknown): void {
    if (this.#failed) return;
    const failed = this.#toSecure ?? deferred();
    const toCommit = this.#toCommit;
    [this.#toSecure, this.#toCommit] = [undefined, undefined];
    this.#failed = failed.promise;
    this.#hooks.failed(error);
    // After what is being written, which must settle first.
    const reject = (): void => {
      failed.reject(error);
      toCommit?.reject(error);
    };
    void Promise.resolve(this.#securing).then(reject, reject);
  }

  async #secureAll(): Promise<void> {
    for (let done = this.#toSecure; done; done = this.#toSecure) {
      this.#toSecure = undefined;
      this.#securing = done.promise;
      try {
        await this.#secureOnce();
      } catch (error) {
        this.abort(error);
        done.reject(error);
        break;
      }
      done.resolve();
    }
    this.#securing = undefined;
  }

  async #secureOnce(): Promise<void> {
    // The last commit has taken it along.
    if (!this.#isWanted) return;
    const { journal, bodies } = this.#parts;
    // The first commit stores the salt.
    if (this.batch.noteBytes + bodies.noteBytes <= PAYLOAD_BYTES_MAX && this.#readable > 0) {
      this.#summarise();
      if (journal.fits(this.next, this.batch.noteBytes + bodies.noteBytes + this.#summaries.freshBytes + 1)) {
        const notes = this.batch.takeNotes();
        this.#summaries.note(notes);
        bodies.note(notes.u8(0));
        const appended = journal.append(this.next, notes.finish());
        // In the same turn, while the journal has all that the batch has.
        if (!this.#committing && this.#isRipe()) void this.#commitNow();
        return appended;
      }
    }
    if (this.#committing) await this.#committing;
    // A step may have been left half done meanwhile.
    if (this.#failed) throw new Error('the store has failed');
    this.#summarise();
    journal.skip();
    return this.#commitNow();
  }

  #isRipe(): boolean {
    return (
      this.#toCommit !== undefined ||
      this.batch.operations > JOURNALED_OPERATIONS_MAX ||
      this.#parts.journal.shareLeft(this.next) < JOURNAL_SHARE_LEFT_MIN
    );
  }

  #summarise(): void {
    const { next, head, batch } = this;
    this.#hooks.summarise(this.#summaries, next, this.#part);
    if (this.#part++ === 0) {
      batch.delete(keys.commit(next - 1));
      batch.put(keys.commit(next), (value) => value.varint(next));
    }
    putHead(this.#summaries, { ...head, commit: next, garbage: head.garbage + batch.deletions });
  }

  #commitNow(): Promise<void> {
    const { index, bodies } = this.#parts;
    const { batch, head } = this;
    const done = this.#toCommit ?? deferred();
    const commit = ++head.commit;
    head.garbage += batch.deletions;
    this.#summaries.store(batch);
    this.batch = index.newBatch();
    this.#part = 0;
    this.#isWanted = false;
    this.#toCommit = undefined;
    this.#committing = done.promise;
    const write = async (): Promise<void> => {
      await bodies.write();
      await index.write(batch);
      this.#readable = commit;
      this.#hooks.committed();
    };
    write().then(
      () => {
        this.#committing = undefined;
        done.resolve();
        if (this.#toCommit) void this.secure();
      },
      (error) => {
        this.#committing = undefined;
        this.abort(error);
        done.reject(error);
      },
    );
    return done.promise;
  }
}
