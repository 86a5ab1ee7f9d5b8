import amqp from 'amqplib';
import { expect, onTestFinished, vi } from 'vitest';
import { Postgres } from '../../../../bench/servers/postgres.ts';
import { startTarry } from '../../../support/process.ts';
import { startProxy } from './proxy.ts';

/** Real processes keep real time, so there is no clock to advance. */
export const until = (check) => vi.waitFor(check, { timeout: 40_000, interval: 50 });

export async function ownPostgres(options) {
  const postgres = await Postgres.start(options);
  onTestFinished(() => postgres.remove());
  return postgres;
}

/** From its return on, a commit on the primary waits for the standby. */
export async function primaryAndStandby() {
  const primary = await ownPostgres();
  const standby = await ownPostgres({ standbyOf: primary });
  await primary.query(`alter system set synchronous_standby_names = 'standby'`);
  await primary.query('select pg_reload_conf()');
  await until(async () =>
    expect(await primary.query('select sync_state from pg_stat_replication')).toEqual([{ sync_state: 'sync' }]),
  );
  return { primary, standby };
}

export const startNodes = (store, count) => Promise.all(Array.from({ length: count }, () => startTarry({ store })));

/** A node that reaches the database through a proxy of its own. */
export async function startProxiedNode(store) {
  const url = new URL(store);
  const proxy = await startProxy(Number(url.port));
  url.port = String(proxy.port);
  return { ...(await startTarry({ store: url.href })), proxy };
}

export function http(node, method, path, body) {
  return fetch(`http://127.0.0.1:${node.httpPort}${path}`, {
    method,
    headers: { authorization: `Basic ${btoa('guest:guest')}`, ...(body && { 'content-type': 'application/json' }) },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(30_000),
  });
}

export const statsOf = async (node, query = '') => (await http(node, 'GET', `/v1/stats${query}`)).json();
export const readiness = async (node) => (await http(node, 'GET', '/readyz')).status;
export const untilReadiness = (nodes, status) =>
  until(async () => expect(await Promise.all(nodes.map(readiness))).toEqual(nodes.map(() => status)));
export const logOf = (node) => node.logs.map(({ msg }) => msg).join('\n');

/** A connection with one confirming channel. `events` is what has befallen it. */
export async function connect(node, vhost = '') {
  const connection = await amqp.connect(`${node.url}/${vhost}`, { timeout: 5000, noDelay: true });
  const events = [];
  connection.on('error', () => {});
  for (const name of ['blocked', 'unblocked']) connection.on(name, () => events.push(name));
  const closed = new Promise((resolve) => connection.on('close', resolve));
  const channel = await connection.createConfirmChannel();
  channel.on('error', () => {});
  const send = (queue, body, options = {}) =>
    new Promise((resolve) =>
      channel.sendToQueue(queue, Buffer.from(body), options, (error) => {
        events.push(error ? 'failed' : 'confirmed');
        resolve(!error);
      }),
    );
  const drain = async (queue) => {
    const message = await channel.get(queue, { noAck: true });
    return message ? [message.content.toString(), ...(await drain(queue))] : [];
  };
  return { connection, channel, events, closed, send, drain };
}
