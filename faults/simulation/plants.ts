/* Bugs that are planted in the broker's classes for one run, to show that the simulation can fail. */
import { Groups } from '../../src/core/engine/groups.ts';
import { Lanes } from '../../src/core/engine/lanes.ts';
import { Settling } from '../../src/core/engine/settling.ts';
import { Waiters } from '../../src/core/engine/waiters.ts';
import { Lists } from '../../src/store/lists/lists.ts';
import { ContentsTable } from '../../src/store/postgres/contents-table.ts';
import { Connection, LinkError } from '../../src/store/postgres/link.ts';
import { Replica } from '../../src/store/postgres/replica.ts';
import { replace, type Undo } from './overrides.ts';
import { simulate } from './simulate.ts';

/** Not every seed has the faults that a bug needs. */
const SEEDS_MAX = 40;

export interface Plant {
  readonly name: string;
  /** The problem that must be reported. */
  readonly shows: RegExp;
  readonly commitFaults?: number;
  plant(): Undo;
}

function wrap<T extends object, K extends keyof T>(
  owner: T,
  name: K,
  bug: T[K] extends (...args: infer A) => infer R ? (real: (...args: A) => R, ...args: A) => R : never,
): () => Undo {
  const make = (real: T[K]) =>
    function (this: T, ...args: unknown[]): unknown {
      return bug((real as () => unknown).bind(this), ...args);
    } as T[K];
  return () => replace(owner, name, make);
}

export const PLANTS: readonly Plant[] = [
  {
    name: 'a release a few milliseconds early',
    shows: /^early/,
    plant: wrap(Lanes.prototype, 'schedule', (real, lane, dueAt, ...rest) => real(lane, dueAt - 5, ...rest)),
  },
  { name: 'a cancel that removes nothing', shows: /^inexplicable/, plant: wrap(Lanes.prototype, 'cancel', () => {}) },
  {
    name: 'a group that is never locked',
    shows: /^out of order/,
    plant: wrap(Groups.prototype, 'isBusy', () => false),
  },
  {
    name: 'a lease that comes back is dropped',
    shows: /^lost/,
    plant: wrap(Settling.prototype, 'settle', (real, lease, ending) =>
      real(lease, ending === 'requeue' && lease.deliveries === 2 ? 'ack' : ending),
    ),
  },
  {
    name: 'a commit in doubt is taken for done',
    commitFaults: 0.1,
    shows: /^(lost|inexplicable|doubled|repeated|broke off|stopped)/,
    plant: wrap(Connection.prototype, 'pipeline', (real, statements) =>
      real(statements).catch((error) => (error instanceof LinkError ? undefined : Promise.reject(error))),
    ),
  },
  {
    name: 'a commit in doubt is made again',
    commitFaults: 0.1,
    shows: /^(doubled|inexplicable)/,
    plant() {
      const undos = [
        wrap(Replica.prototype, 'take', (real, topology) => {
          const { id, statements } = real(topology);
          return { id: { ...id, token: `?${id.token}` }, statements };
        })(),
        wrap(Replica.prototype, 'committed', (real, id) => real({ ...id, token: id.token.slice(1) }))(),
      ];
      return () => {
        for (const undo of undos) undo();
      };
    },
  },
  {
    name: 'a waiting receiver is not woken',
    shows: /^(stuck|late)/,
    plant: wrap(Waiters.prototype, 'wake', () => {}),
  },
  { name: 'a timer is not set', shows: /^(stuck|late)/, plant: wrap(Lists.prototype, 'review', () => {}) },
  {
    name: 'contents are never freed',
    shows: /^left over/,
    plant: wrap(ContentsTable.prototype, 'reference', (real, ref, change) => real(ref, Math.max(0, change))),
  },
];

/** The first seed that shows the bug, if any does. */
export async function seedThatCatches({ plant, shows, commitFaults }: Plant): Promise<number | undefined> {
  const undo = plant();
  try {
    for (let seed = 1; seed <= SEEDS_MAX; seed++) {
      const { problems } = await simulate(seed, { storms: 1, commitFaults });
      if (problems.some((problem) => shows.test(problem))) return seed;
    }
    return undefined;
  } finally {
    undo();
  }
}
