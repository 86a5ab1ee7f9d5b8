/* The calls that the console makes for a view. As a browser does, it makes them all at once. */
import type { Http } from '../client/http.ts';
import { requireEqual } from '../control/subject.ts';
import { DAY_MS } from '../scale/load.ts';

export const PAGE = 50;

export interface Backlog {
  readonly http: Http;
  readonly pending: number;
}

export const VIEWS = {
  overviewHour: overview('bucket=1m&buckets=60'),
  overviewDay: overview('bucket=15m&buckets=96'),
  overviewDays: overview('bucket=12h&buckets=80'),
  list: list(() => ''),
  /** Half of the backlog is due before it. */
  listRange: list(() => `&dueFrom=${Date.now() + 20 * DAY_MS}`),
};

function overview(range: string): (backlog: Backlog) => Promise<number> {
  return async ({ http, pending }) => {
    const paths = ['stats', `timeline?${range}`, 'lanes', 'activity', 'advisories', 'nodes'];
    const { first, elapsedMs } = await load<{ scheduled: number; ready: number }>(http, paths);
    // A long run outlasts the shortest delays.
    requireEqual('the count', first.scheduled + first.ready, pending);
    return elapsedMs;
  };
}

function list(filter: () => string): (backlog: Backlog) => Promise<number> {
  return async ({ http }) => {
    const paths = [`messages?state=scheduled&limit=${PAGE}&bodyBytesMax=256${filter()}`, 'lanes'];
    const { first, elapsedMs } = await load<{ messages: unknown[] }>(http, paths);
    requireEqual('the length of the page', first.messages.length, PAGE);
    return elapsedMs;
  };
}

async function load<First>(http: Http, paths: readonly string[]): Promise<{ first: First; elapsedMs: number }> {
  const startMs = performance.now();
  const [first] = await Promise.all(paths.map((path) => http.call('GET', `/v1/${path}`)));
  return { first: first?.result as First, elapsedMs: performance.now() - startMs };
}
