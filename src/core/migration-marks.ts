import type { Store } from '../store/store.ts';
import { SetupError } from './errors.ts';

/** The memos of `tarry migrate`. Its target has one until the counts have been compared, and another after. Its source gets the third. */
export const MIGRATION_MARKS = {
  unfinished: 'migration:unfinished',
  finished: 'migration:finished',
  left: 'migration:left',
} as const;

/** Closes the store if it throws. A broker would take a part for the whole, or deliver what has moved, or been cancelled since. */
export async function refuseIfMarked(store: Store): Promise<void> {
  const markOf = async (prefix: string): Promise<{ from?: string; to: string } | undefined> => {
    const [memo] = await store.pageMemos({ prefix, after: undefined, limit: 1 });
    return memo && JSON.parse(memo.value);
  };
  try {
    const coming = await markOf(MIGRATION_MARKS.unfinished);
    if (coming) {
      throw new SetupError(
        `${coming.to} holds an unfinished migration from ${coming.from}: run the same "tarry migrate" to finish it`,
      );
    }
    const left = await markOf(MIGRATION_MARKS.left);
    if (left) {
      throw new SetupError(
        `this store has been migrated to ${left.to}, and would deliver its messages a second time: ` +
          'start on the new store, or to give that up, run "tarry migrate --reopen" on this one',
      );
    }
  } catch (error) {
    await store.close();
    throw error;
  }
}
