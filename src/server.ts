import { AmqpListener } from './amqp/listener.ts';
import { prepareBridges } from './bridging.ts';
import type { Config } from './config/config.ts';
import { Broker } from './core/broker.ts';
import { type Clock, systemClock } from './core/clock.ts';
import { watchForMistakes } from './core/doctor/watch.ts';
import { SetupError, Unavailable } from './core/errors.ts';
import { recordHistory } from './core/history/recorder.ts';
import type { Log } from './core/log.ts';
import type { Scrape } from './http/metrics.ts';
import { createHttpServer } from './http/server.ts';
import { Metrics } from './metrics/metrics.ts';
import { openPorts, type Ports } from './ports.ts';
import type { Port, PortOptions } from './rocketmq/port.ts';
import { storesOf } from './stores.ts';
import { Tls } from './tls/tls.ts';
import { VERSION } from './version.ts';

export interface ServerOptions {
  readonly log: Log;
  /** For due times. */
  readonly clock?: Clock;
  /** For heartbeats, polls and the deadlines of connections, which must not notice when a test skips 30 minutes. */
  readonly networkClock?: Clock;
}

export interface Server extends Ports {
  readonly broker: Broker;
  /** Each as in `GET /v1/keys/:name`. */
  readonly httpRoutes: readonly string[];
  /** Resolves if the store fails or an invariant breaks. Nothing is confirmed after that, and it should be closed. */
  readonly failed: Promise<Error>;
  /** Reads the certificate files now. A fault is logged, and the last good ones stay in use. */
  reloadTls(): Promise<void>;
  close(): Promise<void>;
}

/** Puts a store, the core and the protocols together. */
export async function startServer(config: Config, options: ServerOptions): Promise<Server> {
  const { log, clock = systemClock, networkClock = systemClock } = options;
  const { delayLevelsMs, handshakeTimeoutMs, pauseRelease, adminUser, adminPassword } = config;
  const closers: (() => Promise<void> | void)[] = [];
  let failure: Error | undefined;
  let closed: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closed ??= closers.reduceRight<Promise<void>>((before, next) => before.finally(next), Promise.resolve());
    return closed;
  };

  try {
    // First, so that a wrong file is reported before anything is released.
    const tls = await Tls.open(config, { log, clock: networkClock });
    const { holders, start: startBridges } = await prepareBridges(config);
    const metrics = new Metrics({ clock, tls });
    closers.push(() => metrics.stop());

    const stores = storesOf(config, options);
    const broker = await Broker.start({
      stores,
      clock,
      log,
      delayLevelsMs,
      pauseRelease,
      createTopics: config.autoCreateTopics,
      holders: { clock: networkClock, list: holders },
      admin: adminPassword === undefined ? undefined : { user: adminUser, password: adminPassword },
      onJoin: (services) => {
        services.engine.onStep.add((report) => metrics.traffic.record(report));
        recordHistory(services, log);
        watchForMistakes(services, log);
      },
    });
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

    const { front, stop: stopBridges } = startBridges({ broker, clock: networkClock, log });
    closers.push(() => {
      broker.prepareToStop();
      return stopBridges();
    });

    // Closed after the protocols have said their goodbyes.
    closers.push(() => tls?.close());
    const ready = (): string | undefined => failure?.message ?? (closed ? 'the broker is stopping' : broker.notReady);
    const scrape: Scrape = (login) => metrics.scrape(broker, login);
    const http = await createHttpServer({ broker, clock, log, ready, scrape, version: VERSION });
    closers.push(() => http.close());
    const amqp = new AmqpListener({ broker, clock: networkClock, log, handshakeTimeoutMs, version: VERSION });
    const { rocketmq, aliyun } = await loadRocketMq(config, { broker, clock, networkClock, log, delayLevelsMs });
    closers.push(async () => {
      broker.prepareToStop();
      await Promise.all([amqp.close(failure), front?.close(failure), rocketmq?.close(), aliyun?.close()]);
    });
    const ports = await openPorts(config, { amqp, http, front, rocketmq, aliyun, tls, broker, log });
    return { ...ports, broker, httpRoutes: http.routes, failed, close, reloadTls: async () => tls?.reload() };
  } catch (error) {
    await close();
    throw error instanceof Unavailable ? new SetupError(error.message, { cause: error }) : error;
  }
}

/** Neither protocol costs anything unless it has a port. */
async function loadRocketMq(config: Config, options: PortOptions): Promise<{ rocketmq?: Port; aliyun?: Port }> {
  const loaded: { rocketmq?: Port; aliyun?: Port } = {};
  if ((config.rocketmqPort ?? config.rocketmqTlsPort) !== undefined) {
    const { RemotingListener } = await import('./rocketmq/remoting/listener.ts');
    const { rocketmqAdvertise: advertised, handshakeTimeoutMs } = config;
    loaded.rocketmq = await RemotingListener.create({ ...options, advertised, handshakeTimeoutMs });
  }
  if ((config.aliyunPort ?? config.aliyunTlsPort) !== undefined) {
    const { createAliyunPort } = await import('./rocketmq/aliyun/server.ts');
    loaded.aliyun = createAliyunPort(options);
  }
  return loaded;
}
