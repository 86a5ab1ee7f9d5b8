import { Http, type HttpOptions } from '../client/http.ts';
import { requireEqual } from '../control/subject.ts';
import type { Postgres } from '../servers/postgres.ts';
import { spawnTarry, tarryReady } from '../servers/tarry.ts';
import { type Contender, QUEUE } from './contender.ts';

/** The most that one call may take. The wait is short because the end of a trial has to sit it out. */
const RECEIVE = { max: 1000, wait: '250ms', lease: '15m' };

export interface TarryNode extends Contender {
  readonly amqpUrl: string;
}

/** Lends `use` one node with default settings, behind its HTTP API. */
export async function withNode(
  postgres: Postgres,
  options: HttpOptions,
  use: (node: TarryNode) => Promise<void>,
): Promise<void> {
  const server = spawnTarry({ store: postgres.url, detached: true });
  try {
    const { url, pid, httpPort } = await tarryReady(server, options.signal);
    const http = new Http(httpPort, options);
    const call = async <T>(method: string, path: string, body?: object): Promise<T> =>
      (await http.call<T>(method, `/v1/${path}`, body)).result;
    await call('PUT', `queues/${QUEUE}`, {});
    await use({
      name: 'Tarry',
      pid: process.platform === 'linux' ? pid : undefined,
      amqpUrl: url,
      sending: { batch: 1000, calls: 4 },
      receivers: 4,
      schedule: (messages) =>
        call('POST', 'messages/batch', { messages: messages.map(({ body, at }) => ({ queue: QUEUE, body, at })) }),
      async receive() {
        type Answer = { messages: { body?: string; receipt: string }[] };
        const { messages } = await call<Answer>('POST', `queues/${QUEUE}/receive`, RECEIVE);
        return {
          bodies: messages.map(({ body = '' }) => body),
          async ack() {
            const receipts = messages.map(({ receipt }) => receipt);
            const { count } = await call<{ count: number }>('POST', `queues/${QUEUE}/ack`, { receipts });
            requireEqual('the number of messages acked', count, receipts.length);
          },
        };
      },
      async countPending() {
        const { scheduled, ready, leased } = await call<Record<'scheduled' | 'ready' | 'leased', number>>(
          'GET',
          'stats',
        );
        return scheduled + ready + leased;
      },
    });
  } finally {
    await server.kill();
  }
}
