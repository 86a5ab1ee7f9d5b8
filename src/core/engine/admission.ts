/* Whether a message may join the schedule: the sender's rights over the one that it would push out, and the vhost's limits. */

import type { Rights } from '../access/rights.ts';
import { Refusal } from '../errors.ts';
import type { Content } from '../message/content.ts';
import { type LaneId, UNNUMBERED } from '../message/entry.ts';
import { FRONT_QUEUE } from '../message/labels.ts';
import { laneOf, lanePrefixOf } from '../topology/lane.ts';
import type { Topology } from '../topology/topology.ts';
import { DEFAULT_LIMITS, limitOf } from '../topology/vhost-rules.ts';
import type { Lanes } from './lanes.ts';
import type { MayTouch } from './requests.ts';
import type { Attempt } from './step.ts';

/** A message that has a key. */
interface Holder {
  readonly lane: LaneId;
  readonly onlyQueue: string | undefined;
  readonly content: Content;
}

export class Admission {
  /** Of the messages that have been read to judge a key. A small cancel can name a large one. */
  judgedBytes = 0;
  readonly #attempt: Attempt;
  readonly #topology: Topology;
  readonly #lanes: Lanes;
  /** By vhost, for those that have a limit: how many more fit. What leaves in this step makes room in the next. */
  readonly #room = new Map<string, number>();
  /** Keys of messages that have been admitted, and may not have been placed yet. */
  readonly #claimed = new Map<string, Holder>();
  /** Lanes that were empty until this step admitted a message, and by vhost how many. */
  readonly #opened = new Map<LaneId, true>();
  readonly #openedIn = new Map<string, number>();
  readonly #storedLanes = new Map<string, number>();
  /** Oldest first. */
  readonly #undo: (() => void)[] = [];

  constructor(attempt: Attempt, topology: Topology, lanes: Lanes) {
    this.#attempt = attempt;
    this.#topology = topology;
    this.#lanes = lanes;
  }

  /** Says whether the key is in use. The refusal does not name a destination that the sender may know nothing of. */
  requireKey(rights: Rights, key: string): boolean {
    const lane = this.#lanes.byKey(key)?.lane ?? this.#claimed.get(key)?.lane;
    if (lane === undefined || rights.maySchedule(laneOf(lane))) return lane !== undefined;
    throw keyRefused(rights);
  }

  /** A client of the front has no rights here, so it may touch only what the upstream would have let it publish. */
  requireFrontKey(rights: Rights, key: string, mayTouch: MayTouch): void {
    const attempt = this.#attempt;
    const claimed = this.#claimed.get(key);
    if (claimed && !(claimed.onlyQueue === FRONT_QUEUE && mayTouch(claimed.content))) throw keyRefused(rights);
    const pending = this.#lanes.byKey(key);
    if (!pending) return;
    if (pending.onlyQueue !== FRONT_QUEUE) throw keyRefused(rights);
    const fresh = pending.seq === UNNUMBERED && attempt.changes.contents.findLast(({ ref }) => ref === pending.ref);
    this.judgedBytes += pending.ref.bytes;
    const content = fresh || attempt.content(pending.ref);
    if (content ? !mayTouch(content) : !attempt.spoiled) throw keyRefused(rights);
  }

  /** Takes nothing. More than the whole limit needs only an empty vhost. */
  requireRoom(vhost: string, messages: number): void {
    this.#roomAfter(vhost, Math.max(1, Math.min(messages, limitOf(this.#topology.registry, vhost, 'pending'))));
  }

  admit(rights: Rights, lanes: readonly LaneId[], key: string | undefined): void {
    const replaces = key !== undefined && this.requireKey(rights, key);
    const { vhost } = rights;
    const { view } = this.#attempt;
    const opening = lanes.filter((lane) => !view.holdsPending(lane) && !this.#opened.has(lane));
    if (opening.length > 0) this.#requireLanes(vhost, opening.length);
    if (!replaces) this.#takeRoom(vhost, lanes.length);
    if (opening.length === 0) return;
    for (const lane of opening) this.#set(this.#opened, lane, true);
    this.#set(this.#openedIn, vhost, (this.#openedIn.get(vhost) ?? 0) + opening.length);
  }

  /** For a message that is placed only after others have been checked. */
  claim(key: string, holder: Holder): void {
    this.#set(this.#claimed, key, holder);
  }

  /** If `check` throws, what it has admitted gives its room back. */
  allOrNothing<T>(check: () => T): T {
    const before = this.#undo.length;
    try {
      return check();
    } catch (error) {
      for (const undo of this.#undo.splice(before).reverse()) undo();
      throw error;
    }
  }

  #takeRoom(vhost: string, messages: number): void {
    const room = this.#roomAfter(vhost, messages);
    if (room !== undefined) this.#set(this.#room, vhost, room);
  }

  /** Undefined if there is no limit. */
  #roomAfter(vhost: string, messages: number): number | undefined {
    const limit = limitOf(this.#topology.registry, vhost, 'pending');
    if (limit === DEFAULT_LIMITS.pending) return undefined;
    const room = (this.#room.get(vhost) ?? limit - this.#attempt.view.countPending(lanePrefixOf(vhost))) - messages;
    if (room < 0) {
      throw new Refusal('limit-exceeded', `vhost '${vhost}' has reached its limit of ${limit} pending messages`);
    }
    return room;
  }

  #requireLanes(vhost: string, more: number): void {
    const { view } = this.#attempt;
    const limit = limitOf(this.#topology.registry, vhost, 'lanes');
    const added = (this.#openedIn.get(vhost) ?? 0) + more;
    // Far from the limit, nothing has to be counted.
    if (view.lanesAtMost + added <= limit) return;
    const stored = this.#storedLanes.get(vhost) ?? view.countLanes(lanePrefixOf(vhost));
    this.#storedLanes.set(vhost, stored);
    if (stored + added <= limit) return;
    const remedy = 'send to fewer queues and exchanges, cancel what is stale, or raise the limit';
    throw new Refusal('limit-exceeded', `vhost '${vhost}' has reached its limit of ${limit} lanes: ${remedy}`);
  }

  #set<K, V>(map: Map<K, V>, key: K, value: V): void {
    const before = map.get(key);
    this.#undo.push(() => (before === undefined ? map.delete(key) : map.set(key, before)));
    map.set(key, value);
  }
}

function keyRefused({ user }: Rights): Refusal {
  const why = `the key belongs to a message whose destination user '${user}' has no write access to`;
  return new Refusal('access-refused', why);
}
