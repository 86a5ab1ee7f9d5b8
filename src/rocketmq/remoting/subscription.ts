/*
 * One connection's share of a consumer group on a topic. It is a consumer of the group's queue that has room only while
 * pulls are waiting, and deals what it gets among them.
 */
import { ByteWriter } from '../../core/bytes.ts';
import type { Cancel } from '../../core/clock.ts';
import type { Consumer, Delivery } from '../../core/consuming/consumer.ts';
import { Window } from '../../core/consuming/window.ts';
import { type Deferred, deferred } from '../../core/deferred.ts';
import type { Verdict } from '../../core/engine/requests.ts';
import { Refusal } from '../../core/errors.ts';
import { routingKeyOf } from '../../core/message/address.ts';
import { formatId, idOf } from '../../core/message/id.ts';
import { present } from '../../core/message/present.ts';
import type { GroupChanges, SendBack } from '../../core/topics/types.ts';
import { REPLY } from './codes.ts';
import { QUEUES, UNCOMMITTED_MAX } from './limits.ts';
import type { Link, Reply, Responder } from './link.ts';
import { DELIVERABLE_BYTES_MAX, writeRecord } from './records.ts';
import { type Uncommitted, VirtualQueue } from './virtual-queue.ts';

/**
 * A client commits with its next pull, or else every 5 s. So while it holds messages its pull is soon answered with
 * "nothing new", to bring the next, and less soon each time that nothing has been committed.
 */
const NUDGE = { firstMs: 2, factor: 1.5, lastMs: 500 };
/** How long deliveries wait for the next pull, when the one that they were fetched for has been answered. */
const SPARE_MS = 1000;
/** A client of 5.x sends its last commits one way, and its goodbye often overtakes them. */
const LAST_COMMITS_MS = 250;
const REPLY_BYTES_MAX = 1 << 20;
const TOO_LARGE = "a message is too large for RocketMQ's frames, and went to the group's dead-letter queue";

export interface Pull {
  readonly offset: number;
  readonly commit: number | undefined;
  readonly max: number;
  readonly waitMs: number;
  readonly responder: Responder;
}

interface Waiting extends Pull {
  readonly cancel: Cancel;
}

export function offsetFields(next: number, min: number = next): NonNullable<Reply['fields']> {
  return { nextBeginOffset: String(next), minOffset: String(min), maxOffset: String(next), suggestWhichBrokerId: '0' };
}

export class Subscription {
  /** Undefined until a heartbeat has told. */
  tags: readonly string[] | undefined;
  orderly = false;
  /** The client came with offsets of an earlier connection, and may still be working on what that has given back. */
  resumed = false;
  readonly queues: readonly VirtualQueue[] = Array.from({ length: QUEUES }, (_, id) => new VirtualQueue(id));
  readonly #link: Link;
  readonly #topic: string;
  readonly #group: string;
  readonly #waiting = new Map<VirtualQueue, Waiting>();
  readonly #nudgeMs = new Map<VirtualQueue, number>();
  /** Its limit is what is uncommitted, and what the waiting pulls could take. */
  readonly #prefetch = new Window(0);
  #prefetchLimit = 0;
  #consumer: Promise<Consumer | undefined> | undefined;
  #spare: Delivery[] = [];
  #cancelSpare: Cancel | undefined;
  #dealing = false;
  #leaving: Deferred<void> | undefined;
  #ended = false;

  constructor(link: Link, topic: string, group: string) {
    this.#link = link;
    this.#topic = topic;
    this.#group = group;
  }

  /** Creates or changes the group, and resolves with its queue. */
  use(changes: GroupChanges): Promise<string> {
    return this.#link.session.topics.useGroup(this.#topic, this.#group, changes);
  }

  pull(queue: VirtualQueue, pull: Pull): void {
    const isKnown = queue.knows(pull.offset);
    this.#answerEmpty(queue);
    // First, so that no commit in the same request can reach what the client has not seen.
    this.#settle(queue.seek(pull.offset), 'requeue');
    if (!isKnown) {
      this.#resume(queue, pull);
      return;
    }
    if (pull.commit !== undefined) this.commit(queue, pull.commit);
    const nudgeMs = this.#nudgeMs.get(queue) ?? NUDGE.firstMs;
    this.#nudgeMs.set(queue, Math.min(nudgeMs * NUDGE.factor, NUDGE.lastMs));
    const waitMs = queue.uncommitted.size > 0 ? Math.min(nudgeMs, pull.waitMs) : pull.waitMs;
    const cancel = this.#link.options.networkClock.after(waitMs, () => this.#answerEmpty(queue));
    this.#waiting.set(queue, { ...pull, cancel });
    this.#consumer ??= this.#consume();
    this.#deal();
  }

  commit(queue: VirtualQueue, offset: number): void {
    const done = queue.commit(offset);
    if (done.length > 0) this.#nudgeMs.delete(queue);
    this.#settle(done, 'ack');
  }

  /** For a client that begins or gives up a queue, and so is not working on anything from it. */
  restart(queue: VirtualQueue): void {
    this.#answerEmpty(queue);
    this.#settle(queue.restart(), 'requeue');
  }

  failPulls(error: unknown): void {
    for (const queue of this.queues) this.#stopWaiting(queue)?.responder.fail(error);
    this.#adjust();
  }

  /** The message leaves its queue first, since the commit that passes it may come at any moment. */
  async sendBack(queue: VirtualQueue, offset: number, how: SendBack, changes?: GroupChanges): Promise<void> {
    const { lease } = queue.uncommitted.get(offset) as Uncommitted;
    queue.uncommitted.delete(offset);
    this.#adjust();
    // A user who may not change the group is left with the retries that it has.
    if (changes) await this.use(changes).catch(() => {});
    await this.#sendBack(lease, how);
  }

  /** Hands out nothing more, and waits briefly for the last commits. */
  async windDown(): Promise<void> {
    this.#leaving ??= deferred();
    const { promise, resolve } = this.#leaving;
    const cancel = this.#link.options.networkClock.after(LAST_COMMITS_MS, resolve);
    this.#adjust();
    await promise;
    cancel();
  }

  /** Leases go back before the consumer leaves, or one that takes over would start behind them. */
  async end(): Promise<void> {
    this.#ended = true;
    for (const queue of this.queues) this.restart(queue);
    this.#giveBackSpare();
    const consumer = await this.#consumer;
    consumer?.stop();
    const { session } = this.#link;
    // Only a broker that has stopped refuses this, and its next start clears up.
    if (consumer) await session.cancel(consumer).catch(() => {});
  }

  /** Answers a pull whose offset is of an earlier connection, which has given back all that it had. */
  #resume(queue: VirtualQueue, { offset, commit = offset, responder }: Pull): void {
    this.resumed = true;
    const isOrdered = this.#link.session.topics.settingsOf(this.#topic, this.#group)?.ordered === true;
    // Its next lock may be 20 s away.
    this.orderly ||= isOrdered;
    // This makes it drop its old copies, or it could finish one after the messages that follow the new copy.
    const code = isOrdered && commit < offset ? REPLY.offsetMoved : REPLY.nothingNew;
    responder.reply({ code, fields: offsetFields(queue.committed) });
  }

  async #consume(): Promise<Consumer | undefined> {
    const { session, outlet, name: connection } = this.#link;
    const fail = (error: unknown): undefined => {
      this.#consumer = undefined;
      this.failPulls(error);
    };
    try {
      const queue = await this.use({ ordered: this.orderly || undefined, tags: this.tags });
      const labels = { tag: this.#group, noAck: false, prefetch: QUEUES * UNCOMMITTED_MAX, channel: 0, connection };
      const consumer = await session.consume(
        { queue, exclusive: false, priority: 0, ...labels },
        {
          prefetch: [this.#prefetch],
          outlet,
          deliver: (delivery) => this.#receive(delivery),
          cancelled: () =>
            fail(new Refusal('not-found', `the queue '${queue}' of this consumer group has been deleted`)),
        },
      );
      consumer.start();
      return consumer;
    } catch (error) {
      return fail(error);
    }
  }

  #receive(delivery: Delivery): void {
    const { lease, content } = delivery;
    const { tags } = this;
    const isTooLarge = content.body.length > DELIVERABLE_BYTES_MAX;
    // A client drops what its own filter does not match, and commits past it. Another member may want it.
    const isUnwanted = tags !== undefined && tags.length > 0 && !tags.includes(routingKeyOf(delivery));
    if (isTooLarge || isUnwanted) {
      this.#link.outlet.giveBack(lease.entry.ref.bytes);
      if (isTooLarge) this.#link.log.warn({ topic: this.#topic, group: this.#group }, TOO_LARGE);
      this.#sendBack(lease, isTooLarge ? 'dead-letter' : { level: 1 }).catch(() => {});
      return;
    }
    this.#spare.push(delivery);
    if (this.#dealing) return;
    // The rest of the step's deliveries follow at once.
    this.#dealing = true;
    queueMicrotask(() => {
      this.#dealing = false;
      this.#deal();
    });
  }

  #deal(): void {
    if (this.#spare.length > 0) {
      const takers = [...this.#waiting.keys()].filter((queue) => this.#roomIn(queue) > 0);
      takers.sort((a, b) => a.uncommitted.size - b.uncommitted.size);
      for (const [index, queue] of takers.entries()) {
        // An orderly client has one thread for each queue.
        const share = Math.ceil(this.#spare.length / (this.orderly ? takers.length - index : 1));
        if (share > 0) this.#answer(queue, Math.min(share, this.#roomIn(queue)));
      }
    }
    if (this.#ended || this.#spare.length === 0) this.#giveBackSpare();
    else this.#cancelSpare ??= this.#link.options.networkClock.after(SPARE_MS, () => this.#giveBackSpare());
    this.#adjust();
  }

  #answer(queue: VirtualQueue, count: number): void {
    const { here, options } = this.#link;
    const now = Math.floor(options.clock.now());
    const writer = new ByteWriter(4096);
    let bytes = 0;
    let taken = 0;
    for (const delivery of this.#spare) {
      const { lease, journey } = delivery;
      const size = lease.entry.ref.bytes;
      if (taken === count || (taken > 0 && bytes + size > REPLY_BYTES_MAX)) break;
      const retries = journey.retry?.count ?? 0;
      const offset = BigInt(queue.next);
      const known = writeRecord(writer, {
        ...{ topic: this.#topic, queueId: queue.id, queueOffset: offset, physicalOffset: offset, retries },
        ...{
          message: present(delivery),
          id: formatId(idOf(lease.entry)),
          storedAt: journey.dueAt ?? now,
          broker: here.bytes,
        },
      });
      queue.add({ lease, retries, ...known });
      bytes += size;
      taken++;
    }
    this.#spare.splice(0, taken);
    this.#nudgeMs.delete(queue);
    const fields = offsetFields(queue.next, queue.committed);
    this.#stopWaiting(queue)?.responder.reply({ remark: 'FOUND', fields, body: writer.finish() }, bytes);
  }

  #answerEmpty(queue: VirtualQueue): void {
    const fields = offsetFields(queue.next, queue.committed);
    this.#stopWaiting(queue)?.responder.reply({ code: REPLY.nothingNew, fields });
    this.#adjust();
  }

  #stopWaiting(queue: VirtualQueue): Waiting | undefined {
    const waiting = this.#waiting.get(queue);
    this.#waiting.delete(queue);
    waiting?.cancel();
    return waiting;
  }

  /** An orderly client stops a whole queue at a failure, so nothing joins a queue that it is still working on. */
  #roomIn(queue: VirtualQueue): number {
    if (this.#leaving || (this.orderly && queue.uncommitted.size > 0)) return 0;
    return Math.min(this.#waiting.get(queue)?.max ?? 0, UNCOMMITTED_MAX - queue.uncommitted.size);
  }

  /** Not by `resize`, which would start a step for every pull. */
  #adjust(): void {
    let limit = 0;
    for (const queue of this.queues) limit += queue.uncommitted.size + this.#roomIn(queue);
    const change = limit - this.#prefetchLimit;
    this.#prefetchLimit = limit;
    this.#prefetch.giveBack(change);
    if (limit === 0) this.#leaving?.resolve();
  }

  #giveBackSpare(): void {
    this.#cancelSpare?.();
    this.#cancelSpare = undefined;
    for (const { lease } of this.#spare.splice(0)) {
      this.#link.outlet.giveBack(lease.entry.ref.bytes);
      this.#link.session.settle(lease, 'unsent');
    }
  }

  #settle(messages: readonly Uncommitted[], verdict: Verdict): void {
    if (messages.length === 0) return;
    for (const { lease } of messages) this.#link.session.settle(lease, verdict);
    this.#adjust();
  }

  async #sendBack(lease: Uncommitted['lease'], how: SendBack): Promise<void> {
    const { session } = this.#link;
    try {
      await session.topics.sendBack(lease, how);
    } catch (error) {
      if (error instanceof Refusal) session.settle(lease, 'requeue');
      throw error;
    }
  }
}
