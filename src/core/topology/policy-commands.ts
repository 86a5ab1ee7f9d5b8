import { Refusal } from '../errors.ts';
import { NAME_BYTES_MAX } from '../limits.ts';
import { quote } from '../time/typed.ts';
import { describe } from './arguments.ts';
import type { Edit } from './edit.ts';
import {
  INERT_POLICY_KEYS,
  POLICIES,
  POLICY_KEYS,
  POLICY_TARGETS,
  type Policy,
  type PolicyDefinition,
  type PolicyRecord,
  policyOf,
  ranked,
  successionOf,
} from './policy.ts';
import { requireRoomForPolicies } from './policy-budget.ts';
import { queueRulesOf } from './queue-rules.ts';
import { forgetUse, noteUse } from './queue-use.ts';
import type { Vhost } from './topology.ts';

const POLICIES_MAX = 1000;

export interface PolicyOptions {
  readonly pattern: string;
  /** One of `POLICY_TARGETS`; `all` if it is left out. */
  readonly applyTo?: string | undefined;
  readonly priority?: number | undefined;
  readonly definition: Readonly<Record<string, unknown>>;
}

export const isPolicyKey = (key: string): boolean => POLICY_KEYS.includes(key) || INERT_POLICY_KEYS.includes(key);

/** Returns whether it is new. */
export function putPolicy(edit: Edit, vhostName: string, name: string, options: PolicyOptions): boolean {
  const vhost = edit.topology.vhost(vhostName);
  const { record, after } = withPolicy(vhost, name, options);
  edit.put(POLICIES.entry(vhostName, name, record));
  retimeExpiry(edit, vhost, after);
  return after.length > vhost.policies.length;
}

/** Checks it, and gives the policies that the vhost would then have. */
export function withPolicy(
  vhost: Vhost,
  name: string,
  options: PolicyOptions,
): { record: PolicyRecord; after: readonly Policy[] } {
  const vhostName = vhost.name;
  const { pattern, applyTo: target = 'all', priority = 0 } = options;
  const invalid = (why: string): Refusal =>
    new Refusal('invalid-argument', `invalid ${describe('policy', { vhost: vhostName, name })}: ${why}`);
  if (name === '' || Buffer.byteLength(name) > NAME_BYTES_MAX) {
    throw new Refusal('invalid-argument', `a policy needs a name of 1 to ${NAME_BYTES_MAX} bytes`);
  }
  const applyTo = POLICY_TARGETS.find((candidate) => candidate === target);
  if (!applyTo) throw invalid(`it cannot apply to ${quote(target)}; use one of ${POLICY_TARGETS.join(', ')}`);
  if (!Number.isSafeInteger(priority)) throw invalid('its priority must be a whole number');
  const unknown = Object.keys(options.definition).find((key) => !isPolicyKey(key));
  if (unknown !== undefined) {
    const meant = unknown.replace(/^x-/, '').replaceAll('_', '-');
    const remedy = isPolicyKey(meant) ? `write "${meant}"` : `the keys are ${POLICY_KEYS.join(', ')}`;
    throw invalid(`Tarry cannot honour the key ${quote(unknown)}; ${remedy}`);
  }
  const record = { pattern, applyTo, priority, definition: options.definition as PolicyDefinition };
  const policy = policyOf(vhostName, name, record);

  const others = vhost.policies.filter((other) => other.name !== name);
  if (others.length >= POLICIES_MAX) {
    throw new Refusal('limit-exceeded', `vhost '${vhostName}' has its limit of ${POLICIES_MAX} policies: delete one`);
  }
  const after = ranked([...others, policy]);
  requireRoomForPolicies(vhost, after);
  return { record, after };
}

export function deletePolicy(edit: Edit, vhostName: string, name: string): void {
  const vhost = edit.topology.vhost(vhostName);
  const policy = requirePolicy(vhost, name);
  edit.drop(POLICIES.entry(vhostName, name, policy));
  const others = vhost.policies.filter((other) => other !== policy);
  retimeExpiry(edit, vhost, others);
}

export function requirePolicy(vhost: Vhost, name: string): Policy {
  const policy = vhost.policies.find((candidate) => candidate.name === name);
  if (!policy) throw new Refusal('not-found', `no ${describe('policy', { vhost: vhost.name, name })}`);
  return policy;
}

/** A queue whose `expires` changes counts as used now. Its deadline is stored, so it moves in the same commit. */
function retimeExpiry({ attempt }: Edit, vhost: Vhost, after: readonly Policy[]): void {
  if (![...vhost.policies, ...after].some(({ settings }) => settings.expiresMs !== undefined)) return;
  const successor = successionOf(vhost.policies, after);
  for (const queue of vhost.queues.values()) {
    const policy = successor(queue);
    if (policy === queue.policy) continue;
    const rules = queueRulesOf(queue.definition, policy?.settings);
    if (rules.expiresMs === queue.rules.expiresMs) continue;
    forgetUse(attempt, queue);
    if (queue.consumers.size === 0) noteUse(attempt, { id: queue.id, rules });
  }
}
