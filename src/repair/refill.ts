/* Writes a new store through its ordinary steps, which make every count and index afresh from the entries. */
import { lockOf } from '../core/engine/groups.ts';
import { type ContentRef, LOST_ADDRESS } from '../core/message/content.ts';
import { type Entry, NEVER, type Pending } from '../core/message/entry.ts';
import { NO_GROUP } from '../core/message/labels.ts';
import { holdsRetained } from '../core/topology/topic-rules.ts';
import type { Side } from '../maintenance/side.ts';
import type { Memo } from '../store/store.ts';
import type { Remains, StoredContent } from './remains.ts';

const STEP_ENTRIES = 2048;
const STEP_BYTES = 8 << 20;

export class Refill {
  /** The entries that the new store holds. */
  saved = 0;
  lastSeq = 0;
  readonly #side: Side;
  readonly #remains: Remains;
  #entries: Entry[] = [];
  #contents = new Map<number, StoredContent>();
  #bytes = 0;

  constructor(side: Side, remains: Remains) {
    this.#side = side;
    this.#remains = remains;
  }

  /** With no content, it will be parked as corrupt when its turn comes. */
  async add(entry: Entry, content: StoredContent | undefined): Promise<void> {
    const ref = content ? entry.ref : { ...entry.ref, address: LOST_ADDRESS };
    // What it waited behind may be lost. If not, it is set aside again when it reaches the head.
    const isFreed = entry.state === 'ready' && !holdsRetained(entry.queue);
    this.#entries.push({ ...entry, ref, ...(isFreed && { blocked: false }) });
    if (content) this.#contents.set(content.address, content);
    this.#bytes += content?.bytes ?? 0;
    this.lastSeq = Math.max(this.lastSeq, entry.seq);
    if (this.#entries.length >= STEP_ENTRIES || this.#bytes >= STEP_BYTES) await this.flush();
  }

  async addMemos(memos: readonly Memo[]): Promise<void> {
    const byName = new Map(memos.map((memo) => [memo.name, memo]));
    await this.#side.write({ memos: new Set(byName.keys()) }, () => ({ memos: byName }));
  }

  async flush(): Promise<void> {
    this.#side.refuseIfFull();
    const contents = await this.#remains.read([...this.#contents.values()]);
    // The new store gives each content its address through the ref, which the copies must therefore share.
    const refs = new Map<number, ContentRef>(contents.map(({ ref }) => [ref.address, ref]));
    const entries = this.#entries.map((entry) => ({ ...entry, ref: refs.get(entry.ref.address) ?? entry.ref }));
    [this.#entries, this.#contents, this.#bytes] = [[], new Map(), 0];
    const keyed = entries.filter(
      (entry): entry is Pending & { key: string } => 'lane' in entry && entry.key !== undefined,
    );
    const locks = new Map(entries.flatMap(locksOf).map((name) => [name, { name, value: '', dueAt: NEVER }]));
    // Where a replacement was lost in part, a key has two messages. The later one counts.
    const losers = new Set<Entry>();
    await this.#side.write({ keys: new Set(keyed.map(({ key }) => key)), memos: new Set(locks.keys()) }, (view) => {
      const holders = new Map(view.keys);
      for (const entry of keyed) {
        const other = holders.get(entry.key);
        if (other) losers.add(other.seq < entry.seq ? other : entry);
        if (!losers.has(entry)) holders.set(entry.key, entry);
      }
      const removed = [...view.keys.values()].filter((entry): entry is Pending => losers.has(entry as Entry));
      return { contents, removed, added: entries.filter((entry) => !losers.has(entry)), memos: locks };
    });
    this.saved += entries.length - losers.size;
  }
}

/** A group is locked while one of its messages is out. A lock that was copied could have lost that message. */
function locksOf(entry: Entry): string[] {
  const member = entry.state === 'leased' ? entry : entry.state === 'scheduled' ? entry.seat : undefined;
  return member && member.group !== NO_GROUP ? [lockOf(member)] : [];
}
