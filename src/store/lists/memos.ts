import { NEVER } from '../../core/message/entry.ts';
import type { Memo } from '../store.ts';
import type { Catalog } from './catalog.ts';
import type { Committer } from './committer.ts';
import type { IndexDb } from './index-db.ts';
import { readMemo, type StoredMemo, writeMemo } from './items.ts';
import { NamedRecords } from './named-records.ts';

/** Memos by name. One that has a due time is in a list as well. */
export class Memos {
  readonly records: NamedRecords<StoredMemo>;
  readonly #committer: Committer;
  readonly #catalog: Catalog;

  constructor(index: IndexDb, committer: Committer, catalog: Catalog) {
    this.records = new NamedRecords('m', { write: writeMemo, read: readMemo }, index, committer);
    this.#committer = committer;
    this.#catalog = catalog;
  }

  replace(name: string, before: StoredMemo | undefined, after: Memo | undefined): void {
    if (!before && !after) return;
    const memo = after && { name, value: after.value, dueAt: after.dueAt, seq: this.#committer.head.nextSeq++ };
    if (before && before.dueAt !== NEVER) this.#catalog.change('memos', '').remove(before);
    // The list's copy has no value, which can be large and would sit in the list's window.
    if (memo && memo.dueAt !== NEVER) this.#catalog.change('memos', '').add({ ...memo, value: '' });
    this.records.set(name, memo);
  }
}
