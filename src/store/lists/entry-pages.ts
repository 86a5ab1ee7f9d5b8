import type { Entry } from '../../core/message/entry.ts';
import type { Budget, EntryCursor, EntryPage } from '../store.ts';
import type { Catalog } from './catalog.ts';
import { CODECS, type ItemCodec, type Items, type Kind } from './items.ts';

/** Whether a kind of list is where entries live, or a second copy that a step makes. A migration moves the first sort. */
export const IS_HOME: { readonly [K in Kind]: Items[K] extends Entry ? boolean : false } = {
  scheduled: true,
  held: true,
  parked: true,
  ready: true,
  blocked: true,
  leased: true,
  lent: true,
  checks: false,
  offered: false,
  expiring: false,
  extended: false,
  memos: false,
};

/** List by list, in the order of their ids. */
export async function pageEntries(catalog: Catalog, from: EntryCursor | undefined, budget: Budget): Promise<EntryPage> {
  const [first, rank, seq] = from ?? [0, 0, 0];
  const entries: Entry[] = [];
  let bytes = 0;
  for (const list of catalog.listsFrom(first)) {
    if (!IS_HOME[list.kind]) continue;
    const start = list.id === first ? { rank, seq } : (list.record.cursor ?? { rank: 0, seq: 0 });
    // One more than fits, which is where the next page starts.
    for (const entry of (await list.from(start, budget.count - entries.length + 1)) as Entry[]) {
      if (entries.length >= budget.count || bytes >= budget.bytes) {
        return { entries, next: [list.id, (CODECS[list.kind] as ItemCodec<Entry>).rank(entry), entry.seq] };
      }
      entries.push(entry);
      bytes += entry.ref.bytes;
    }
  }
  return { entries, next: undefined };
}
