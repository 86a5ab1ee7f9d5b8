import type { ContentRef } from '../../core/message/content.ts';
import { type Entry, type Leased, type Loaded, NEVER, type QueueId, type Ready } from '../../core/message/entry.ts';
import type { Budget, Needs, QueueView, View } from '../store.ts';
import type { BodyLog } from './body-log.ts';
import type { Catalog } from './catalog.ts';
import type { Items, Kind, StoredMemo } from './items.ts';
import type { List } from './list.ts';
import type { Memos } from './memos.ts';
import type { Contents } from './segment-reader.ts';

const DUE_LISTS_MAX = 64;

/** What one step sees. The store is alone, so a claim is only a look. */
export class Claim implements View {
  now: number;
  due: View['due'] = [];
  readonly dueMemos: StoredMemo[] = [];
  leases: Loaded<Leased>[] = [];
  readonly memos = new Map<string, StoredMemo | undefined>();
  /** The lists that have had their turn. */
  readonly served: List[] = [];
  readonly contents: Contents;
  readonly #catalog: Catalog;
  readonly #heads = new Map<QueueId, Loaded<Ready>[]>();

  /** `contents` may hold what an abandoned attempt has read. */
  constructor(catalog: Catalog, now: number, contents: Contents) {
    this.#catalog = catalog;
    this.now = now;
    this.contents = contents;
  }

  async load(needs: Needs, bodies: BodyLog, memos: Memos): Promise<void> {
    const { now } = this;
    const dueLists = needs.due ? this.#catalog.agenda.due(now, DUE_LISTS_MAX) : [];
    const share = Math.ceil((needs.due?.count ?? 0) / dueLists.length);
    const loads = dueLists.map((list) => this.#fill(list, share, now));
    for (const [id, { count }] of needs.queues) loads.push(this.#fill(this.#catalog.find('ready', id), count, NEVER));
    if (needs.memos.size > 0) loads.push(memos.read(needs.memos, this.memos));
    if (loads.some(Boolean)) await Promise.all(loads);

    const due = this.#takeDue(dueLists, share, needs.due?.bytes ?? 0);
    const heads = this.#takeHeads(needs);
    const unread = new Set<ContentRef>();
    for (const entries of [due, needs.leases, ...heads.values()]) {
      for (const { ref } of entries) if (!this.contents.has(ref)) unread.add(ref);
    }
    if (unread.size > 0) await bodies.read([...unread], this.contents);

    const withContent = <E extends Entry>(entry: E): Loaded<E> => ({ entry, content: this.contents.get(entry.ref) });
    this.due = due.map(withContent) as View['due'];
    this.leases = needs.leases.map(withContent);
    for (const [id, entries] of heads) this.#heads.set(id, entries.map(withContent));
  }

  queue(id: QueueId): QueueView {
    const ready = this.#catalog.find('ready', id);
    return {
      count: ready?.count ?? 0,
      bodyBytes: ready?.bodyBytes ?? 0,
      firstExpiryAt: this.#catalog.find('expiring', id)?.firstRank ?? NEVER,
      heads: this.#heads.get(id) ?? [],
    };
  }

  #fill(list: List | undefined, count: number, rankMax: number): Promise<void> | undefined {
    if (!list || list.holds(count, rankMax)) return undefined;
    this.#catalog.touch(list);
    return list.load(count);
  }

  #takeDue(lists: readonly List[], share: number, bytesMax: number): Entry[] {
    const due: Entry[] = [];
    let bytes = 0;
    for (const list of lists) {
      if (bytes >= bytesMax) break;
      this.served.push(list);
      const taken = take(list, { count: share, bytes: bytesMax / lists.length }, this.now);
      bytes += taken.bytes;
      for (const item of taken.items) {
        if ('ref' in item) due.push(item);
        else this.dueMemos.push(item);
      }
    }
    return due;
  }

  #takeHeads({ queues, headBytes }: Needs): Map<QueueId, Ready[]> {
    const heads = new Map<QueueId, Ready[]>();
    let left = headBytes;
    for (const [id, { count, bytes }] of queues) {
      const list = this.#catalog.find('ready', id);
      if (!list || left <= 0) continue;
      const taken = take(list, { count, bytes: Math.min(bytes, left, headBytes / Math.min(queues.size, 8)) }, NEVER);
      heads.set(id, taken.items);
      left -= taken.bytes;
    }
    return heads;
  }
}

function take<K extends Kind>(list: List<K>, budget: Budget, rankMax: number): { items: Items[K][]; bytes: number } {
  const items: Items[K][] = [];
  let bytes = 0;
  while (items.length < budget.count && bytes < budget.bytes) {
    const item = list.at(items.length, rankMax);
    if (!item) break;
    items.push(item);
    if ('ref' in item) bytes += item.ref.bytes;
  }
  return { items, bytes };
}
