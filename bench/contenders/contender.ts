import type { Context } from '../measure.ts';
import type { Driver } from '../trial.ts';

/** In the order in which they run. */
export const WORKS = ['lateness', 'burst', 'undelayed', 'schedule', 'backlog-lateness', 'restart', 'keyed'] as const;
export type Work = (typeof WORKS)[number];

/** A running product. */
export interface Contender extends Driver {
  /** With its version. */
  readonly name: string;
  /** Whether a confirm follows a sync. Undefined if that is not known. */
  readonly syncs: boolean | undefined;
  /** The works that not every product can do. */
  readonly can: { readonly keyed?: boolean; readonly undelayed?: boolean };
  /** If the benchmark started it, and so may kill it. */
  readonly server?: { kill(): Promise<void>; start(): Promise<unknown> } | undefined;
  /** Where its files are. */
  readonly directory: string | undefined;
  /** Upkeep that its operator would do before and after a bulk load. It is not timed. */
  settle?(): Promise<void>;
}

/** A product that can take part. */
export interface Entrant {
  /** Throws, saying how to get it, if it is not installed. */
  find?(context: Context): unknown;
  /** Lends it to `use`. What had to be started is gone afterwards, with its data. */
  enter(context: Context, use: (contender: Contender) => Promise<void>): Promise<void>;
}
