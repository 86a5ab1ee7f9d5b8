import { NEVER } from '../../core/message/entry.ts';
import type { Memo } from '../store.ts';
import type { Catalog } from './catalog.ts';
import type { Committer } from './committer.ts';
import type { IndexDb } from './index-db.ts';
import { readMemo, type StoredMemo, writeMemo } from './items.ts';
import { keys } from './keys.ts';

/** Memos by name. One that has a due time is in a list as well. */
export class Memos {
  readonly #index: IndexDb;
  readonly #committer: Committer;
  readonly #catalog: Catalog;
  /** Accepted, but perhaps not yet readable from the index. Oldest first. */
  readonly #recent = new Map<string, { memo: StoredMemo | undefined; commit: number }>();

  constructor(index: IndexDb, committer: Committer, catalog: Catalog) {
    this.#index = index;
    this.#committer = committer;
    this.#catalog = catalog;
  }

  async read(names: Iterable<string>, into: Map<string, StoredMemo | undefined>): Promise<void> {
    const stored: string[] = [];
    for (const name of names) {
      const recent = this.#recent.get(name);
      if (recent) into.set(name, recent.memo);
      else stored.push(name);
    }
    if (stored.length === 0) return;
    const values = await this.#index.getMany(stored.map(keys.memo));
    for (const [index, value] of values.entries()) into.set(stored[index] as string, value && readMemo(value));
  }

  replace(name: string, before: StoredMemo | undefined, after: Memo | undefined): void {
    const { batch, head, next } = this.#committer;
    const memo = after && { name, value: after.value, dueAt: after.dueAt, seq: head.nextSeq++ };
    if (before && before.dueAt !== NEVER) this.#catalog.change('memos', '').remove(before);
    if (memo && memo.dueAt !== NEVER) this.#catalog.change('memos', '').add(memo);
    if (memo) batch.put(keys.memo(name), (value) => writeMemo(value, memo));
    else batch.delete(keys.memo(name));
    this.#recent.delete(name);
    this.#recent.set(name, { memo, commit: next });
  }

  committed(): void {
    for (const [name, { commit }] of this.#recent) {
      if (commit > this.#committer.durable) return;
      this.#recent.delete(name);
    }
  }
}
