import { noChanges } from '../core/engine/step.ts';
import type { Log } from '../core/log.ts';
import { IndexInUse } from '../store/level/index-db.ts';
import type { Changes, Needs, Pressure, Store, View } from '../store/store.ts';
import { openStore } from '../stores.ts';
import { inUse, MaintenanceError } from './errors.ts';
import type { Place } from './place.ts';

/** How long a database may stay away before the migration gives up. */
const AWAY_MS_MAX = 60_000;

const NO_NEEDS: Needs = {
  answering: true,
  due: undefined,
  queues: new Map(),
  headBytes: 0,
  contents: new Map(),
  memos: new Set(),
  keys: new Set(),
  ids: new Set(),
  leases: new Map(),
  blocked: new Map(),
};

/** One of the two stores, open with no engine on it, so that nothing falls due. */
export class Side {
  readonly store: Store;
  readonly shown: string;
  pressure: Pressure | undefined;
  #givingUp: NodeJS.Timeout | undefined;

  private constructor(store: Store, shown: string, signal: AbortSignal) {
    this.store = store;
    this.shown = shown;
    signal.addEventListener('abort', () => this.pressure === 'store-away' && store.hurry(), { once: true });
    store.watch({
      due() {},
      changed() {},
      // The next step fails with the same error.
      failed() {},
      pressure: (pressure) => {
        this.pressure = pressure;
        clearTimeout(this.#givingUp);
        if (pressure === 'store-away') this.#givingUp = setTimeout(() => store.hurry(), AWAY_MS_MAX).unref();
      },
    });
  }

  static async open({ shown, url }: Place, log: Log, signal: AbortSignal): Promise<Side> {
    const store = await openStore({ data: shown, store: url }, { log }).catch((error) => {
      // The store's own remedy names a flag of `serve`.
      throw error.cause instanceof IndexInUse ? inUse(shown) : error;
    });
    return new Side(store, shown, signal);
  }

  /** Resolves when the changes are durable. If `decide` throws, nothing changes. */
  async write(needs: Partial<Needs>, decide: (view: View) => Partial<Changes>): Promise<void> {
    let refused: { error: unknown } | undefined;
    const { durable } = await this.store.step({ ...NO_NEEDS, ...needs }, (view) => {
      refused = undefined;
      try {
        return { ...noChanges(), ...decide(view) };
      } catch (error) {
        refused = { error };
        return noChanges();
      }
    });
    await durable;
    if (refused) throw refused.error;
  }

  /** Refuses a store that another node has joined. */
  async look<T>(needs: Partial<Needs>, read: (view: View) => T): Promise<T> {
    let seen: T | undefined;
    await this.write(needs, (view) => {
      if (view.nodes.size > 1) throw inUse(this.shown);
      seen = read(view);
      return {};
    });
    return seen as T;
  }

  refuseIfFull(): void {
    if (this.pressure !== 'disk-low') return;
    throw new MaintenanceError(
      'disk-low',
      `the disk of ${this.shown} is nearly full: free some space, then run this again`,
    );
  }

  async close(): Promise<void> {
    await this.store.close();
    clearTimeout(this.#givingUp);
  }
}
