import type { Config } from './config/config.ts';
import type { StoreSetup } from './core/broker.ts';
import { type Clock, systemClock } from './core/clock.ts';
import type { Log } from './core/log.ts';
import type { Store } from './store/store.ts';

export interface StoreOptions {
  readonly log: Log;
  /** For tests. */
  readonly clock?: Clock | undefined;
  /** Ends the wait for a database that is away. */
  readonly stopping?: AbortSignal | undefined;
}

/** Only the driver that is used is loaded. */
export async function openStore(
  { data, store, diskFreeBytesMin }: Pick<Config, 'data' | 'store'> & Partial<Pick<Config, 'diskFreeBytesMin'>>,
  { log, clock, stopping }: StoreOptions,
): Promise<Store> {
  if (store !== undefined)
    return (await import('./store/postgres/postgres-store.ts')).PostgresStore.open({
      url: store,
      log,
      clock,
      stopping,
    });
  return (await import('./store/level/level-store.ts')).LevelStore.open({
    path: data,
    log,
    clock: clock ?? systemClock,
    freeBytesMin: diskFreeBytesMin,
  });
}

/** Which vhosts live in which store. */
export function storesOf(config: Config, options: StoreOptions): StoreSetup[] {
  const byStore = new Map<string | undefined, string[]>();
  for (const vhost of new Set([...config.vhosts, ...config.vhostStores.keys()])) {
    const store = config.vhostStores.get(vhost) ?? config.store;
    byStore.set(store, [...(byStore.get(store) ?? []), vhost]);
  }
  return Array.from(byStore, ([store, vhosts]) => ({
    vhosts,
    open: (stopping) => openStore({ ...config, store }, { ...options, stopping }),
  }));
}
