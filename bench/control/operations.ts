import { randomBytes, randomInt } from 'node:crypto';
import type { Http } from '../client/http.ts';
import { BACKLOG_DELAYS } from '../workloads.ts';
import { medians } from './medians.ts';
import { type ControlContext, QUEUE, requireEqual, withTarry } from './subject.ts';

const PAGE = 100;
const FILL_BATCH_BYTES = 512 * 1024;
const FILL_BATCH_MESSAGES_MAX = 1000;

/** A broker that holds the keys of 0 to `size - 1`, before and after each operation. */
interface Backlog {
  readonly http: Http;
  readonly size: number;
  readonly body: string;
}

const OPERATIONS = {
  async cancel(backlog: Backlog): Promise<number> {
    const number = randomInt(backlog.size);
    const { elapsedMs } = await backlog.http.call('DELETE', `/v1/keys/${keyOf(number)}`);
    await backlog.http.call('POST', '/v1/messages', messageOf(backlog, number));
    return elapsedMs;
  },
  async count({ http, size }: Backlog): Promise<number> {
    const { result, elapsedMs } = await http.call<{ count: number }>('GET', `/v1/messages/count?queue=${QUEUE}`);
    requireEqual('the count', result.count, size);
    return elapsedMs;
  },
  listByDue: ({ http }: Backlog): Promise<number> => firstPage(http, `queue=${QUEUE}`),
  /** A key without its last two digits is the prefix of exactly one page. */
  listByKey: ({ http, size }: Backlog): Promise<number> =>
    firstPage(http, `keyPrefix=${keyOf(randomInt(Math.floor(size / PAGE)) * PAGE).slice(0, -2)}`),
};

export type Costs = { readonly pending: number } & Readonly<Record<`${keyof typeof OPERATIONS}Ms`, number>>;

export function measureOperations(context: ControlContext): Promise<Costs[]> {
  const { pendingSmall, pendingLarge, calls, bodyBytes } = context.settings;
  const body = randomBytes(bodyBytes).toString('base64').slice(0, bodyBytes);
  return withTarry(context, (small) =>
    withTarry(context, async (large) => {
      const backlogs = [
        { http: small.http, size: pendingSmall, body },
        { http: large.http, size: pendingLarge, body },
      ];
      for (const backlog of backlogs) {
        context.note(`scheduling ${backlog.size}`);
        await fill(backlog);
      }
      context.note('warm-up');
      await medians(OPERATIONS, backlogs, calls);
      context.note('operations');
      const costs = await medians(OPERATIONS, backlogs, calls);
      return backlogs.map(({ size }, index) => ({ pending: size, ...costs[index] }) as Costs);
    }),
  );
}

async function fill(backlog: Backlog): Promise<void> {
  const step = Math.min(FILL_BATCH_MESSAGES_MAX, Math.ceil(FILL_BATCH_BYTES / backlog.body.length));
  for (let first = 0; first < backlog.size; first += step) {
    const length = Math.min(step, backlog.size - first);
    const messages = Array.from({ length }, (_, index) => messageOf(backlog, first + index));
    await backlog.http.call('POST', '/v1/messages/batch', { messages });
  }
}

async function firstPage(http: Http, filter: string): Promise<number> {
  const { result, elapsedMs } = await http.call<{ messages: unknown[] }>('GET', `/v1/messages?${filter}&limit=${PAGE}`);
  requireEqual(`the length of the page for ${filter}`, result.messages.length, PAGE);
  return elapsedMs;
}

function messageOf({ body }: Backlog, number: number): object {
  return { queue: QUEUE, key: keyOf(number), delay: randomInt(BACKLOG_DELAYS.minMs, BACKLOG_DELAYS.maxMs), body };
}

function keyOf(number: number): string {
  return `order:${String(number).padStart(9, '0')}`;
}
