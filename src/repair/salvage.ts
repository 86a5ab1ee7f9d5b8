/*
 * Decides what becomes of each record that is left.
 *
 * Where a change is lost, the versions that it replaced show through: a message may appear in two states, or although
 * it was cancelled. A content's count of references says how many entries it should have. So the entries that no loss
 * can have touched claim theirs first, then the doubtful ones, then the copies in the indexes of keys and ids. An entry
 * that finds none left is out of date. A reference that nobody claims belongs to a message whose place is lost.
 */
import { LOCK_PREFIX } from '../core/engine/groups.ts';
import { LOST_ADDRESS } from '../core/message/content.ts';
import type { Entry, Pending } from '../core/message/entry.ts';
import { formatId, idOf } from '../core/message/id.ts';
import type { Side } from '../maintenance/side.ts';
import { seqsToSkip } from '../store/level/rebuild.ts';
import { CODECS } from '../store/lists/items.ts';
import { type LinesFile, unplacedLine, withoutBodyLine } from './loss-files.ts';
import { entryOf, type FoundItem, type FoundTopology, type Records } from './records.ts';
import { Refill } from './refill.ts';
import type { Remains, StoredContent } from './remains.ts';
import type { Tally } from './tally.ts';

/** Queues are named by the topology's version, and lost changes have used some. */
const SKIPPED_VERSIONS = 2 ** 20;
const DEFINITIONS_PER_STEP = 2048;
/** Below this a rank is a priority, and no time. */
const TIME_MIN = 2 ** 36;

export interface SalvageParts {
  readonly remains: Remains;
  readonly records: Records;
  readonly topology: FoundTopology;
  readonly tally: Tally;
  readonly side: Side;
  readonly withoutBody: LinesFile;
  readonly unplaced: LinesFile;
  onProgress(saved: number): void;
}

export interface Salvaged {
  /** Each copy of a message counts. */
  readonly saved: number;
  /** Of those, the ones that a lost change may have cancelled, moved or acked. */
  readonly doubtful: number;
  readonly definitions: number;
}

export class Salvage {
  readonly #parts: SalvageParts;
  readonly #refill: Refill;
  /** Of copies that share a content, where the count alone would let one in twice. */
  readonly #taken = new Set<string>();
  #doubtful = 0;

  constructor(parts: SalvageParts) {
    this.#parts = parts;
    this.#refill = new Refill(parts.side, parts.remains);
  }

  async run(): Promise<Salvaged> {
    const { remains, records, topology, tally, side } = this.#parts;
    const definitions = [...topology.definitions];
    for (let at = 0; at < definitions.length; at += DEFINITIONS_PER_STEP) {
      await side.write({}, () => ({ topology: new Map(definitions.slice(at, at + DEFINITIONS_PER_STEP)) }));
    }
    await this.#eachItem((found) => (found.row.isDoubtful ? undefined : this.#takeItem(found)));
    if (remains.hasLostChanges)
      await this.#eachItem((found) => (found.row.isDoubtful ? this.#takeItem(found) : undefined));
    for (const space of ['k', 'i'] as const) {
      for await (const page of records.pending(space)) {
        for (const entry of page) if (tally.find(entry.ref)) await this.#take(entry, { isDoubtful: true });
      }
    }
    await this.#refill.flush();
    for await (const memos of records.memos()) {
      await this.#refill.addMemos(memos.filter(({ name }) => !name.startsWith(LOCK_PREFIX)));
    }
    await this.#saveUnplaced();
    await side.write({}, () => ({ floor: this.#floor() }));
    const { saved } = this.#refill;
    return { saved, doubtful: Math.min(this.#doubtful, saved), definitions: definitions.length };
  }

  async #eachItem(take: (found: FoundItem) => Promise<void> | undefined): Promise<void> {
    for await (const page of this.#parts.records.items()) {
      for (const found of page) await take(found);
      this.#parts.onProgress(this.#refill.saved);
    }
  }

  async #takeItem(found: FoundItem): Promise<void> {
    const entry = entryOf(found);
    if (entry && found.list?.discarded) this.#parts.tally.claim(entry.ref);
    else if (entry) await this.#take(entry, found.row);
  }

  async #take(entry: Entry, { isDoubtful }: { isDoubtful: boolean }): Promise<void> {
    const { remains, topology, tally, withoutBody } = this.#parts;
    const content = tally.find(entry.ref);
    if (isDoubtful && content && content.claims >= content.references) return;
    // A lease may outlive its queue. If it is the queue that is lost, the message would go with the lease.
    const isStranded = 'queue' in entry && !topology.queues.has(entry.queue);
    const hasPlace = !isStranded || (entry.state === 'leased' && !remains.hasLostChanges);
    if (!content && entry.ref.address !== LOST_ADDRESS) await withoutBody.add([withoutBodyLine(entry, topology)]);
    if (!hasPlace) return;
    if (content && content.references > 1 && (remains.hasLostChanges || 'lane' in entry)) {
      const name = 'queue' in entry ? `${entry.queue} ${entry.seq}` : formatId(idOf(entry));
      if (isDoubtful && this.#taken.has(name)) return;
      this.#taken.add(name);
    }
    tally.claim(entry.ref);
    if (isDoubtful) this.#doubtful++;
    await this.#refill.add(entry, content);
  }

  async #saveUnplaced(): Promise<void> {
    const { remains, tally, unplaced } = this.#parts;
    const save = async (content: StoredContent, entry?: Pending): Promise<void> =>
      unplaced.add((await remains.read([content])).map((read) => unplacedLine(read, entry)));
    await this.#eachItem(async (found) => {
      const entry = found.list ? undefined : asScheduled(found);
      const content = entry && tally.find(entry.ref);
      if (!entry || !content || content.claims >= content.references) return;
      tally.claim(entry.ref);
      await save(content, entry);
    });
    for (const content of tally.uneven()) if (content.claims < content.references) await save(content);
  }

  #floor(): { topologyVersion: number; nextSeq: number } {
    const { remains, topology } = this.#parts;
    let topologyVersion = remains.head?.topologyVersion ?? 0;
    for (const id of topology.queues.keys()) topologyVersion = Math.max(topologyVersion, Number(id.slice(1)));
    // Clients still hold the ids of lost messages, which must not come to name others.
    const nextSeq = Math.max(remains.head?.nextSeq ?? 0, this.#refill.lastSeq) + seqsToSkip();
    return { topologyVersion: topologyVersion + SKIPPED_VERSIONS, nextSeq };
  }
}

/** An item of a list whose name is lost still tells its due time, if it reads as a lane's does. */
function asScheduled({ row: { value }, position }: FoundItem): Pending | undefined {
  try {
    const entry = CODECS.scheduled.read(value, position, { kind: 'scheduled', owner: '' });
    return value.done && position.rank > TIME_MIN ? entry : undefined;
  } catch {
    return undefined;
  }
}
