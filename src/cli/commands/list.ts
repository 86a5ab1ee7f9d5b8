import type { Filter, PendingMessage } from '../../api/types.ts';
import type { Tarry } from '../../client/index.ts';
import type { Context } from '../command.ts';
import { ignoring } from '../failure.ts';
import { atMostOne, type FilterFlags, filterOf, wholeNumber } from '../flags.ts';
import { table } from '../table.ts';
import { count } from '../words.ts';
import { pendingColumns, pendingLines, viewpoint } from './present.ts';
import { find, type SelectionFlags, selectionOf } from './selection.ts';

const PAGE_MESSAGES = 1000;
const SCREEN_MESSAGES = 100;

interface LimitFlags {
  limit?: string;
  all?: boolean;
}

export async function list(context: Context, flags: FilterFlags & LimitFlags & { count?: boolean }): Promise<void> {
  const { out, signal } = context;
  atMostOne(flags, 'limit', 'all');
  atMostOne(flags, 'limit', 'count');
  const filter = filterOf(flags, context.timezone);
  const limit = limitOf(context, flags);
  const tarry = await context.connect();
  if (flags.count) {
    const total = await tarry.count(filter, { signal });
    return out.result({ count: total }, [String(total)]);
  }
  const layout = table(pendingColumns(await viewpoint(context, tarry)), context.stdout.columns);
  await printMatches(context, tarry, { filter, limit, layout }).catch(ignoring('closed-pipe'));
}

export async function show(context: Context, flags: SelectionFlags & LimitFlags, name?: string): Promise<void> {
  const selection = selectionOf(context, flags, name);
  const limit = limitOf(context, flags);
  const tarry = await context.connect();
  const view = await viewpoint(context, tarry);
  if ('filter' in selection) {
    const layout: Listing['layout'] = (messages) => messages.flatMap((each) => [...pendingLines(each, view), '']);
    return printMatches(context, tarry, { ...selection, limit, layout }).catch(ignoring('closed-pipe'));
  }
  const message = await find(context, tarry, selection);
  await context.out.result(message, pendingLines(message, view));
}

/** A script gets everything unless it asks for less. */
function limitOf({ out, stdout }: Context, flags: LimitFlags): number {
  const forScreen = stdout.isTTY && !out.json && !flags.all;
  return wholeNumber('--limit', flags.limit) ?? (forScreen ? SCREEN_MESSAGES : Number.POSITIVE_INFINITY);
}

interface Listing {
  filter: Filter;
  limit: number;
  layout(messages: readonly PendingMessage[]): string[];
}

/** Holds one page at a time, and asks for one message past the limit to learn whether there are more. */
async function printMatches({ out, signal }: Context, tarry: Tarry, { filter, limit, layout }: Listing): Promise<void> {
  let seen = 0;
  let cursor: string | undefined;
  do {
    const page = await tarry.page({ ...filter, cursor, limit: Math.min(PAGE_MESSAGES, limit + 1 - seen) }, { signal });
    const messages = page.messages.slice(0, limit - seen);
    await (out.json ? out.jsonItems('messages', messages) : out.lines(layout(messages)));
    seen += page.messages.length;
    cursor = page.next;
  } while (cursor !== undefined && seen <= limit);
  await out.endList('messages', { more: seen > limit });
  if (seen > limit) out.note(`There are more than these ${count(limit)}. Raise --limit to see them.`);
  if (seen === 0) out.note(Object.keys(filter).length > 0 ? 'No pending message matches.' : 'Nothing is pending.');
}
