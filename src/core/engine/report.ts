/* What a step has done, for those who watch: metrics, history and advisories. None of them can change it. */
import type { Entry, Parked } from '../message/entry.ts';
import type { DeathReason } from '../message/journey.ts';
import type { Topology } from '../topology/topology.ts';
import { TRACING } from '../topology/vhost-rules.ts';
import type { Publish } from './requests.ts';
import type { Scope } from './scope.ts';

/** `entry` is the message as it was, or for the first two sorts as it now is. `idOf` gives its id, unless it was never stored and has none: its `seq` is then infinite. */
export type Happening = { readonly entry: Entry } & (
  | { readonly type: 'scheduled' | 'rescheduled' | 'held' | 'committed'; readonly by: string | undefined }
  | { readonly type: 'parked' | 'checked' }
  | { readonly type: 'cancelled' | 'rolled-back'; readonly by: string | undefined }
  | { readonly type: 'replaced'; readonly by: string | undefined; readonly successor: Entry }
  | { readonly type: 'released' | 'delivered' | 'acked' | 'requeued' }
  | { readonly type: 'retried'; readonly dueAt: number }
  /** With no dead-letter exchange it is dropped. */
  | { readonly type: 'dead-lettered' | 'dropped'; readonly reason: DeathReason }
);

export type Tally = Record<Happening['type'] | 'published', number>;

export interface StepReport {
  readonly topology: Topology;
  /** Orders the steps of all nodes. */
  readonly revision: number;
  /** By the store's clock: when the step was decided, and when it was durable. */
  readonly decidedAt: number;
  readonly durableAt: number;
  readonly tally: Readonly<Tally>;
  /** The due time of each message that was released. */
  readonly releasedDueAts: readonly number[];
  /** Each publish that passed its checks, by any protocol, with the due time if it was given one. */
  readonly published: readonly (Pick<Publish, 'content' | 'rights'> & { readonly dueAt: number | undefined })[];
  readonly parked: readonly Parked[];
  /** In order. Empty unless some vhost of this store keeps history, and then they are of all its vhosts. */
  readonly happenings: readonly Happening[];
}

export function newTally(): Tally {
  return {
    published: 0,
    scheduled: 0,
    rescheduled: 0,
    replaced: 0,
    cancelled: 0,
    released: 0,
    delivered: 0,
    acked: 0,
    requeued: 0,
    retried: 0,
    'dead-lettered': 0,
    dropped: 0,
    parked: 0,
    held: 0,
    checked: 0,
    committed: 0,
    'rolled-back': 0,
  };
}

/** Fills up while a step is decided. */
export class Minutes {
  readonly tally: Tally = newTally();
  readonly releasedDueAts: number[] = [];
  readonly published: StepReport['published'][number][] = [];
  readonly happenings: Happening[] = [];
  readonly #detailed: boolean;

  constructor({ registry }: Topology) {
    this.#detailed = registry.all(TRACING).length > 0;
  }

  note(happening: Happening): void {
    this.tally[happening.type]++;
    if (this.#detailed) this.happenings.push(happening);
  }
}

export function reportOf({ attempt, topology, parking: { parked } }: Scope, commitMs: number): StepReport {
  const { now: decidedAt, view, minutes } = attempt;
  const { tally, releasedDueAts, published, happenings } = minutes;
  const durableAt = decidedAt + commitMs;
  return {
    topology,
    revision: view.revision,
    decidedAt,
    durableAt,
    tally,
    releasedDueAts,
    published,
    parked,
    happenings,
  };
}
