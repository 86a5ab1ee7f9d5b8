/* The rules of a queue: delivery, TTL and length limits. */
import { type Consumer, type Delivery, Lease } from '../consuming/consumer.ts';
import { Rota, type Taken } from '../consuming/rota.ts';
import type { Window } from '../consuming/window.ts';
import type { Content } from '../message/content.ts';
import {
  type Leased,
  type Loaded,
  NEVER,
  NO_NODE,
  type NodeId,
  type QueueId,
  type Ready,
  type Seat,
  UNNUMBERED,
} from '../message/entry.ts';
import type { DeathReason, Message } from '../message/journey.ts';
import { FRONT_QUEUE, groupIn, NO_GROUP, numberedGroupIn } from '../message/labels.ts';
import { deadline, ttlOf } from '../message/timing.ts';
import { priorityIn } from '../topology/queue-rules.ts';
import { isOrdered } from '../topology/topic-rules.ts';
import type { Queue } from '../topology/topology.ts';
import type { Groups } from './groups.ts';
import type { Parking } from './parking.ts';
import { QueueDraft } from './queue-draft.ts';
import { type Attempt, STEP } from './step.ts';

export interface Dying {
  readonly queue: Queue;
  readonly entry: Ready | Leased;
  readonly message: Message;
  readonly reason: DeathReason;
}

export interface LocalNode {
  readonly id: NodeId;
  readonly consumers: ReadonlyMap<string, Consumer>;
}

export interface QueueingParts {
  readonly attempt: Attempt;
  readonly node: LocalNode;
  readonly parking: Parking;
  readonly groups: Groups;
}

const HAND_OVER_MS = 1000;

type Intact = { readonly entry: Ready; readonly content: Content };

/** The expiration of a front message is for the upstream's queues, and starts there. */
function ttlIn({ name, rules }: Queue, message: Message): number {
  return name === FRONT_QUEUE ? NEVER : Math.min(rules.ttlMs, ttlOf(message));
}

function groupOf(queue: Queue, { properties: { headers } }: Content): number {
  // The front's sink keeps every order, and a group would only make its batches small.
  if (queue.name === FRONT_QUEUE) return NO_GROUP;
  return groupIn(headers) || (isOrdered(queue) ? numberedGroupIn(headers) : NO_GROUP);
}

/** A consumer group may have become ordered since the message came. */
function regrouped(queue: Queue, head: Intact): Intact {
  if (head.entry.group !== NO_GROUP || !isOrdered(queue)) return head;
  return { content: head.content, entry: { ...head.entry, group: groupOf(queue, head.content) } };
}

export class Queueing {
  /** Messages that have left their queues and are yet to be dead-lettered, oldest first. */
  readonly dying: Dying[] = [];
  readonly deliveries: { readonly consumer: Consumer; readonly delivery: Delivery }[] = [];
  readonly taken: Taken = new Map();
  /** Queues that may still have both messages and a consumer with room. */
  readonly hungry: QueueId[] = [];
  /** How many messages each queue is left with that could be delivered. */
  readonly stocked = new Map<QueueId, number>();
  /** Queues still over their limit, because the step could not see enough of their heads to drop them. */
  readonly overfull = new Set<QueueId>();
  readonly #attempt: Attempt;
  readonly #node: LocalNode;
  readonly #parking: Parking;
  readonly #groups: Groups;
  readonly #drafts = new Map<Queue, QueueDraft>();

  constructor({ attempt, node, parking, groups }: QueueingParts) {
    this.#attempt = attempt;
    this.#node = node;
    this.#parking = parking;
    this.#groups = groups;
  }

  /** The queues that the step has dealt with so far. */
  get touched(): Iterable<Queue> {
    return this.#drafts.keys();
  }

  /** Whether it would fit without refusing or dropping anything. */
  hasRoom(queue: Queue, content: Content): boolean {
    return !queue.rules.limited || this.#draft(queue).hasRoomFor(content.ref.bodyBytes);
  }

  /** Returns false if the queue is full and refuses the message. */
  enqueue(queue: Queue, message: Message): boolean {
    const { rules } = queue;
    const { content } = message;
    const draft = this.#draft(queue);
    this.dispatch(queue);
    const ttlMs = ttlIn(queue, message) || this.#handOverMs(queue);
    const entry = this.#readyEntry(queue, message, UNNUMBERED, ttlMs);
    if (rules.overflow !== 'drop-head' && !this.hasRoom(queue, content)) {
      if (rules.overflow === 'reject-publish-dlx') this.dying.push({ queue, entry, message, reason: 'maxlen' });
      return false;
    }
    // A waiting consumer comes before a TTL or a length limit of 0.
    const consumer =
      this.#groups.isBusy(entry) || queue.group?.fillsBelow !== undefined ? undefined : draft.rota.next();
    if (consumer && draft.available === 0) this.#deliver(draft, consumer, { entry, content });
    else if (ttlMs === 0) this.dying.push({ queue, entry, message, reason: 'expired' });
    else {
      draft.add({ entry, content });
      this.trim(queue);
    }
    return true;
  }

  /** Puts a lease back in its old place. One that never reached its consumer does not count as a delivery. */
  requeue(queue: Queue, leased: Leased, content: Content, wasSent: boolean): void {
    const { seq, ref, journey, priority, expiresAt, group } = leased;
    const deliveries = wasSent ? leased.deliveries : leased.deliveries - 1;
    const entry: Ready = {
      state: 'ready',
      seq,
      ref,
      journey,
      queue: queue.id,
      priority,
      expiresAt,
      deliveries,
      group,
      blocked: false,
    };
    this.#groups.comesBack(entry);
    this.putBack(queue, { entry, content });
  }

  /** Puts a retry back in its old place, whatever the length limit, and starts its TTL again. */
  resume(queue: Queue, seat: Seat, message: Message): void {
    const entry = this.#readyEntry(queue, message, seat.seq, Math.max(1, ttlIn(queue, message)));
    this.#groups.comesBack(entry);
    this.putBack(queue, { entry, content: message.content });
  }

  /** Puts a retained message in the place that it would have had. No overflow rule refuses it. */
  insert(queue: Queue, seq: number, message: Message): void {
    const entry = this.#readyEntry(queue, message, seq, Math.max(1, ttlIn(queue, message)));
    this.putBack(queue, { entry, content: message.content });
    this.trim(queue);
  }

  putBack(queue: Queue, ready: Intact): void {
    this.#draft(queue).add(ready);
  }

  expire(queue: Queue, loaded: Loaded<Ready>): void {
    if (this.#draft(queue).pluck(loaded.entry)) this.#kill(queue, loaded, 'expired');
  }

  /** Drops from the head until the queue is within its limits, if that is its overflow rule. */
  trim(queue: Queue): void {
    if (!queue.rules.limited || queue.rules.overflow !== 'drop-head') return;
    const draft = this.#draft(queue);
    while (draft.overLimit && draft.available > 0) {
      const head = draft.shift();
      if (!head) {
        this.overfull.add(queue.id);
        return;
      }
      this.#kill(queue, head, head.entry.expiresAt <= this.#attempt.now ? 'expired' : 'maxlen');
    }
    this.overfull.delete(queue.id);
  }

  /** Hands ready messages to consumers while they have room. */
  dispatch(queue: Queue): void {
    const draft = this.#draft(queue);
    for (let consumer = draft.rota.next(); consumer; consumer = draft.rota.next()) {
      const head = this.#shiftDeliverable(draft);
      if (!head) return;
      this.#deliver(draft, consumer, head);
    }
  }

  /**
   * Leases the first messages to nobody in particular: until a deadline, or with `NEVER` to this node.
   * `stalled` means that there may be more which this step cannot see, so that the next should be asked.
   */
  get(queue: Queue, max: number, until: number): { deliveries: Delivery[]; remaining: number; stalled: boolean } {
    const draft = this.#draft(queue);
    const deliveries: Delivery[] = [];
    for (let bytes = 0; deliveries.length < max && bytes < STEP.heads.bytes; ) {
      const head = this.#shiftDeliverable(draft);
      if (!head) break;
      deliveries.push(this.#lease(queue, head, [], until));
      bytes += head.entry.ref.bytes;
    }
    // Filling may take longer than the receiver will wait.
    const stalled = queue.group?.fillsBelow === undefined && this.#mayHaveMore(draft);
    return { deliveries, remaining: draft.count, stalled };
  }

  /** Takes the first message out for good. It waits for its group only if others may be waiting before it. */
  take(queue: Queue): { head: Intact | undefined; stalled: boolean } {
    const draft = this.#draft(queue);
    const head = draft.count > draft.available ? this.#shiftDeliverable(draft) : this.#shiftLive(draft);
    if (head) this.#groups.leaves(head.entry, { wasOut: false });
    return { head, stalled: !head && this.#mayHaveMore(draft) };
  }

  dispatchAll(): void {
    for (const queue of this.#drafts.keys()) this.dispatch(queue);
  }

  finish(): void {
    // Before the arrivals, which in any one group came later than what was set aside.
    for (const id of this.#groups.finish()) {
      this.hungry.push(id);
      this.stocked.set(id, 1 + (this.stocked.get(id) ?? 0));
    }
    for (const draft of this.#drafts.values()) {
      const { id, rules } = draft.queue;
      if (this.overfull.has(id)) {
        // Doubling leaves room for what falls due before the next attempt, and for a limit in bytes.
        const count = 2 * (draft.headsUsed + Math.max(8, draft.count - rules.lengthMax));
        this.#attempt.wantHeads(id, Math.min(count, STEP.dropsPerQueue));
      }
      if (draft.rota.next() && draft.available > 0) this.hungry.push(id);
      if (draft.available > 0) this.stocked.set(id, draft.available + (this.stocked.get(id) ?? 0));
      draft.finish();
    }
  }

  /** A TTL of 0 means "only to a consumer that is waiting", and one on another node needs a moment to take it. */
  #handOverMs({ consumers }: Queue): number {
    for (const { node, active } of consumers.values()) if (active && node !== this.#node.id) return HAND_OVER_MS;
    return 0;
  }

  #mayHaveMore(draft: QueueDraft): boolean {
    return draft.available > 0 || (draft.count > 0 && this.#groups.anyLeft);
  }

  #draft(queue: Queue): QueueDraft {
    let draft = this.#drafts.get(queue);
    if (!draft) {
      draft = new QueueDraft(queue, new Rota(queue, this.#node.consumers, this.taken), this.#attempt);
      this.#drafts.set(queue, draft);
    }
    return draft;
  }

  #readyEntry(queue: Queue, { content, journey }: Message, seq: number, ttlMs: number): Ready {
    const group = groupOf(queue, content);
    return {
      state: 'ready',
      seq,
      ref: content.ref,
      journey,
      queue: queue.id,
      // A priority would let a message overtake its own group.
      priority: group === NO_GROUP ? priorityIn(queue.rules, content.properties.get('priority')) : 0,
      expiresAt: ttlMs === NEVER ? NEVER : deadline(this.#attempt.now, ttlMs),
      deliveries: journey.retry?.deliveries ?? 0,
      group,
      blocked: false,
    };
  }

  #shiftDeliverable(draft: QueueDraft): Intact | undefined {
    for (let head = this.#shiftLive(draft); head; head = this.#shiftLive(draft)) {
      if (head.entry.group === NO_GROUP) return head;
      // Asking after all their groups at once spares an attempt for each.
      for (const { entry } of draft.headsOnce()) this.#groups.isBusy(entry);
      if (!this.#groups.isBusy(head.entry)) return head;
      draft.countBlocked(head.entry);
      this.#groups.setAside(head.entry);
    }
    if (draft.hasBlocked && draft.available > 0)
      this.#attempt.wantHeads(draft.queue.id, Math.min(16 * draft.headsUsed, STEP.heads.count));
    return undefined;
  }

  #shiftLive(draft: QueueDraft): Intact | undefined {
    const below = draft.queue.group?.fillsBelow;
    for (let head = draft.shift(below); head; head = draft.shift(below)) {
      if (head.content && head.entry.expiresAt > this.#attempt.now) return regrouped(draft.queue, head as Intact);
      this.#kill(draft.queue, head, 'expired');
    }
    return undefined;
  }

  #kill(queue: Queue, { entry, content }: Loaded<Ready>, reason: DeathReason): void {
    if (entry.blocked) this.#groups.pluck(entry);
    else this.#groups.leaves(entry, { wasOut: false });
    if (content) this.dying.push({ queue, entry, message: { content, journey: entry.journey }, reason });
    else this.#parking.parkFor(queue, entry, 'corrupt');
  }

  #deliver(draft: QueueDraft, consumer: Consumer, ready: Intact): void {
    const windows = draft.rota.serve(consumer, ready.entry.ref.bytes);
    this.deliveries.push({ consumer, delivery: this.#lease(draft.queue, ready, windows, NEVER) });
  }

  #lease({ id, rules }: Queue, { entry, content }: Intact, windows: readonly Window[], until: number): Delivery {
    const { seq, ref, journey, priority, expiresAt, deliveries, group } = entry;
    const leased: Leased = {
      state: 'leased',
      seq,
      ref,
      journey,
      queue: id,
      priority,
      expiresAt,
      deliveries: deliveries + 1,
      group,
      node: until === NEVER ? this.#node.id : NO_NODE,
      deadline: until,
      extended: false,
    };
    this.#attempt.changes.added.push(leased);
    this.#attempt.minutes.note({ type: 'delivered', entry: leased });
    this.#groups.goesOut(leased);
    return {
      lease: new Lease(leased, windows),
      content,
      journey,
      deliveryCount: rules.type === 'quorum' ? deliveries : 0,
      attempt: rules.retry.delays || journey.retry ? deliveries + 1 : 0,
      redelivered: deliveries > 0,
    };
  }
}
