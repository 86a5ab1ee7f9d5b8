/* Whether a message may join the schedule: the sender's rights over the one that it would push out, and the vhost's limit. */
import type { Rights } from '../access/rights.ts';
import { Refusal } from '../errors.ts';
import type { LaneId } from '../message/entry.ts';
import { laneOf } from '../topology/lane.ts';
import type { Topology } from '../topology/topology.ts';
import { DEFAULT_LIMITS, limitOf } from '../topology/vhost-rules.ts';
import type { Lanes } from './lanes.ts';
import type { Attempt } from './step.ts';

export class Admission {
  readonly #attempt: Attempt;
  readonly #topology: Topology;
  readonly #lanes: Lanes;
  /** By vhost, for those that have a limit: how many more fit. What leaves in this step makes room in the next. */
  #room = new Map<string, number>();
  /** Keys of messages that have been admitted, and may not have been placed yet. */
  #claimed = new Map<string, LaneId>();

  constructor(attempt: Attempt, topology: Topology, lanes: Lanes) {
    this.#attempt = attempt;
    this.#topology = topology;
    this.#lanes = lanes;
  }

  /** Says whether the key is in use. The refusal does not name a destination that the sender may know nothing of. */
  requireKey(rights: Rights, key: string): boolean {
    const lane = this.#lanes.byKey(key)?.lane ?? this.#claimed.get(key);
    if (lane === undefined || rights.maySchedule(laneOf(lane))) return lane !== undefined;
    throw new Refusal(
      'access-refused',
      `the key belongs to a message whose destination user '${rights.user}' has no write access to`,
    );
  }

  admit(rights: Rights, lanes: readonly LaneId[], key: string | undefined): void {
    if (key !== undefined && this.requireKey(rights, key)) return;
    const { vhost } = rights;
    const limit = limitOf(this.#topology.registry, vhost, 'pending');
    if (limit !== DEFAULT_LIMITS.pending) {
      const room = (this.#room.get(vhost) ?? limit - this.#pendingIn(vhost)) - lanes.length;
      if (room < 0) {
        throw new Refusal('limit-exceeded', `vhost '${vhost}' has reached its limit of ${limit} pending messages`);
      }
      this.#room.set(vhost, room);
    }
  }

  /** For a message that is placed only after others have been checked. */
  claim(key: string, lane: LaneId): void {
    this.#claimed.set(key, lane);
  }

  /** If `check` throws, what it has admitted gives its room back. */
  allOrNothing<T>(check: () => T): T {
    const [room, claimed] = [new Map(this.#room), new Map(this.#claimed)];
    try {
      return check();
    } catch (error) {
      [this.#room, this.#claimed] = [room, claimed];
      throw error;
    }
  }

  #pendingIn(vhost: string): number {
    // A lane's id is an array in JSON that begins with its vhost.
    return this.#attempt.view.countPending(`[${JSON.stringify(vhost)},`);
  }
}
