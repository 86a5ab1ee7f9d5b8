import { isDeepStrictEqual } from 'node:util';
import { type Content, type ContentRef, LOST_ADDRESS } from '../core/message/content.ts';
import { type Entry, NEVER } from '../core/message/entry.ts';
import { MIGRATION_MARKS } from '../core/migration-marks.ts';
import { inUse, MaintenanceError } from '../maintenance/errors.ts';
import type { Side } from '../maintenance/side.ts';
import type { Budget, Changes, EntryCursor, Memo, Needs, Store, View } from '../store/store.ts';

const PAGE: Budget = { count: 2048, bytes: 8 << 20 };
/** Memos can be large. */
const MEMOS_PER_PAGE = 64;
const MARKS: readonly string[] = Object.values(MIGRATION_MARKS);

/** What is to be read next. */
export type Position =
  | { readonly part: 'topology'; readonly index: number }
  | { readonly part: 'entries'; readonly from?: EntryCursor | undefined }
  | { readonly part: 'memos'; readonly after?: string | undefined }
  | { readonly part: 'end' };

/** Each store numbers from a random start, so this tells both which store it is and whether it has changed. */
export interface Stamp {
  readonly topologyVersion: number;
  readonly nextSeq: number;
  readonly revision: number;
}

export interface Page extends Partial<Pick<Changes, 'topology' | 'contents' | 'added'>> {
  readonly memos?: readonly Memo[];
  readonly next: Position;
}

const stampOf = ({ topology, nextSeq, revision }: View): Stamp => ({
  topologyVersion: topology.version,
  nextSeq,
  revision,
});

/** Without the marks of migrations, which are about one store and stay in it. */
export async function pageOfMemos(store: Store, after?: string): Promise<{ memos: Memo[]; last: string | undefined }> {
  const page = await store.pageMemos({ prefix: '', after, limit: MEMOS_PER_PAGE });
  return { memos: page.filter(({ name }) => !MARKS.includes(name)), last: page[MEMOS_PER_PAGE - 1]?.name };
}

/** Reads the old store in pages, each of which is known to come from the same state of it. */
export class Source {
  readonly side: Side;
  /** From before any mark of its own, so that a migration still knows it afterwards. */
  readonly stamp: Stamp;
  /** Where it has been migrated to, if it has. */
  readonly leftFor: string | undefined;
  readonly #opened: Stamp;
  readonly #definitions: readonly [string, string][];

  private constructor(side: Side, view: View) {
    this.side = side;
    this.#opened = stampOf(view);
    const left = view.memos.get(MIGRATION_MARKS.left);
    const mark: { to: string; stamp: Stamp } | undefined = left && JSON.parse(left.value);
    this.stamp = mark?.stamp ?? this.#opened;
    this.leftFor = mark?.to;
    this.#definitions = [...view.topology.definitions].sort(([a], [b]) => (a < b ? -1 : 1));
  }

  static of(side: Side): Promise<Source> {
    return side.look({ memos: new Set(MARKS) }, (view) => {
      if (!view.memos.get(MIGRATION_MARKS.unfinished)) return new Source(side, view);
      throw new MaintenanceError(
        'source-unfinished',
        `${side.shown} is the target of an unfinished migration: finish that one first, or migrate from its source`,
      );
    });
  }

  has(stamp: Stamp): boolean {
    return isDeepStrictEqual(stamp, this.stamp);
  }

  /** From now on no broker starts on it. */
  leaveFor(to: string): Promise<void> {
    const name = MIGRATION_MARKS.left;
    const value = JSON.stringify({ to, stamp: this.stamp });
    return this.side.write({ memos: new Set([name]) }, (view) => {
      if (view.nodes.size > 1) throw inUse(this.side.shown);
      this.#requireUnchanged(view);
      return { memos: new Map([[name, { name, value, dueAt: NEVER }]]) };
    });
  }

  async read(position: Exclude<Position, { part: 'end' }>): Promise<Page> {
    switch (position.part) {
      case 'topology': {
        const index = position.index + PAGE.count;
        const topology = new Map(this.#definitions.slice(position.index, index));
        return { topology, next: index < this.#definitions.length ? { part: 'topology', index } : { part: 'entries' } };
      }
      case 'entries': {
        const { entries, next } = await this.side.store.pageEntries(position.from, PAGE);
        return { ...(await this.#load(entries)), next: next ? { part: 'entries', from: next } : { part: 'memos' } };
      }
      case 'memos': {
        const { memos, last } = await pageOfMemos(this.side.store, position.after);
        await this.check();
        return { memos, next: last === undefined ? { part: 'end' } : { part: 'memos', after: last } };
      }
    }
  }

  /** Throws if a node has joined, or has been and changed something. */
  check(needs: Partial<Needs> = {}): Promise<View> {
    return this.side.look(needs, (view) => this.#requireUnchanged(view));
  }

  #requireUnchanged(view: View): View {
    if (isDeepStrictEqual(stampOf(view), this.#opened)) return view;
    throw new MaintenanceError(
      'source-changed',
      `${this.side.shown} changed during the migration: stop every broker on it, and migrate to an empty target`,
    );
  }

  /** The target gives each content a new address, through a ref that the page's copies share. */
  async #load(entries: readonly Entry[]): Promise<{ contents: Content[]; added: Entry[] }> {
    const refs = new Map<number, ContentRef>(entries.map(({ ref }) => [ref.address, ref]));
    const view = await this.check({ contents: new Map(refs) });
    const contents: Content[] = [];
    for (const [address, old] of refs) {
      const content = view.contents.get(address);
      const ref = { ...old, address: LOST_ADDRESS };
      refs.set(address, ref);
      if (content) contents.push({ ...content, ref });
    }
    return { contents, added: entries.map((entry) => ({ ...entry, ref: refs.get(entry.ref.address) as ContentRef })) };
  }
}
