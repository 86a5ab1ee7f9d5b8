import type { PendingMessage } from '../../src/core/control/types.ts';
import type { Session } from '../../src/core/session.ts';
import { UNCONSUMED } from './history.ts';
import type { Stage } from './stage.ts';

/** An idle node notices within a heartbeat that the database's clock has moved. */
const OVERDUE_MS = 3000;
const QUIET_MS = 500;

/** Compares each node's counts with its scan, and looks for what is stuck. Returns what is pending. */
export async function audit(stage: Stage): Promise<PendingMessage[]> {
  const { world, database, nodes, problems } = stage;
  let pending: PendingMessage[] = [];
  for (const node of nodes) {
    for (;;) {
      const startedAt = world.now;
      const { session } = node;
      if (!session) throw new Error(`${node.name} has not joined, long after the last fault`);
      const found = await world.within(node, () => lookThrough(session));
      // Counts and a scan agree only while nothing moves.
      if (database.lastCommitAt < startedAt - QUIET_MS) {
        problems.push(...found.problems.map((problem) => `${problem}, on ${node.name} at ${startedAt}`));
        pending = found.pending;
        break;
      }
      await world.sleep(QUIET_MS);
    }
  }
  return pending;
}

async function lookThrough({ control }: Session): Promise<{ pending: PendingMessage[]; problems: string[] }> {
  const { now, totals, queues } = await control.overview();
  const pending: PendingMessage[] = [];
  const problems: string[] = [];
  for (const state of ['scheduled', 'held', 'parked'] as const) {
    const found: PendingMessage[] = [];
    let cursor: string | undefined;
    do {
      const page = await control.list({ state }, { limit: 500, cursor });
      found.push(...page.items);
      cursor = page.next;
    } while (cursor);
    if (found.length !== totals[state])
      problems.push(`miscounted: ${totals[state]} ${state}, and ${found.length} found`);
    const overdue = state === 'scheduled' ? found.filter(({ dueAt }) => dueAt < now - OVERDUE_MS) : [];
    if (overdue.length > 0) problems.push(`stuck: ${overdue.length} are overdue`);
    pending.push(...found);
  }
  for (const { definition, ready, leased } of queues) {
    if (!UNCONSUMED.includes(definition.name) && ready + leased > 0)
      problems.push(`stuck: ${ready} ready and ${leased} leased in ${definition.name}`);
  }
  return { pending, problems };
}
