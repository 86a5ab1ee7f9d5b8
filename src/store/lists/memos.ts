import { NEVER } from '../../core/message/entry.ts';
import type { Memo } from '../store.ts';
import type { Catalog } from './catalog.ts';
import { readMemo, type StoredMemo, writeMemo } from './items.ts';
import type { Commits, Records } from './medium.ts';
import { NamedRecords } from './named-records.ts';

/** Memos by name. One that has a due time is in a list as well. */
export class Memos {
  readonly records: NamedRecords<StoredMemo>;
  readonly #commits: Commits;
  readonly #catalog: Catalog;

  constructor(records: Records, commits: Commits, catalog: Catalog) {
    this.records = new NamedRecords('m', { write: writeMemo, read: readMemo }, records, commits);
    this.#commits = commits;
    this.#catalog = catalog;
  }

  replace(name: string, before: StoredMemo | undefined, after: Memo | undefined): void {
    if (!before && !after) return;
    const memo = after && { name, value: after.value, dueAt: after.dueAt, seq: this.#commits.head.nextSeq++ };
    if (before && before.dueAt !== NEVER) this.#catalog.change('memos', '').remove(before);
    // The list's copy has no value, which can be large and would sit in the list's window.
    if (memo && memo.dueAt !== NEVER) this.#catalog.change('memos', '').add({ ...memo, value: '' });
    this.records.set(name, memo);
  }
}
