/* The query that RabbitMQ takes on every list: columns, order, and pages with a filter by name. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { isPlainObject } from '../../api/fields.ts';
import { problem } from '../../api/problem.ts';
import { compilePattern } from '../../core/access/patterns.ts';
import { Body } from './body.ts';
import type { Query } from './call.ts';

const PAGE_SIZE = { usual: 100, max: 500 };
/** How long a filter may keep other work waiting. */
const SLICE_MS = 5;

/** Those wanted within a value. An empty one stands for all of it. */
type Columns = Map<string, Columns>;

export async function shape(result: unknown, query: Query, signal: AbortSignal): Promise<unknown> {
  const columns = columnsOf(query.columns);
  if (!Array.isArray(result)) return pick(result, columns);
  const all = sorted(result, query);
  if (query.page === undefined) return pick(all, columns);

  const fields = new Body(query);
  const page = fields.whole('page', 1);
  const size = fields.has('page_size') ? fields.whole('page_size', 1, PAGE_SIZE.max) : PAGE_SIZE.usual;
  const matching = await filtered(all, query, signal);
  const pages = Math.ceil(matching.length / size);
  if (page > Math.max(pages, 1)) throw problem('bad-request', `page ${page} is out of range: there are ${pages}`);
  const items = matching.slice((page - 1) * size, page * size);
  return {
    filtered_count: matching.length,
    item_count: items.length,
    items: pick(items, columns),
    page,
    page_count: pages,
    page_size: size,
    total_count: all.length,
  };
}

function columnsOf(list: string | undefined): Columns {
  const columns: Columns = new Map();
  for (const column of list ? list.split(',') : []) {
    let level = columns;
    for (const name of column.split('.')) {
      const inner = level.get(name) ?? new Map();
      level.set(name, inner);
      level = inner;
    }
  }
  return columns;
}

function pick(value: unknown, columns: Columns): unknown {
  if (columns.size === 0) return value;
  if (Array.isArray(value)) return value.map((item) => pick(item, columns));
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, inner]) => {
      const wanted = columns.get(name);
      return wanted ? [[name, pick(inner, wanted)]] : [];
    }),
  );
}

function sorted(items: readonly unknown[], { sort, sort_reverse: reverse }: Query): unknown[] {
  const path = sort?.split('.');
  const keyed = items.map((item) => ({ item, key: path ? scalarAt(item, path) : '' }));
  keyed.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key));
  return (reverse === 'true' ? keyed.reverse() : keyed).map(({ item }) => item);
}

function scalarAt(item: unknown, path: readonly string[]): string | number {
  let value = item;
  for (const name of path) {
    if (!isPlainObject(value)) return '';
    value = value[name];
  }
  if (typeof value === 'boolean') return Number(value);
  return typeof value === 'string' || typeof value === 'number' ? value : '';
}

async function filtered(items: unknown[], { name, use_regex }: Query, signal: AbortSignal): Promise<unknown[]> {
  if (!name) return items;
  const part = name.toLowerCase();
  const pattern =
    use_regex === 'true'
      ? compilePattern(name.replace(/^(?:\(\?i\))?/, '(?i)'))
      : { test: (text: string) => text.toLowerCase().includes(part) };
  const matching = [];
  let since = performance.now();
  for (const item of items) {
    if (pattern.test(String(scalarAt(item, ['name'])))) matching.push(item);
    if (performance.now() - since < SLICE_MS) continue;
    await nextTurn();
    signal.throwIfAborted();
    since = performance.now();
  }
  return matching;
}
