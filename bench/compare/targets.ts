import type { EntrantId } from '../contenders/entrants.ts';
import type { Settings } from '../options.ts';
import { BACKLOG_LATENESS, BURST, KEYED, RESTART, type Row, ratioOf, SCHEDULE, UNDELAYED } from './rows.ts';
import type { Measurement } from './session.ts';

export interface Verdict {
  readonly figure: string;
  readonly peer: string;
  /** The least ratio that will do. */
  readonly needed: number;
  /** Both are undefined if it was not measured. */
  readonly ratio: number | undefined;
  readonly holds: boolean | undefined;
}

/** How many times better than a peer Tarry means to do. */
const TARGETS: readonly [row: Row, peer: EntrantId | 'plugin', needed: number, peerRow?: Row][] = [
  [SCHEDULE.rate, 'plugin', 5],
  [SCHEDULE.cpu, 'plugin', 5],
  [SCHEDULE.rate, 'rabbitmq', 2.5],
  [SCHEDULE.rate, 'sorted-set', 1],
  // The plugin has no keys.
  [KEYED.rate, 'plugin', 2.5, SCHEDULE.rate],
  [KEYED.rate, 'bullmq', 2.5],
  [BURST.rate, 'plugin', 3],
  [BURST.rate, 'beanstalkd', 1.5],
  [UNDELAYED.rate, 'rabbitmq', 2],
  [BACKLOG_LATENESS.p99, 'plugin', 50],
  [BACKLOG_LATENESS.p99, 'bullmq', 10],
  [RESTART, 'plugin', 8],
  [RESTART, 'sorted-set', 1],
  [RESTART, 'bullmq', 1],
];

export function judge(contenders: readonly Measurement[], { method }: Settings): Verdict[] {
  const find = (id: EntrantId): Measurement | undefined => contenders.find((contender) => contender.id === id);
  const tarry = find('tarry');
  const plugin = method === 'x-delay' ? find('url') : undefined;
  return TARGETS.map(([row, peer, needed, peerRow]) => {
    const theirs = peer === 'plugin' ? plugin : find(peer);
    const ratio = tarry && theirs && ratioOf(row, tarry, theirs, peerRow);
    return { figure: row.title, peer, needed, ratio, holds: ratio === undefined ? undefined : ratio >= needed };
  });
}
