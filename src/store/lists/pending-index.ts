/*
 * Finds pending entries by key, by id, by due time and by producer group.
 *
 *   record of a key, or of a moved id = list, due time, seq (varints), the entry as its list has it
 *
 * The record repeats the entry, so that replacing or cancelling by key takes one read.
 */
import type { ByteReader, ByteWriter } from '../../core/bytes.ts';
import type { Held, Pending } from '../../core/message/entry.ts';
import { formatId, parseId } from '../../core/message/id.ts';
import type { DueQuery, OfferQuery } from '../store.ts';
import type { Catalog } from './catalog.ts';
import { CODECS, type ItemCodec, offerRank } from './items.ts';
import type { List } from './list.ts';
import type { Commits, Records } from './medium.ts';
import { NamedRecords } from './named-records.ts';

type PendingList = List<Pending['state']>;

export class PendingIndex {
  readonly keys: NamedRecords<Pending>;
  readonly #movedIds: NamedRecords<Pending>;
  readonly #catalog: Catalog;

  constructor(records: Records, commits: Commits, catalog: Catalog) {
    const codec = {
      write(value: ByteWriter, entry: Pending): void {
        value.varint(catalog.change(entry.state, entry.lane).id).varint(entry.dueAt).varint(entry.seq);
        (CODECS[entry.state] as ItemCodec<Pending>).write(value, entry);
      },
      read(value: ByteReader): Pending | undefined {
        // Outside a step, the list may have emptied and gone since the record was read.
        const list = catalog.byId(value.varint()) as PendingList | undefined;
        return list && CODECS[list.kind].read(value, { rank: value.varint(), seq: value.varint() }, list);
      },
    };
    this.keys = new NamedRecords('k', codec, records, commits);
    this.#movedIds = new NamedRecords('i', codec, records, commits);
    this.#catalog = catalog;
  }

  add(entry: Pending): void {
    if (entry.key !== undefined) this.keys.set(entry.key, entry);
    if (entry.id) this.#movedIds.set(formatId(entry.id), entry);
  }

  remove(entry: Pending): void {
    if (entry.key !== undefined) this.keys.set(entry.key, undefined);
    if (entry.id) this.#movedIds.set(formatId(entry.id), undefined);
  }

  async readIds(ids: ReadonlySet<string>, into: Map<string, Pending | undefined>): Promise<void> {
    await this.#movedIds.read(ids, into);
    const places = new Map<PendingList, { text: string; rank: number; seq: number }[]>();
    for (const text of ids) {
      const id = into.get(text) ? undefined : parseId(text);
      if (!id) continue;
      for (const list of this.#catalog.lanesHashedTo(id.lane)) {
        if (!places.has(list)) places.set(list, []);
        places.get(list)?.push({ text, rank: id.at, seq: id.seq });
      }
    }
    for (const [list, wanted] of places) {
      const found = await list.find(wanted);
      for (const [index, { text }] of wanted.entries()) {
        // One that has moved here goes by its old id alone.
        if (found[index] && !found[index].id) into.set(text, found[index]);
      }
    }
  }

  async byDueTime({ lanes, states, from, limit }: DueQuery): Promise<Pending[]> {
    const lists = states.flatMap((state) => lanes.flatMap((lane) => this.#catalog.find(state, lane) ?? []));
    let first: Pending[] = [];
    for (const list of lists.sort((a, b) => a.firstRank - b.firstRank || 0)) {
      if (list.firstRank > (first[limit - 1]?.dueAt ?? Number.MAX_VALUE)) continue;
      first.push(...(await list.from({ rank: from.dueAt, seq: from.seq }, limit)));
      first = first.sort((a, b) => a.dueAt - b.dueAt || a.seq - b.seq).slice(0, limit);
    }
    return first;
  }

  async offers({ admits, producerGroup, onlyFrom, limit }: OfferQuery): Promise<Held[]> {
    const found: Held[] = [];
    for (const list of this.#catalog.all('offered')) {
      if (found.length === limit) break;
      if (list.count === 0 || !admits(list.owner)) continue;
      const user = onlyFrom(list.owner);
      const next = await list.from({ rank: offerRank(producerGroup, user), seq: 0 }, limit - found.length);
      found.push(
        ...next.filter(({ hold }) => hold.producerGroup === producerGroup && hold.user === (user ?? hold.user)),
      );
    }
    return found;
  }

  committed(): void {
    this.keys.committed();
    this.#movedIds.committed();
  }
}
