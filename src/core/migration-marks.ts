import type { Store } from '../store/store.ts';
import { SetupError } from './errors.ts';

/** The memos that `tarry migrate` keeps in its target: one until the counts have been compared, the other after. */
export const MIGRATION_MARKS = { unfinished: 'migration:unfinished', finished: 'migration:finished' } as const;

/** Closes the store if it throws. A broker would take the part that has arrived for the whole. */
export async function refuseHalfMigrated(store: Store): Promise<void> {
  try {
    const [mark] = await store.pageMemos({ prefix: MIGRATION_MARKS.unfinished, after: undefined, limit: 1 });
    if (!mark) return;
    const { from, to } = JSON.parse(mark.value);
    throw new SetupError(`${to} holds an unfinished migration from ${from}: run the same "tarry migrate" to finish it`);
  } catch (error) {
    await store.close();
    throw error;
  }
}
