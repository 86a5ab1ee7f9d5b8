/* The records of either store, decoded one at a time, so that one which makes no sense costs only itself. */
import type { Entry, Pending, QueueId } from '../core/message/entry.ts';
import { type Definition, decodeDefinition } from '../core/topology/definitions.ts';
import { Topology } from '../core/topology/topology.ts';
import { IS_HOME } from '../store/lists/entry-pages.ts';
import { CODECS, type Items, type Kind, readMemo, type StoredMemo } from '../store/lists/items.ts';
import { namesFrom, type Position, positionIn, type Space } from '../store/lists/keys.ts';
import type { ListRecord } from '../store/lists/list.ts';
import { readJson } from '../store/lists/medium.ts';
import type { FoundRow, Problems, Remains } from './remains.ts';

const ITEM_KEY_BYTES = 21;

export interface FoundItem {
  readonly row: FoundRow;
  readonly listId: number;
  readonly position: Position;
  /** Undefined if the list's own record is lost, and with it what its items mean. */
  readonly list: ListRecord | undefined;
  readonly item: Items[Kind] | undefined;
}

export interface FoundTopology {
  /** Without the bindings that have lost an end. */
  readonly definitions: Map<string, string>;
  /** Of queues, and of topics' retained messages. */
  readonly queues: ReadonlyMap<QueueId, { readonly vhost: string; readonly name: string }>;
}

export class Records {
  readonly #remains: Remains;
  readonly #problems: Problems;

  constructor(remains: Remains, problems: Problems) {
    this.#remains = remains;
    this.#problems = problems;
  }

  /** List by list, and each in its order. */
  items(): AsyncIterable<FoundItem[]> {
    return this.#pages('e', (row) => {
      const isWhole = row.key.length === ITEM_KEY_BYTES;
      if (!isWhole) return void this.#problems.add(`the key ${row.key.toString('hex', 0, 32)} makes no sense`);
      const [listId, position] = [row.key.readUIntBE(1, 6), positionIn(row.key)];
      const list = this.#remains.lists.get(listId);
      const item = list && this.#problems.decode(row, (value) => CODECS[list.kind].read(value, position, list));
      return list && !item ? undefined : { row, listId, position, list, item };
    });
  }

  /** The copies that find a pending entry by its key or by its id. Those of lists that are lost are left out. */
  pending(space: 'k' | 'i'): AsyncIterable<Pending[]> {
    return this.#pages(space, (row) => {
      return this.#problems.decode(row, (value) => {
        const list = this.#remains.lists.get(value.varint());
        if (!list) return void value.skip(value.end - value.at);
        return CODECS[list.kind].read(value, { rank: value.varint(), seq: value.varint() }, list) as Pending;
      });
    });
  }

  memos(): AsyncIterable<StoredMemo[]> {
    return this.#pages('m', (row) => this.#problems.decode(row, readMemo));
  }

  async topology(): Promise<FoundTopology> {
    const decode = (row: FoundRow): [string, string, Definition] | undefined =>
      this.#problems.decode(row, (value) => {
        const [key, text] = readJson<[string, string]>(value);
        return [key, text, decodeDefinition(text)];
      });
    const found: [string, string, Definition][] = [];
    for await (const page of this.#pages('d', decode)) found.push(...page);
    const definitions = new Map(found.flatMap(([key, text, { kind }]) => (kind === 'binding' ? [] : [[key, text]])));
    const topology = new Topology();
    topology.apply(definitions, 1);
    for (const [key, text, definition] of found) {
      if (definition.kind !== 'binding') continue;
      const { source, destination, destinationKind } = definition;
      const { exchanges, queues } = topology.vhost(definition.vhost);
      const hasEnds = exchanges.has(source) && (destinationKind === 'queue' ? queues : exchanges).has(destination);
      if (hasEnds) definitions.set(key, text);
      else
        this.#problems.add(`the binding from "${source}" to "${destination}" in "${definition.vhost}" has lost an end`);
    }
    const queues = new Map<QueueId, { vhost: string; name: string }>();
    for (const { name: vhost, ...owners } of topology.vhosts.values()) {
      for (const { id, name } of owners.queues.values()) queues.set(id, { vhost, name });
      for (const { topic, name } of owners.exchanges.values()) if (topic) queues.set(topic.retainedIn, { vhost, name });
    }
    return { definitions, queues };
  }

  async *#pages<T>(space: Space, decode: (row: FoundRow) => T | undefined): AsyncIterable<T[]> {
    for await (const rows of this.#remains.rows(namesFrom(space, '', undefined))) {
      yield rows.map(decode).filter((decoded) => decoded !== undefined);
    }
  }
}

/** The entry, if this is where it lives and not a second copy. */
export function entryOf({ list, item }: FoundItem): Entry | undefined {
  return list && IS_HOME[list.kind] ? (item as Entry) : undefined;
}
