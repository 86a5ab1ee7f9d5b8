import { once } from 'node:events';
import { type ConfirmChannel, connect } from 'amqplib';
import { LOOPBACK } from '../../bench/servers/host.ts';
import { CALL_MS_MAX, type Client, Unexpected, type Visit } from './client.ts';

/** A missing queue or exchange, a refused message, and breaches of the protocol. */
const UNEXPECTED_CODES: ReadonlySet<unknown> = new Set([404, 406, 501, 502, 503, 504, 505]);

/** A client with a connection and a channel of its own, whose visit ends when they do. */
export function overAmqp(use: (visit: Visit, channel: ConfirmChannel) => Promise<void>): Client {
  return async (visit) => {
    const url = `amqp://guest:guest@${LOOPBACK}:${visit.node.amqpPort}?heartbeat=3`;
    // These go on to `net.connect`, whose signal destroys the socket.
    const socketOptions = { noDelay: true, timeout: CALL_MS_MAX, signal: visit.cut };
    const connection = await connect(url, socketOptions);
    const ended = new Promise<never>((_, reject) => {
      const fail = (error?: Error & { code?: unknown }): void =>
        reject(UNEXPECTED_CODES.has(error?.code) ? new Unexpected(error?.message) : (error ?? new Error('closed')));
      connection.on('error', fail).on('close', fail);
      void once(visit.cut, 'abort').then(() => fail());
      connection
        .createConfirmChannel()
        .then((channel) => use(visit, channel.on('error', fail)))
        .then(() => connection.close(), fail)
        .catch(fail);
    });
    await ended.catch((error: unknown) => {
      if (error instanceof Unexpected || !visit.leave.aborted) throw error;
    });
  };
}
