/* Plain clients of one node, for looking at what a fault does to a single connection or request. */
import { setTimeout as sleep } from 'node:timers/promises';
import amqp, { type ChannelModel, type ConfirmChannel, type Options } from 'amqplib';
import { LOOPBACK } from '../../bench/servers/host.ts';
import type { TarryAddress } from '../../bench/servers/tarry.ts';

const PATIENCE_MS = 60_000;
const POLL_MS = 50;
const ANSWER_MS = 30_000;

export interface Probe {
  readonly connection: ChannelModel;
  readonly channel: ConfirmChannel;
  /** What has befallen it. */
  readonly events: ('blocked' | 'unblocked' | 'confirmed' | 'failed')[];
  readonly closed: Promise<Error | undefined>;
  /** Whether it was confirmed. */
  send(queue: string, body: string, options?: Options.Publish): Promise<boolean>;
  drain(queue: string): Promise<string[]>;
}

/** Tries `check` until it does not throw. Real processes keep real time, so there is no clock to advance. */
export async function until<T>(check: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
  for (const end = performance.now() + PATIENCE_MS; ; await sleep(POLL_MS, undefined, { signal })) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > end) throw error;
    }
  }
}

/** Fails, saying `what` did not happen, if `work` takes too long. */
export async function inTime<T>(what: string, work: Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`waited ${PATIENCE_MS / 1000} s for ${what}`)), PATIENCE_MS).unref();
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

export function http(
  node: Pick<TarryAddress, 'httpPort'>,
  method: string,
  path: string,
  body?: object,
): Promise<Response> {
  return fetch(`http://${LOOPBACK}:${node.httpPort}${path}`, {
    method,
    headers: { authorization: `Basic ${btoa('guest:guest')}`, ...(body && { 'content-type': 'application/json' }) },
    body: body ? JSON.stringify(body) : null,
    signal: AbortSignal.timeout(ANSWER_MS),
  });
}

export async function readiness(node: Pick<TarryAddress, 'httpPort'>): Promise<number> {
  const response = await http(node, 'GET', '/readyz');
  await response.arrayBuffer();
  return response.status;
}

/** A connection with one confirming channel. */
export async function connect(node: Pick<TarryAddress, 'url'>, vhost = ''): Promise<Probe> {
  const connection = await amqp.connect(`${node.url}/${vhost}`, { timeout: 5000, noDelay: true });
  const events: Probe['events'] = [];
  connection.on('error', () => {});
  for (const name of ['blocked', 'unblocked'] as const) connection.on(name, () => events.push(name));
  const closed = new Promise<Error | undefined>((resolve) => connection.on('close', resolve));
  const channel = await connection.createConfirmChannel();
  channel.on('error', () => {});
  const send: Probe['send'] = (queue, body, options = {}) =>
    new Promise((resolve) =>
      channel.sendToQueue(queue, Buffer.from(body), options, (error) => {
        events.push(error ? 'failed' : 'confirmed');
        resolve(!error);
      }),
    );
  const drain: Probe['drain'] = async (queue) => {
    const message = await channel.get(queue, { noAck: true });
    return message ? [message.content.toString(), ...(await drain(queue))] : [];
  };
  return { connection, channel, events, closed, send, drain };
}
