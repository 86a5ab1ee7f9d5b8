import amqp from 'amqplib';
import { expect, inject, onTestFinished } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { rabbitHash } from '../../src/core/access/passwords.ts';
import { ManualClock } from '../../src/core/manual-clock.ts';
import { startServer } from '../../src/server.ts';
import { recordingLog } from './log.ts';
import { newSchema } from './postgres.ts';
import { temporaryDirectory } from './process.ts';

export const START = Date.parse('2030-01-01T00:00:00Z');
export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/**
 * A real server inside the test's process, on free ports and a clock that only the test moves.
 * In a cluster it is on PostgreSQL, and `peer` is a second node.
 */
export async function startBroker({ cluster = inject('cluster'), ...settings } = {}) {
  const database = cluster ? await newSchema() : undefined;
  const defaults = (await loadConfig({ flags: {}, env: {} })).config;
  const config = {
    ...defaults,
    data: await temporaryDirectory(),
    amqpPort: 0,
    httpPort: 0,
    store: database?.url,
    ...settings,
  };
  const clock = new ManualClock(START);
  const networkClock = new ManualClock(START);
  const log = recordingLog();
  const failures = [];

  const start = async () => {
    const server = await startServer(config, { log, clock, networkClock });
    server.failed.then((error) => failures.push(error));
    return server;
  };
  const stop = async () => {
    // A client that does not answer the close is given up by the network clock.
    const hurry = setInterval(() => networkClock.advance(SECOND), 50);
    await Promise.all([broker.server.close(), broker.peer?.close()]).finally(() => clearInterval(hurry));
  };

  const broker = {
    config,
    clock,
    networkClock,
    log,
    database,
    server: await start(),
    peer: cluster ? await start() : undefined,

    /** Resolves when no node has anything left to do at the present time. */
    async idle() {
      if (!database) return broker.server.broker.idle();
      const lastCommit = async () => (await database.sql('select max(number) from commits'))[0].max;
      for (let before; before !== (await lastCommit()); ) {
        before = await lastCommit();
        for (const node of [broker.server, broker.peer].filter(Boolean)) {
          // Counting makes a node catch up with the other.
          await node.broker.storeOf('/')?.counts();
          await node.broker.idle();
        }
      }
    },

    /** A session that may do everything, for a test that speaks no protocol. */
    session(vhost = '/', { broker: node } = broker.server) {
      return node.openSession(node.internalLogin('guest'), vhost);
    },

    /** Users, permissions, tokens and vhosts, as an administrator has them. */
    get directory() {
      const { broker: node } = broker.server;
      return node.directory(node.internalLogin('guest'));
    },

    /** Its password is its name, under a hash that is quick. Permissions are by vhost; one pattern stands for all three. */
    async addUser(name, permissions = {}, roles = []) {
      await broker.directory.putUser(name, { roles, passwordHash: rabbitHash('sha256', Buffer.from('salt'), name) });
      for (const [vhost, given] of Object.entries(permissions)) {
        const patterns = typeof given === 'string' ? { configure: given, write: given, read: given } : given;
        await broker.directory.putPermission(vhost, name, { configure: '', write: '', read: '', ...patterns });
      }
      await broker.idle();
    },

    get url() {
      return `amqp://guest:guest@127.0.0.1:${broker.server.amqpPort}`;
    },

    /** An amqplib connection. The error that closed it, if any, is kept as `failure`. */
    async connect(path = '', { amqpPort } = broker.server, user = 'guest', password = user) {
      const connection = await amqp.connect(`amqp://${user}:${password}@127.0.0.1:${amqpPort}${path}`, {
        noDelay: true,
      });
      connection.on('error', (error) => Object.assign(connection, { failure: error }));
      return connection;
    },

    /** A confirm channel, on a connection of its own unless one is given. */
    async channel(connection) {
      const channel = await (connection ?? (await broker.connect())).createConfirmChannel();
      channel.on('error', (error) => Object.assign(channel, { failure: error }));
      return channel;
    },

    /** Moves the clock, and waits until all that fell due has been moved on. */
    async advance(durationMs) {
      await broker.idle();
      clock.advance(durationMs);
      await broker.idle();
    },

    /** Stops cleanly, stays down for a while, and starts on the same data with new ports. */
    async restart({ downMs = 0 } = {}) {
      await stop();
      clock.advance(downMs);
      broker.server = await start();
      if (cluster) broker.peer = await start();
      await broker.idle();
    },

    /** For a test that expects the broker to stop. Any other fails if it does. */
    async takeFailure() {
      await broker.server.failed;
      return failures.shift();
    },

    /** Totals by state, once the broker is idle. */
    async counts() {
      await broker.idle();
      const { lanes, queues } = await broker.server.broker.storeOf('/').counts();
      const sum = (map, state) => [...map.values()].reduce((total, counts) => total + counts[state], 0);
      return {
        scheduled: sum(lanes, 'scheduled'),
        ready: sum(queues, 'ready'),
        leased: sum(queues, 'leased'),
        parked: sum(lanes, 'parked'),
      };
    },
  };

  onTestFinished(async () => {
    await stop();
    expect(failures, 'failures of the broker').toEqual([]);
  });
  return broker;
}
