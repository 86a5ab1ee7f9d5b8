import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { expect, onTestFinished, vi } from 'vitest';
import { deferred } from '../../src/core/deferred.ts';
import { startBroker } from '../support/broker.ts';
import { RawClient } from '../support/raw-client.ts';

export const KIB = 1 << 10;
export const MIB = 1 << 20;

/** For states that give no signal. */
export const eventually = (read) => expect.poll(read, { interval: 5, timeout: 20_000 });

/** A broker with the queue `q`, raw clients for it, and a bystander that must still be served when the test ends. */
export async function startScene(settings) {
  const broker = await startBroker(settings);
  const port = broker.server.amqpPort;
  const sockets = new Map();
  const accepted = ({ socket }) => sockets.set(socket.remotePort, socket);
  subscribe('net.server.socket', accepted);
  onTestFinished(() => void unsubscribe('net.server.socket', accepted));

  const bystander = await RawClient.open(port);
  await bystander.call(1, 'queue.declare', { queue: 'q', durable: true });
  const depth = async (queue = 'q') =>
    (await bystander.call(1, 'queue.declare', { queue, passive: true })).messageCount;
  let stopping = false;
  onTestFinished(async () => {
    if (!stopping) await depth();
  });

  return {
    broker,
    port,
    depth,
    gate: broker.session().gate,
    connect: () => RawClient.connect(port),
    open: (options) => RawClient.open(port, options),
    /** The broker's end of a client's connection. */
    socketOf: (client) => sockets.get(client.port),
    warnings: () => broker.log.lines.filter(({ level }) => level === 'warn').map(({ msg }) => msg),

    /** Stops the server without moving the network clock. */
    stop() {
      stopping = true;
      bystander.socket.destroy();
      return broker.server.close();
    },

    /** No step becomes durable until the function that this returns is called. */
    stallDisk() {
      const store = broker.server.broker.storeOf('/');
      const { promise, resolve } = deferred();
      const step = store.step.bind(store);
      const spy = vi.spyOn(store, 'step').mockImplementation(async (...args) => {
        const result = await step(...args);
        return result.durable ? { ...result, durable: promise.then(() => result.durable) } : result;
      });
      const resume = () => {
        spy.mockRestore();
        resolve();
      };
      onTestFinished(resume);
      return resume;
    },
  };
}
