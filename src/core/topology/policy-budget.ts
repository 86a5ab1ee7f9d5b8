/*
 * A start, or another node's change of policy, matches all of a vhost's names while nothing else runs. That takes at
 * most the names' length times the policies' weight, so whatever would raise that product too far is refused.
 */
import { Refusal } from '../errors.ts';
import type { Policy } from './policy.ts';
import { indexOf } from './policy-index.ts';
import type { Vhost } from './topology.ts';

const PARTS_MAX = 100_000;
/** Bounds a single declaration. */
const WEIGHT_MAX = 10_000;
const STEPS_MAX = 50_000_000;

const LIGHTEN = 'simplify or delete policies, or begin their patterns with ^ and a fixed text';

/** The place at its end takes steps too. */
export const lengthToMatch = (name: string): number => Buffer.byteLength(name) + 1;

export function requireRoomForPolicies(vhost: Vhost, ranked: readonly Policy[]): void {
  const parts = ranked.reduce((sum, policy) => sum + policy.parts, 0);
  if (parts > PARTS_MAX) refuse(vhost, `would have ${parts} parts, past the limit of ${PARTS_MAX}: shorten some`);
  const { weight } = indexOf(ranked);
  if (weight > WEIGHT_MAX) refuse(vhost, `would weigh ${weight}, past the limit of ${WEIGHT_MAX}: ${LIGHTEN}`);
  requireSteps(vhost, weight, vhost.nameBytes);
}

/** For a queue or an exchange that is new. */
export function requireRoomForName(vhost: Vhost, name: string): void {
  requireSteps(vhost, indexOf(vhost.policies).weight, vhost.nameBytes + lengthToMatch(name));
}

function requireSteps(vhost: Vhost, weight: number, nameBytes: number): void {
  if (weight * nameBytes <= STEPS_MAX) return;
  refuse(
    vhost,
    `would take over the limit of ${STEPS_MAX} steps (weight ${weight}, ${nameBytes} bytes of names): ${LIGHTEN}`,
  );
}

function refuse({ name }: Vhost, why: string): never {
  throw new Refusal('limit-exceeded', `the policy patterns of vhost '${name}' ${why}`);
}
