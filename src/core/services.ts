import type { Store } from '../store/store.ts';
import type { Jobs } from './control/jobs.ts';
import type { Engine } from './engine/engine.ts';

/** What a node runs on one store. */
export interface Services {
  readonly engine: Engine;
  readonly store: Store;
  readonly jobs: Jobs;
}
