import type { Login } from '../core/access/login.ts';
import type { Broker } from '../core/broker.ts';
import { type Clock, systemClock } from '../core/clock.ts';
import type { Counts, Store } from '../store/store.ts';
import type { Tls } from '../tls/tls.ts';
import { VERSION } from '../version.ts';
import { backlogFamilies, type Holdings } from './backlog.ts';
import { bridgeFamilies } from './bridges.ts';
import { type Family, format, gauge } from './format.ts';
import { diskFamilies, LoopDelay, processFamilies } from './runtime.ts';
import { Traffic } from './traffic.ts';

/** A scrape matters most when a database hangs, and Prometheus gives up after 10 s. */
const COUNT_MS_MAX = 3000;

export interface MetricsOptions {
  readonly clock: Clock;
  readonly tls: Tls | undefined;
}

/** Only `traffic` is kept up as things happen. The rest is read when it is asked for. */
export class Metrics {
  readonly traffic = new Traffic();
  readonly #options: MetricsOptions;
  readonly #loopDelay = new LoopDelay();
  /** Shared between scrapes, so that they do not pile up behind a store that hangs. */
  readonly #counting = new WeakMap<Store, Promise<Counts | undefined>>();

  constructor(options: MetricsOptions) {
    this.#options = options;
  }

  async scrape(broker: Broker, login: Login): Promise<string> {
    login.requireRole('monitoring');
    const { clock, tls } = this.#options;
    const loopDelay = this.#loopDelay.family();
    const [holdings, bridges] = await Promise.all([this.#holdings(broker), broker.bridges(login)]);
    const storesUp = holdings.flatMap(({ vhosts }) => vhosts).length === broker.vhosts.length;
    const diskLow = broker.services.some(({ engine: { gate } }) => gate.blockedBy !== undefined && !gate.storeIsAway);
    return format([
      gauge('tarry_build_info', 'The version.', [{ labels: { version: VERSION }, value: 1 }]),
      gauge('tarry_store_up', 'Whether every store answered. The vhosts of one that did not are left out.', storesUp),
      gauge('tarry_disk_alarm', 'Whether publishers are blocked for lack of disk space.', diskLow),
      gauge('tarry_connections', 'AMQP and RocketMQ connections to this node.', broker.connections(login).length),
      ...backlogFamilies(holdings, clock.now()),
      ...this.traffic.families(),
      ...bridgeFamilies(bridges),
      ...broker.services.flatMap(({ store }) => diskFamilies(store)),
      ...(tls ? tlsFamilies(tls) : []),
      loopDelay,
      ...processFamilies(),
    ]);
  }

  stop(): void {
    this.#loopDelay.stop();
  }

  async #holdings(broker: Broker): Promise<Holdings[]> {
    const each = broker.services.map(async ({ engine, store }) => {
      const counts = engine.gate.storeIsAway ? undefined : await this.#count(store);
      const vhosts = broker.vhosts.filter((vhost) => broker.storeOf(vhost) === store);
      return counts ? [{ vhosts, counts, topology: engine.topology }] : [];
    });
    return (await Promise.all(each)).flat();
  }

  #count(store: Store): Promise<Counts | undefined> {
    const counting =
      this.#counting.get(store) ??
      new Promise<Counts | undefined>((resolve) => {
        const cancel = systemClock.after(COUNT_MS_MAX, () => resolve(undefined));
        const end = (counts?: Counts): void => {
          cancel();
          this.#counting.delete(store);
          resolve(counts);
        };
        store.counts().then(end, () => end());
      });
    this.#counting.set(store, counting);
    return counting;
  }
}

function tlsFamilies({ expiresAt, reloadFailed }: Tls): Family[] {
  return [
    gauge('tarry_tls_expiry_timestamp_seconds', 'When the certificate in use expires.', expiresAt / 1000),
    gauge('tarry_tls_reload_failed', 'Whether the certificate files now hold something unusable.', reloadFailed),
  ];
}
