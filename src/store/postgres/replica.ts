/*
 * A node's copy of what is small in the store: the counters, the live nodes, the topology, and each list's count and
 * cursor. Every commit adds a row that sums up its changes to these, and each node replays the rows of the others.
 *
 * Rows that were updated in place would be read through all their dead versions while a long transaction holds back
 * vacuum. These are only appended, and now and then one is whole, so that the rows before it can go.
 */
import { randomBytes } from 'node:crypto';
import type { Clock } from '../../core/clock.ts';
import type { Log } from '../../core/log.ts';
import type { LaneId, NodeId, QueueId } from '../../core/message/entry.ts';
import type { Claim } from '../lists/claim.ts';
import type { List, ListRecord } from '../lists/list.ts';
import { Lists, newCounters } from '../lists/lists.ts';
import type { Commits, Counters } from '../lists/medium.ts';
import type { Budget, Changes, News } from '../store.ts';
import { ContentsTable } from './contents-table.ts';
import type { Link, Statement } from './link.ts';
import { RecordsTable } from './records-table.ts';

/** At least this many commits lie between two that are whole, and at least one for each list. */
const WHOLE_EVERY = 256;
/** A node that was away can settle its last commit as long as that is among these. */
export const COMMITS_KEPT = 16_384;

/** Half of what the cache is sure to keep. */
const AHEAD_BYTES_MAX = 4 << 20;

interface Head extends Counters {
  nextAddress: number;
}

export interface Summary {
  readonly head: Head;
  readonly nodes: NodeId[];
  readonly topology: [string, string | null][];
  readonly changed: ListRecord[];
  readonly dropped: number[];
  /** Only in a commit that is whole. */
  readonly unchanged?: ListRecord[] | undefined;
}

/** The token tells a commit from another that got the same number. */
export interface CommitId {
  readonly number: number;
  readonly token: string;
}

/** `pg` gives a bigint as text. `since` is the number of the last commit that was whole. */
export type CommitRow = [number: string, token: string, since: string, summary: string];

export type Gains = Pick<News, 'stocked' | 'offered'>;

export class Replica implements Commits {
  readonly link: Link;
  readonly lists: Lists;
  readonly head: Head = { ...newCounters(), nextAddress: 1 };
  readonly batch: RecordsTable;
  last: CommitId = { number: 0, token: '' };
  readonly #schema: string;
  readonly #contents: ContentsTable;
  #since = 0;
  #nodesAtLastWrite: ReadonlySet<NodeId> | undefined;

  constructor(link: Link, schema: string, node: NodeId, clock: Clock, log: Log) {
    this.link = link;
    this.#schema = schema;
    this.batch = new RecordsTable(link, schema);
    this.#contents = new ContentsTable(link, schema, this.head, log);
    this.lists = new Lists({ records: this.batch, commits: this, bodies: this.#contents }, node, clock);
    this.lists.catalog.setNodes([]);
  }

  get readable(): number {
    return this.last.number;
  }

  get next(): number {
    return this.last.number + 1;
  }

  /** A step begins only when the one before is durable, so there is nothing to wait for. */
  async reach(): Promise<void> {}

  async flushed(): Promise<void> {}

  /** The lock must be held. All that there is counts as gained. */
  async load(): Promise<Gains> {
    const commits = `"${this.#schema}".commits`;
    const rows = await this.link.writer.query<CommitRow>(
      `select number, token, since, summary from ${commits}
        where number >= (select since from ${commits} order by number desc limit 1) order by number`,
    );
    const whole: Summary | undefined = rows[0] && JSON.parse(rows[0][3]);
    for (const record of whole?.unchanged ?? []) this.lists.catalog.adopt(record);
    this.replay(rows);
    this.lists.definitions.clear();
    await this.lists.loadDefinitions();
    const { queues, lanes } = this.lists.catalog.counts();
    return { stocked: [...queues.keys()], offered: [...lanes.keys()] };
  }

  replay(rows: readonly CommitRow[]): Gains {
    const { catalog } = this.lists;
    const stocked = new Set<QueueId>();
    const offered = new Set<LaneId>();
    for (const [number, token, since, text] of rows) {
      const { head, nodes, topology, changed, dropped }: Summary = JSON.parse(text);
      Object.assign(this.head, head);
      this.lists.define(topology);
      for (const id of dropped) catalog.forget(id);
      for (const record of changed) {
        catalog.adopt(record);
        if (record.kind === 'ready' && record.count > 0) stocked.add(record.owner);
        else if (record.kind === 'offered' && record.count > 0) offered.add(record.owner);
      }
      catalog.setNodes(nodes);
      this.last = { number: Number(number), token };
      this.#since = Number(since);
    }
    return { stocked: [...stocked], offered: [...offered] };
  }

  /** In a backlog, reads the contents that the next step will release while this one is being written. */
  readAhead({ served, now }: Claim, { count }: Budget): void {
    const lanes = served.filter(
      (list): list is List<'scheduled'> => list.kind === 'scheduled' && list.firstRank <= now,
    );
    if (lanes.length === 0) return;
    this.#contents.readAhead(async () => {
      const share = Math.ceil(count / lanes.length);
      const items = await Promise.all(lanes.map((lane) => lane.from({ rank: 0, seq: 0 }, share)));
      let bytes = 0;
      return items.flat().flatMap(({ ref, dueAt }) => {
        if (dueAt > now) return [];
        bytes += ref.bytes;
        return bytes <= AHEAD_BYTES_MAX ? ref : [];
      });
    });
  }

  /** The statements that write what has gathered. */
  take(topology: Changes['topology'] | undefined): { id: CommitId; statements: Statement[] } {
    const { catalog } = this.lists;
    const id = { number: this.next, token: randomBytes(9).toString('base64url') };
    const before = this.#since;
    const isWhole = before === 0 || id.number - before >= Math.max(WHOLE_EVERY, catalog.size);
    const dropped = isWhole ? catalog.sweep().dropped : [];
    const changed = catalog.takeUnsaved();
    const ids = new Set(changed.map((record) => record.id));
    const summary: Summary = {
      head: this.head,
      nodes: [...catalog.nodes],
      topology: Array.from(topology ?? [], ([key, text]) => [key, text ?? null]),
      changed,
      dropped,
      unchanged: isWhole ? catalog.records().filter((record) => !ids.has(record.id)) : undefined,
    };
    if (isWhole) this.#since = id.number;
    // A node that is alone would only wake itself. One that has been given up must hear of it.
    const announce = catalog.nodes.size > 1 || catalog.nodes !== this.#nodesAtLastWrite;
    this.#nodesAtLastWrite = catalog.nodes;
    const commit = [id.number, id.token, this.#since, asciiJson(summary), announce];
    const values = [...this.batch.take(), ...this.#contents.take(), ...commit];
    const statements: Statement[] = [
      [`select "${this.#schema}".write_step(${values.map((_, index) => `$${index + 1}`).join()})`, values],
    ];
    if (isWhole && id.number > COMMITS_KEPT) {
      const range = [before - COMMITS_KEPT, id.number - COMMITS_KEPT];
      statements.push([`delete from "${this.#schema}".commits where number >= $1 and number < $2`, range]);
    }
    return { id, statements };
  }

  committed(id: CommitId): void {
    this.last = id;
    this.lists.committed();
  }
}

/** Whatever the database's encoding, it can hold this. */
function asciiJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\u007f-\uffff]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
