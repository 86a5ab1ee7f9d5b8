import { expect, onTestFinished } from 'vitest';
import { Postgres } from '../../../bench/servers/postgres.ts';
import { Database } from '../../../faults/cluster/database.ts';
import { http, readiness, until } from '../../../faults/cluster/probe.ts';
import { startLink } from '../../support/link.ts';
import { startTarry } from '../../support/process.ts';

export { connect, http, until } from '../../../faults/cluster/probe.ts';

export async function ownPostgres(options) {
  const postgres = await Postgres.start(options);
  onTestFinished(() => postgres.remove());
  return postgres;
}

/** A commit on the primary waits for the standby. */
export async function primaryAndStandby() {
  const database = await Database.start();
  onTestFinished(() => database.remove());
  await database.untilReplicating();
  return database;
}

export const startNodes = (store, count) => Promise.all(Array.from({ length: count }, () => startTarry({ store })));

/** A node that reaches the database through a proxy of its own. */
export async function startProxiedNode(store) {
  const url = new URL(store);
  const proxy = await startLink({ port: Number(url.port) });
  url.port = String(proxy.port);
  return { ...(await startTarry({ store: url.href })), proxy };
}

export const statsOf = async (node, query = '') => (await http(node, 'GET', `/v1/stats${query}`)).json();
export const untilReadiness = (nodes, status) =>
  until(async () => expect(await Promise.all(nodes.map(readiness))).toEqual(nodes.map(() => status)));
export const logOf = (node) => node.logs.map(({ msg }) => msg).join('\n');
