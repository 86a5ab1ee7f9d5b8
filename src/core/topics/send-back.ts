import type { Lease } from '../consuming/consumer.ts';
import { wantGroup } from '../engine/groups.ts';
import type { Operation } from '../engine/requests.ts';
import type { SendBack } from './types.ts';

/** As in RocketMQ, a level past the last means the last. */
export function sendBack(lease: Lease, how: SendBack): Operation<void> {
  const { entry } = lease;
  return {
    bytes: entry.ref.bytes,
    prepare(wants): void {
      wants.contents.set(entry.ref.address, entry.ref);
      wantGroup(wants, entry);
      lease.vacate();
    },
    decide({ settling, time: { delayLevelsMs } }) {
      if (typeof how === 'string') settling.settle(entry, how === 'next-level' ? 'reject' : how);
      else settling.settle(entry, delayLevelsMs[Math.min(how.level, delayLevelsMs.length) - 1] as number);
      return () => {};
    },
  };
}
