import type { Clock } from '../clock.ts';
import type { Log } from '../log.ts';
import type { Services } from '../services.ts';
import type { Accounts } from './accounts.ts';

/** This node's hold on the store of `/`. */
export interface Realm {
  /** While that store is away or being joined again, they are as they last were, so that other stores are not held up. */
  readonly accounts: Accounts;
  /** Changes whenever the accounts may have. */
  readonly version: number;
  readonly clock: Clock;
  readonly log: Log;
  /** Throws `Unavailable` while the store is being joined again. */
  services(): Services;
}
