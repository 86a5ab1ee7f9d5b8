import { Http } from '../client/http.ts';
import { requireEqual } from '../control/subject.ts';
import type { Context } from '../measure.ts';
import { type TarryAddress, withTarryServer } from '../servers/tarry.ts';
import type { Driver } from '../trial.ts';
import { type BatchClient, QUEUE } from './batch-client.ts';
import type { Entrant } from './contender.ts';
import { batchDriver } from './traffic.ts';

/** The most that one call may take. The wait is short because the end of a trial has to sit it out. */
const RECEIVE = { max: 1000, wait: '250ms', lease: '15m' };

export const tarryHttp: Entrant = {
  enter: (context, use) =>
    withTarryServer(context.signal, async (server) =>
      use({
        ...(await httpDriver(
          () => server.address,
          () => ({ server: server.address.pid }),
          context,
        )),
        name: 'Tarry (HTTP)',
        syncs: true,
        can: { keyed: true },
        server,
        directory: server.directory,
      }),
    ),
};

/** Declares the queue, and drives it through the batch route. */
export async function httpDriver(address: () => TarryAddress, pids: Driver['pids'], context: Context): Promise<Driver> {
  const connect = (): Http =>
    new Http(address().httpPort, { patienceMs: context.settings.patience * 1000, signal: context.signal });
  await connect().call('PUT', `/v1/queues/${QUEUE}`, {});
  return batchDriver((use) => use(clientOf(connect())), pids, context);
}

function clientOf(http: Http): BatchClient {
  const call = async <T>(method: string, path: string, body?: object): Promise<T> =>
    (await http.call<T>(method, `/v1/${path}`, body)).result;
  return {
    sending: { batch: 1000, calls: 4 },
    receivers: 4,
    schedule: (messages) =>
      call('POST', 'messages/batch', {
        messages: messages.map(({ body, atMs, key }) => ({ queue: QUEUE, body, at: atMs, key })),
      }),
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
      const { scheduled, ready, leased } = await call<Record<'scheduled' | 'ready' | 'leased', number>>('GET', 'stats');
      return scheduled + ready + leased;
    },
  };
}
