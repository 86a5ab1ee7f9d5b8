/* Matches a vhost's names against a change of policy in slices, so that the step which makes it has the answers. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { newForecast, type Policy, successionOf } from './policy.ts';
import { lengthToMatch } from './policy-budget.ts';
import { indexOf } from './policy-index.ts';
import type { Vhost } from './topology.ts';

const STEPS_PER_TURN = 200_000;

const lastChanges = new WeakMap<Vhost, Promise<unknown>>();

/**
 * Calls `change` once the names have been matched against `policies()`, if any. Changes take turns, because each would spoil
 * the forecast of another.
 */
export function afterForecast<T>(
  vhost: Vhost,
  policies: () => readonly Policy[] | undefined,
  change: () => Promise<T>,
): Promise<T> {
  const run = (): Promise<T> => forecast(vhost, policies()).then(change);
  const done = (lastChanges.get(vhost) ?? Promise.resolve()).then(run, run);
  lastChanges.set(vhost, done);
  return done;
}

async function forecast(vhost: Vhost, after: readonly Policy[] | undefined): Promise<void> {
  if (!after) return;
  const before = vhost.policies;
  const successor = successionOf(before, after);
  const winners = newForecast(before, after);
  const { weight } = indexOf(after);
  let steps = 0;
  for (const all of [vhost.exchanges, vhost.queues]) {
    for (const governed of all.values()) {
      // Another node has changed them.
      if (vhost.policies !== before) return;
      winners.set(governed.definition, successor(governed)?.name);
      steps += weight * lengthToMatch(governed.name);
      if (steps < STEPS_PER_TURN) continue;
      steps = 0;
      await nextTurn();
    }
  }
}
