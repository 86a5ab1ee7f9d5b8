/* The rule for a held message whose producer has stayed silent: it is asked, and asked again, and then the message is parked. */
import type { LaneId } from '../message/entry.ts';
import { idOf } from '../message/id.ts';
import { deadline } from '../message/timing.ts';
import type { Scope } from './scope.ts';

/** Returns the lanes that have new offers. However long the broker was down, that counts as one check-back. */
export function checkBack({ attempt, lanes, parking }: Scope): LaneId[] {
  const offered = new Set<LaneId>();
  for (const entry of attempt.view.dueChecks) {
    if (lanes.isGone(entry)) continue;
    const { hold, ref, journey, lane, dueAt, cause, key, onlyQueue } = entry;
    if (hold.checks < hold.checksMax) {
      const next = { ...hold, checks: hold.checks + 1, checkAt: deadline(attempt.now, hold.checkEveryMs) };
      attempt.minutes.note({ type: 'checked', entry: lanes.revise(entry, { hold: next, offered: true }) });
      offered.add(lane);
    } else {
      lanes.remove(entry);
      const whom = hold.producerGroup === undefined ? 'its producer' : `producer group '${hold.producerGroup}'`;
      const detail = `${whom} neither committed it nor rolled it back (check-backs: ${hold.checks})`;
      const names = { key, id: idOf(entry) };
      parking.park({ ref, journey, lane, dueAt, cause, detail, names }, 'unresolved', onlyQueue);
    }
  }
  return [...offered];
}
