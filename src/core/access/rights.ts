/* The one check of what a user may do in a vhost. Every protocol comes through here. */
import { Refusal } from '../errors.ts';
import { FRONT_QUEUE } from '../message/labels.ts';
import { describe } from '../topology/arguments.ts';
import type { Lane } from '../topology/lane.ts';
import { DEFAULT_EXCHANGE, EVERYTHING, grantsNothing, type Permission, patternsOf, type Right } from './permission.ts';

export const ROLES = ['administrator', 'monitoring', 'policymaker', 'management'] as const;
export type Role = (typeof ROLES)[number];
export type Resource = Pick<Lane, 'kind' | 'name'>;

/** For all the names of a listing or a batch, during which nothing else runs. */
const MATCH_STEPS_MAX = 20_000_000;

/** What a user has been granted at this moment. A change shows at once, also in sessions that are open. */
export interface Grants {
  readonly permission: Permission;
  /** Asked for every publish, so it must be quick. */
  matches(right: Right, name: string): boolean;
  /** Those of its patterns, as of the last match. */
  readonly recentSteps: number;
  /** An administrator has every role, and any role includes `management`. */
  hasRole(role: Role): boolean;
}

/** For the broker's own parts, and for the process that embeds it. */
export const ALL_GRANTS: Grants = { permission: EVERYTHING, matches: () => true, recentSteps: 0, hasRole: () => true };

/** For work that goes on after its caller has gone. */
export function fixedGrants(permission: Permission): Grants {
  const patterns = patternsOf(permission);
  return {
    permission,
    matches: (right, name) => patterns[right].test(name),
    get recentSteps(): number {
      return patterns.recentSteps;
    },
    hasRole: () => false,
  };
}

export function lacksRole(user: string, role: Role): Refusal {
  return new Refusal('access-refused', `user '${user}' needs the ${role} role for this`);
}

export class Rights {
  readonly user: string;
  readonly vhost: string;
  readonly #grants: Grants;

  constructor(user: string, vhost: string, grants: Grants) {
    this.user = user;
    this.vhost = vhost;
    this.#grants = grants;
  }

  get permission(): Permission {
    return this.#grants.permission;
  }

  may(right: Right, { kind, name }: Resource): boolean {
    if (kind === 'queue' && this.#isBarredFrom(name)) return false;
    return this.#grants.matches(right, kind === 'exchange' && name === '' ? DEFAULT_EXCHANGE : name);
  }

  require(right: Right, resource: Resource): void {
    this.requireStepsLeft();
    if (!this.may(right, resource)) throw this.#refusal(right, resource);
  }

  /** Whether it may schedule, cancel and replace there. The default exchange leads to every queue. */
  maySchedule(lane: Resource): boolean {
    if (this.may('write', lane)) return true;
    return lane.kind === 'queue' && !this.#isBarredFrom(lane.name) && this.#grants.matches('write', DEFAULT_EXCHANGE);
  }

  requireSchedule(lane: Resource): void {
    this.requireStepsLeft();
    if (!this.maySchedule(lane)) throw this.#refusal('write', lane);
  }

  /** For work that names no destination, but would still be stored. */
  requireAnyWrite(): void {
    if (!grantsNothing(this.permission.write)) return;
    throw new Refusal('access-refused', `user '${this.user}' has no write access in vhost '${this.vhost}'`);
  }

  /** Its name and counts. Messages, their ids and their keys take `read`. It refuses a listing that takes too long. */
  maySee(resource: Resource): boolean {
    this.requireStepsLeft();
    return this.hasRole('monitoring') || this.may('read', resource);
  }

  requireSee(resource: Resource): void {
    if (!this.maySee(resource)) throw this.#refusal('read', resource);
  }

  /** Keeps heavy patterns and many long names from stalling the broker. */
  requireStepsLeft(): void {
    if (this.#grants.recentSteps <= MATCH_STEPS_MAX) return;
    throw new Refusal(
      'limit-exceeded',
      `the permission patterns of user '${this.user}' take over the limit of ${MATCH_STEPS_MAX} steps for these names: simplify them, or begin them with ^`,
    );
  }

  hasRole(role: Role): boolean {
    return this.#grants.hasRole(role);
  }

  requireRole(role: Role): void {
    if (!this.hasRole(role)) throw lacksRole(this.user, role);
  }

  /** No pattern opens the front's queue, which holds the messages of all the upstream's users. */
  #isBarredFrom(queue: string): boolean {
    return queue === FRONT_QUEUE && !this.hasRole('administrator');
  }

  #refusal(right: Right, { kind, name }: Resource): Refusal {
    const subject = describe(kind, { vhost: this.vhost, name: name || DEFAULT_EXCHANGE });
    return new Refusal('access-refused', `${right} access to ${subject} refused for user '${this.user}'`);
  }
}
