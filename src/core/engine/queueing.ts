/* The rules of a queue: delivery, TTL, length limits and the delivery limit. */
import { type Consumer, type Delivery, Lease } from '../consuming/consumer.ts';
import { Rota, type Taken } from '../consuming/rota.ts';
import type { Window } from '../consuming/window.ts';
import type { Content } from '../message/content.ts';
import {
  type Leased,
  type Loaded,
  NEVER,
  type NodeId,
  type QueueId,
  type Ready,
  UNNUMBERED,
} from '../message/entry.ts';
import type { DeathReason, Message } from '../message/journey.ts';
import { present } from '../message/present.ts';
import { deadline, ttlOf } from '../message/timing.ts';
import { priorityIn } from '../topology/queue-rules.ts';
import type { Queue } from '../topology/topology.ts';
import type { Parking } from './parking.ts';
import { QueueDraft } from './queue-draft.ts';
import { type Attempt, STEP } from './step.ts';

export interface Dying {
  readonly queue: Queue;
  readonly message: Message;
  readonly reason: DeathReason;
}

export interface LocalNode {
  readonly id: NodeId;
  readonly consumers: ReadonlyMap<string, Consumer>;
}

type Intact = { readonly entry: Ready; readonly content: Content };

export class Queueing {
  /** Messages that have left their queues and are yet to be dead-lettered, oldest first. */
  readonly dying: Dying[] = [];
  readonly deliveries: { readonly consumer: Consumer; readonly delivery: Delivery }[] = [];
  readonly taken: Taken = new Map();
  /** Queues that still have both messages and a consumer with room. */
  readonly hungry: QueueId[] = [];
  /** Queues still over their limit, because the step could not see enough of their heads to drop them. */
  readonly overfull = new Set<QueueId>();
  readonly #attempt: Attempt;
  readonly #node: LocalNode;
  readonly #parking: Parking;
  readonly #drafts = new Map<Queue, QueueDraft>();

  constructor(attempt: Attempt, node: LocalNode, parking: Parking) {
    this.#attempt = attempt;
    this.#node = node;
    this.#parking = parking;
  }

  /** Returns false if the queue is full and refuses the message. */
  enqueue(queue: Queue, message: Message): boolean {
    const { rules } = queue;
    const { content, journey } = message;
    const draft = this.#draft(queue);
    this.dispatch(queue);
    if (rules.limited && rules.overflow !== 'drop-head' && !draft.hasRoomFor(content.ref.bodyBytes)) {
      if (rules.overflow === 'reject-publish-dlx') this.dying.push({ queue, message, reason: 'maxlen' });
      return false;
    }
    const ttlMs = Math.min(rules.ttlMs, ttlOf(message));
    const entry: Ready = {
      state: 'ready',
      seq: UNNUMBERED,
      ref: content.ref,
      journey,
      queue: queue.id,
      priority: priorityIn(rules, content.properties.get('priority')),
      expiresAt: ttlMs === NEVER ? NEVER : deadline(this.#attempt.now, ttlMs),
      deliveries: 0,
    };
    // A waiting consumer comes before a TTL or a length limit of 0.
    const consumer = draft.rota.next();
    if (consumer && draft.count === 0) this.#deliver(draft, consumer, { entry, content });
    else if (ttlMs === 0) this.dying.push({ queue, message, reason: 'expired' });
    else {
      draft.add({ entry, content });
      this.trim(queue);
    }
    return true;
  }

  /** Puts a lease back in its old place. One that never reached its consumer does not count as a delivery. */
  requeue(queue: Queue, leased: Leased, content: Content, wasSent: boolean): void {
    const { rules } = queue;
    const { seq, ref, journey, priority, expiresAt } = leased;
    const message = { content, journey };
    const deliveries = wasSent ? leased.deliveries : leased.deliveries - 1;
    if (deliveries > rules.deliveryLimit) {
      if (rules.deliveryLimitIsDefault && !rules.deadLetter) this.#parking.parkFor(queue, leased, 'delivery-limit');
      else this.dying.push({ queue, message, reason: 'delivery_limit' });
    } else if (expiresAt <= this.#attempt.now) this.dying.push({ queue, message, reason: 'expired' });
    else {
      const entry: Ready = { state: 'ready', seq, ref, journey, queue: queue.id, priority, expiresAt, deliveries };
      this.#draft(queue).add({ entry, content });
    }
  }

  expire(queue: Queue, loaded: Loaded<Ready>): void {
    this.#draft(queue).pluck(loaded.entry);
    this.#kill(queue, loaded, 'expired');
  }

  /** Drops from the head until the queue is within its limits, if that is its overflow rule. */
  trim(queue: Queue): void {
    if (!queue.rules.limited || queue.rules.overflow !== 'drop-head') return;
    const draft = this.#draft(queue);
    while (draft.overLimit) {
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
      const head = this.#shiftLive(draft);
      if (!head) return;
      this.#deliver(draft, consumer, head);
    }
  }

  /** Leases the first message to nobody in particular. With no delivery but some `remaining`, try in the next step. */
  get(queue: Queue): { delivery: Delivery | undefined; remaining: number } {
    const draft = this.#draft(queue);
    const head = this.#shiftLive(draft);
    return { delivery: head && this.#lease(queue, head, []), remaining: draft.count };
  }

  dispatchAll(): void {
    for (const queue of this.#drafts.keys()) this.dispatch(queue);
  }

  finish(): void {
    for (const draft of this.#drafts.values()) {
      const { id, rules } = draft.queue;
      if (this.overfull.has(id)) {
        // Doubling leaves room for what falls due before the next attempt, and for a limit in bytes.
        const count = 2 * (draft.headsUsed + Math.max(8, draft.count - rules.lengthMax));
        this.#attempt.wantHeads(id, Math.min(count, STEP.dropsPerQueue));
      }
      if (draft.rota.next() && draft.count > 0) this.hungry.push(id);
      draft.finish();
    }
  }

  #draft(queue: Queue): QueueDraft {
    let draft = this.#drafts.get(queue);
    if (!draft) {
      draft = new QueueDraft(queue, new Rota(queue, this.#node.consumers, this.taken), this.#attempt);
      this.#drafts.set(queue, draft);
    }
    return draft;
  }

  #shiftLive(draft: QueueDraft): Intact | undefined {
    for (let head = draft.shift(); head; head = draft.shift()) {
      if (head.content && head.entry.expiresAt > this.#attempt.now) return head as Intact;
      this.#kill(draft.queue, head, 'expired');
    }
    return undefined;
  }

  #kill(queue: Queue, { entry, content }: Loaded<Ready>, reason: DeathReason): void {
    if (content) this.dying.push({ queue, message: { content, journey: entry.journey }, reason });
    else this.#parking.parkFor(queue, entry, 'corrupt');
  }

  #deliver(draft: QueueDraft, consumer: Consumer, ready: Intact): void {
    const windows = draft.rota.serve(consumer, ready.entry.ref.bytes);
    this.deliveries.push({ consumer, delivery: this.#lease(draft.queue, ready, windows) });
  }

  #lease(queue: Queue, { entry, content }: Intact, windows: readonly Window[]): Delivery {
    const { seq, ref, journey, priority, expiresAt, deliveries } = entry;
    const leased: Leased = {
      state: 'leased',
      seq,
      ref,
      journey,
      queue: queue.id,
      priority,
      expiresAt,
      deliveries: deliveries + 1,
      node: this.#node.id,
    };
    this.#attempt.changes.added.push(leased);
    return {
      lease: new Lease(leased, windows),
      message: present({ content, journey }, queue.rules.type === 'quorum' ? deliveries : 0),
      journey,
      redelivered: deliveries > 0,
    };
  }
}
