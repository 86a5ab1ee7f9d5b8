/* Changes to a vhost's limits, its tracing switch and its release rules. */
import { Refusal } from '../errors.ts';
import { NAME_BYTES_MAX } from '../limits.ts';
import { quote } from '../time/typed.ts';
import type { Edit } from './edit.ts';
import { type Lane, laneId } from './lane.ts';
import type { Register } from './registry.ts';
import { DEFAULT_LIMITS, LIMITS, RELEASE_RULES, TRACING, type VhostLimits } from './vhost-rules.ts';

export const TRACE_RETENTION_MS = { min: 1000, usual: 86_400_000, max: 90 * 86_400_000 } as const;
const RATE_MAX = 1_000_000;
const RELEASE_RULES_MAX = 10_000;

/** Null takes a limit back to its default. What is left out stays. */
export type LimitChanges = { readonly [K in keyof VhostLimits]?: number | null | undefined };

/** What is left out stays. Null takes the rate away. */
export interface ReleaseChange {
  readonly paused?: boolean | undefined;
  readonly perSecond?: number | null | undefined;
}

export function setLimits(edit: Edit, vhost: string, changes: LimitChanges): void {
  for (const [name, value] of Object.entries(changes)) {
    if (!Object.hasOwn(DEFAULT_LIMITS, name)) {
      const known = Object.keys(DEFAULT_LIMITS).join(', ');
      throw new Refusal('invalid-argument', `there is no limit called ${quote(name)}: use one of ${known}`);
    }
    if (value !== null && value !== undefined) requireWhole(`the limit on ${name}`, value, 0, Number.MAX_SAFE_INTEGER);
  }
  amend(edit, LIMITS, vhost, '', changes);
}

/** Undefined switches it off. */
export function setTracing(edit: Edit, vhost: string, retentionMs: number | undefined): void {
  const { min, max } = TRACE_RETENTION_MS;
  if (retentionMs !== undefined && !(retentionMs >= min && retentionMs <= max)) {
    throw new Refusal('invalid-argument', 'history can be kept for between 1 second and 90 days');
  }
  amend(edit, TRACING, vhost, '', { retentionMs: retentionMs ?? null });
}

/** Lanes that were resumed during an earlier pause are paused again. */
export function pauseAll(edit: Edit, vhost: string): void {
  setVhostRelease(edit, vhost, { paused: true });
}

/** A lane that was paused by name stays so when the vhost is resumed. */
export function setVhostRelease(edit: Edit, vhost: string, { paused, perSecond }: ReleaseChange): void {
  checkRate(perSecond);
  amend(edit, RELEASE_RULES, vhost, '', { paused: paused === false ? null : paused, perSecond });
  if (paused === undefined) return;
  for (const [lane, rule] of edit.topology.registry.inVhost(RELEASE_RULES, vhost)) {
    if (lane !== '' && rule.paused === false) amend(edit, RELEASE_RULES, vhost, lane, { paused: null });
  }
}

/** The lane need not exist, since it may be paused before its first message or after its exchange has gone. */
export function setLaneRelease(edit: Edit, lane: Lane, { paused, perSecond }: ReleaseChange): void {
  checkRate(perSecond);
  if (lane.name === '' || Buffer.byteLength(lane.name) > NAME_BYTES_MAX) {
    throw new Refusal(
      'invalid-argument',
      `a lane is a queue or an exchange, with a name of 1 to ${NAME_BYTES_MAX} bytes`,
    );
  }
  const rules = edit.topology.registry.inVhost(RELEASE_RULES, lane.vhost);
  // "Not paused" is worth storing only as an exception to a pause of the whole vhost.
  const change = { paused: paused === false && !rules.get('')?.paused ? null : paused, perSecond };
  const id = laneId(lane);
  if (amend(edit, RELEASE_RULES, lane.vhost, id, change) && !rules.has(id) && rules.size >= RELEASE_RULES_MAX) {
    const limit = `its limit of ${RELEASE_RULES_MAX} release rules`;
    throw new Refusal('limit-exceeded', `vhost '${lane.vhost}' has ${limit}: resume a lane, or set one rule for all`);
  }
}

function checkRate(perSecond: ReleaseChange['perSecond']): void {
  if (perSecond !== null && perSecond !== undefined) requireWhole('a rate per second', perSecond, 1, RATE_MAX);
}

export function requireWhole(what: string, value: number, min: number, max: number): void {
  if (Number.isInteger(value) && value >= min && value <= max) return;
  const range = max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`;
  throw new Refusal('invalid-argument', `${what} must be a whole number ${range}`);
}

/** Sets fields, and removes those that are null. A record with none is dropped. Returns whether there is one now. */
function amend<T extends object>(
  edit: Edit,
  register: Register<T>,
  vhost: string,
  name: string,
  changes: { readonly [K in keyof T]?: T[K] | null | undefined },
): boolean {
  const before = edit.topology.registry.get(register, vhost, name);
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const fields = [...new Map([...Object.entries(before ?? {}), ...given])].filter(([, value]) => value !== null);
  const entry = register.entry(vhost, name, Object.fromEntries(fields) as T);
  if (fields.length > 0) edit.put(entry);
  else if (before) edit.drop(entry);
  return fields.length > 0;
}
