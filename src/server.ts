import { AmqpListener } from './amqp/listener.ts';
import type { Config } from './config/config.ts';
import { Broker } from './core/broker.ts';
import { type Clock, systemClock } from './core/clock.ts';
import { SetupError, Unavailable } from './core/errors.ts';
import type { Log } from './core/log.ts';
import { createHttpServer } from './http/server.ts';
import { listen } from './listen.ts';
import { storesOf } from './stores.ts';
import { VERSION } from './version.ts';

export interface ServerOptions {
  readonly log: Log;
  /** For due times. */
  readonly clock?: Clock;
  /** For heartbeats, polls and the deadlines of connections, which must not notice when a test skips 30 minutes. */
  readonly networkClock?: Clock;
}

export interface Server {
  readonly amqpPort: number;
  readonly httpPort: number;
  readonly broker: Broker;
  /** Resolves if the store fails or an invariant breaks. Nothing is confirmed after that, and it should be closed. */
  readonly failed: Promise<Error>;
  close(): Promise<void>;
}

/** Puts a store, the core and the protocols together. */
export async function startServer(config: Config, options: ServerOptions): Promise<Server> {
  const { log, clock = systemClock, networkClock = systemClock } = options;
  const { host, delayLevelsMs, handshakeTimeoutMs } = config;
  const closers: (() => Promise<void>)[] = [];
  let failure: Error | undefined;
  let closed: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closed ??= closers.reduceRight((before, next) => before.finally(next), Promise.resolve());
    return closed;
  };

  try {
    const stores = storesOf(config, options);
    const holdClock = config.outbox === undefined ? undefined : networkClock;
    const broker = await Broker.start({ stores, clock, log, delayLevelsMs, holdClock });
    closers.push(() => broker.stop());
    const failed = broker.failed.then((error) => (failure = error));

    if (config.outbox !== undefined) {
      const { startOutbox } = await import('./bridges/outbox/outbox.ts');
      const vhostsByStore = stores.map(({ vhosts }) => vhosts);
      const stopOutbox = await startOutbox({ url: config.outbox, vhostsByStore, broker, log, clock, networkClock });
      closers.push(() => {
        // The reader may be waiting for a store that is away.
        broker.prepareToStop();
        return stopOutbox();
      });
    }

    const ready = (): string | undefined => failure?.message ?? (closed ? 'the broker is stopping' : broker.notReady);
    const http = await createHttpServer({ broker, clock, log, ready });
    closers.push(() => http.close());
    const amqp = new AmqpListener({ broker, clock: networkClock, log, handshakeTimeoutMs, version: VERSION });
    closers.push(() => {
      broker.prepareToStop();
      return amqp.close(failure);
    });
    const amqpPort = await listen(amqp.server, { host, port: config.amqpPort, what: 'amqp' });
    const httpPort = await listen(http.server, { host, port: config.httpPort, what: 'http' });
    return { amqpPort, httpPort, broker, failed, close };
  } catch (error) {
    await close();
    throw error instanceof Unavailable ? new SetupError(error.message, { cause: error }) : error;
  }
}
