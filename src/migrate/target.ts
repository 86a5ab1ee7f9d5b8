import { NEVER } from '../core/message/entry.ts';
import { MIGRATION_MARKS } from '../core/migration-marks.ts';
import { inUse, MaintenanceError } from '../maintenance/errors.ts';
import type { Side } from '../maintenance/side.ts';
import type { Memo } from '../store/store.ts';
import type { Totals } from './census.ts';
import type { Page, Position, Source, Stamp } from './source.ts';

const { unfinished: UNFINISHED, finished: FINISHED } = MIGRATION_MARKS;
const MARKS = new Set([UNFINISHED, FINISHED]);
const START_AFRESH = 'name a new directory or ?schema=, or remove this one if you are sure that it is not needed';

/** How far the migration has come. It is committed with each page, so the two cannot disagree. */
export interface Mark {
  readonly from: string;
  readonly to: string;
  readonly source: Stamp;
  readonly position: Position;
  readonly messages: number;
  readonly damaged: number;
  /** Set once the counts have been found equal. */
  readonly finished?: { readonly at: string; readonly totals: Totals };
}

const memoOf = (name: string, mark: Mark): Memo => ({ name, value: JSON.stringify(mark), dueAt: NEVER });

/** Writes the new store, a page to a step. */
export class Target {
  readonly resumed: boolean;
  mark: Mark;
  readonly #side: Side;

  private constructor(side: Side, mark: Mark, resumed: boolean) {
    this.#side = side;
    this.mark = mark;
    this.resumed = resumed;
  }

  /** Marks an empty store, from when on no broker will start on it, or takes up the mark that it has. */
  static async claim(side: Side, source: Source): Promise<Target> {
    const { shown, store } = side;
    const { stored, revision, definitions } = await side.look({ memos: MARKS }, (view) => ({
      stored: view.memos.get(UNFINISHED) ?? view.memos.get(FINISHED),
      revision: view.revision,
      definitions: view.topology.definitions.size,
    }));
    if (stored) {
      const mark: Mark = JSON.parse(stored.value);
      if (!source.has(mark.source)) throw mismatch(mark, source.side.shown, shown);
      return new Target(side, mark, true);
    }
    if (source.leftFor !== undefined) {
      const why = `${source.side.shown} has been migrated to ${source.leftFor}, and knows nothing of what happened there`;
      throw new MaintenanceError('source-migrated', `${why}: migrate from that, or run "tarry migrate --reopen" first`);
    }
    const { lanes, queues } = await store.counts();
    const memos = await store.pageMemos({ prefix: '', after: undefined, limit: 1 });
    if (definitions + lanes.size + queues.size + memos.length > 0) throw notEmpty(shown);
    const position = { part: 'topology', index: 0 } as const;
    const mark = { from: source.side.shown, to: shown, source: source.stamp, position, messages: 0, damaged: 0 };
    await side.write({ memos: MARKS }, (view) => {
      if (view.nodes.size > 1 || view.revision !== revision) throw inUse(shown);
      return { floor: source.stamp, memos: new Map([[UNFINISHED, memoOf(UNFINISHED, mark)]]) };
    });
    return new Target(side, mark, false);
  }

  async add({ next, memos = [], ...changes }: Page, damaged: number): Promise<void> {
    this.#side.refuseIfFull();
    const messages = this.mark.messages + (changes.added?.length ?? 0);
    const mark = { ...this.mark, position: next, messages, damaged: this.mark.damaged + damaged };
    const written = [...memos, memoOf(UNFINISHED, mark)];
    await this.#commit(mark, new Map(written.map((memo) => [memo.name, memo])), changes);
  }

  async finish(totals: Totals): Promise<void> {
    const mark = { ...this.mark, finished: { at: new Date().toISOString(), totals } };
    const memos = new Map<string, Memo | undefined>([[UNFINISHED, undefined]]);
    await this.#commit(mark, memos.set(FINISHED, memoOf(FINISHED, mark)));
  }

  async #commit(mark: Mark, memos: Map<string, Memo | undefined>, changes: Omit<Page, 'next' | 'memos'> = {}) {
    await this.#side.write({ memos: new Set(memos.keys()) }, (view) => {
      // A second migration has got in, from a copy of the source.
      if (view.memos.get(UNFINISHED)?.value !== JSON.stringify(this.mark)) throw inUse(this.#side.shown);
      return { ...changes, memos };
    });
    this.mark = mark;
  }
}

export const notEmpty = (shown: string): MaintenanceError =>
  new MaintenanceError('target-not-empty', `${shown} is not empty, and stores are never merged: ${START_AFRESH}`);

function mismatch(mark: Mark, from: string, to: string): MaintenanceError {
  if (mark.from !== from) {
    return new MaintenanceError('target-not-empty', `${to} holds a migration from ${mark.from}: ${START_AFRESH}`);
  }
  return new MaintenanceError(
    'source-changed',
    mark.finished
      ? `${from} has changed since it was migrated to ${to} at ${mark.finished.at}, and stores are never merged: keep one of the two`
      : `${from} has changed since the migration to ${to} began, so that cannot be resumed: remove the target, and run this again`,
  );
}
