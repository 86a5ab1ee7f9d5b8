/* Handing offered check-backs to the producers that ask for them. They are found beside the steps, and taken in one. */
import type { Store } from '../../store/store.ts';
import type { Rights } from '../access/rights.ts';
import type { Engine } from '../engine/engine.ts';
import type { Operation } from '../engine/requests.ts';
import type { LaneId, Pending } from '../message/entry.ts';
import { formatId, idOf } from '../message/id.ts';
import { laneId, laneOf } from '../topology/lane.ts';
import { describePending, stepfuls } from './pending.ts';
import type { CheckBack, CheckBackOptions } from './types.ts';

const TAKEN_MAX = 256;

export async function takeCheckBacks(
  engine: Engine,
  store: Store,
  rights: Rights,
  { producerGroup, lane, max, until }: CheckBackOptions,
): Promise<CheckBack[]> {
  const onlyLane = lane && laneId({ vhost: rights.vhost, ...lane });
  const admits = (id: LaneId): boolean => {
    const candidate = laneOf(id);
    return id === (onlyLane ?? id) && candidate.vhost === rights.vhost && rights.maySchedule(candidate);
  };
  // A check-back shows the message, and a producer often may not read.
  const onlyFrom = (id: LaneId): string | undefined => (rights.may('read', laneOf(id)) ? undefined : rights.user);
  const watch = engine.offers.watch(admits, until);
  try {
    for (;;) {
      if (lane) rights.requireSchedule(lane);
      else rights.requireAnyWrite();
      const found = await store.pageOffers({ admits, onlyFrom, producerGroup, limit: Math.min(max, TAKEN_MAX) });
      if (found.length > 0) {
        const [some = []] = stepfuls(found);
        const taken = await engine.operate(take(some));
        if (taken.length > 0 || until?.aborted) return taken;
      } else if (!(await watch.next())) return [];
    }
  } finally {
    watch.end();
  }
}

/** Those that nobody else has taken or resolved meanwhile. */
function take(entries: readonly Pending[]): Operation<CheckBack[]> {
  const ids = entries.map((entry) => formatId(idOf(entry)));
  return {
    bytes: entries.reduce((sum, { ref }) => sum + ref.bytes, 0),
    prepare(wants): void {
      for (const id of ids) wants.ids.add(id);
    },
    decide(scope) {
      const taken: CheckBack[] = [];
      for (const id of ids) {
        const entry = scope.lanes.byId(id);
        if (entry?.state !== 'held' || !entry.offered) continue;
        const { content, ...shown } = describePending(scope, entry);
        scope.lanes.revise(entry, { offered: false });
        // Nobody could answer for a corrupt one, so it runs out of check-backs and is parked.
        if (content) taken.push({ ...shown, content, hold: entry.hold });
      }
      return () => taken;
    },
  };
}
