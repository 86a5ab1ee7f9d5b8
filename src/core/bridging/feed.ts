import type { Broker } from '../broker.ts';
import type { Consumer, Delivery } from '../consuming/consumer.ts';
import { Window } from '../consuming/window.ts';
import { deferred } from '../deferred.ts';
import type { Engine } from '../engine/engine.ts';
import { operationOf } from '../engine/requests.ts';
import { Unavailable } from '../errors.ts';
import { removeConsumer } from '../topology/consumer-commands.ts';
import type { ConsumerDefinition } from '../topology/definitions.ts';
import { claimSinkQueue, keepSinkQueue, parkRefused } from './sink-queue.ts';
import type { Lag } from './status.ts';

/** Twice this is leased, so that the next batch is at hand when the far side answers. */
export const SINK_BATCH = { messages: 1024, bytes: 4 << 20 } as const;

export interface FeedOptions {
  readonly broker: Broker;
  readonly vhost: string;
  readonly queue: string;
  /** Ends the wait for a turn. */
  readonly signal: AbortSignal;
  /** Told that another node has the queue. */
  standingBy(): void;
}

/** A sink's end of its queue. What it has leased stays leased however often sending fails, so no attempt is counted. */
export class Feed {
  readonly #engine: Engine;
  readonly #vhost: string;
  readonly #consumer: Consumer;
  readonly #bytes = new Window(2 * SINK_BATCH.bytes);
  /** In order, each with the time since which it has waited. */
  readonly #held = new Map<Delivery, number>();
  readonly #lost = new AbortController();
  readonly #lose = (): void => this.#lost.abort();
  /** Told of each delivery. */
  onDelivery: () => void = () => {};

  private constructor(engine: Engine, vhost: string, definition: ConsumerDefinition) {
    this.#engine = engine;
    this.#vhost = vhost;
    this.#consumer = engine.attach(definition, {
      prefetch: [new Window(2 * SINK_BATCH.messages)],
      outlet: this.#bytes,
      deliver: (delivery) => {
        const { dueAt, deadLetter } = delivery.journey;
        this.#held.set(delivery, (deadLetter ? undefined : dueAt) ?? engine.clock.now());
        this.onDelivery();
      },
      cancelled: this.#lose,
    });
    engine.onStop.add(this.#lose);
    // An engine that has already stopped says so here.
    engine.sync().catch(this.#lose);
    this.#consumer.start();
  }

  /** Resolves when it is this node's turn, or with nothing if the signal fires. Rejects with a `Refusal` or `Unavailable`. */
  static async open({ broker, vhost, queue, signal, standingBy }: FeedOptions): Promise<Feed | undefined> {
    while (!signal.aborted) {
      const { engine } = broker.servicesOf(vhost);
      await engine.command((edit) => keepSinkQueue(edit, broker, vhost, queue));
      const definition = await engine.command((edit) => claimSinkQueue(edit, engine.node, vhost, queue));
      if (definition) return new Feed(engine, vhost, definition);
      standingBy();
      await whenVacant(engine, () => engine.topology.vhost(vhost).queues.get(queue)?.consumers.size, signal);
    }
    return undefined;
  }

  /** Fires when the queue has been deleted, or this node has left the store. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  /** The first of those that are not settled. */
  batch(): Delivery[] {
    const batch: Delivery[] = [];
    let bytes = 0;
    for (const delivery of this.#held.keys()) {
      if (batch.length === SINK_BATCH.messages || bytes >= SINK_BATCH.bytes) break;
      batch.push(delivery);
      bytes += delivery.content.ref.bytes;
    }
    return batch;
  }

  ack(delivery: Delivery): void {
    this.#settle(delivery, 'ack');
  }

  async park(refused: readonly { delivery: Delivery; detail: string }[]): Promise<void> {
    for (const { delivery } of refused) this.#letGo(delivery);
    await this.#engine.operate(parkRefused(this.#vhost, refused));
  }

  async lag(): Promise<Lag> {
    const engine = this.#engine;
    const id = this.#consumer.queue;
    const count = operationOf(({ attempt, topology }) => (topology.queues.has(id) ? attempt.queue(id).count : 0));
    const ready = engine.gate.storeIsAway ? undefined : await engine.operate(count).catch(() => undefined);
    const now = engine.clock.now();
    const [since = now] = this.#held.values();
    return {
      messages: ready === undefined ? ready : ready + this.#held.size,
      ms: Math.max(0, Math.floor(now - since)),
    };
  }

  /** Puts what it holds back in its places, and only then lets another node in. */
  async close(): Promise<void> {
    const engine = this.#engine;
    engine.onStop.delete(this.#lose);
    this.#consumer.stop();
    try {
      // Deliveries that were decided before the stop arrive meanwhile.
      await engine.sync();
      for (const delivery of this.#held.keys()) this.#settle(delivery, 'unsent');
      await engine.command((edit) => removeConsumer(edit, this.#consumer));
    } catch (error) {
      // The leases and the consumer end with the node.
      if (!(error instanceof Unavailable)) throw error;
    }
    this.#held.clear();
  }

  #settle(delivery: Delivery, verdict: 'ack' | 'unsent'): void {
    this.#letGo(delivery);
    this.#engine.submit({ kind: 'settle', lease: delivery.lease, verdict });
  }

  #letGo(delivery: Delivery): void {
    this.#held.delete(delivery);
    this.#bytes.giveBack(delivery.lease.entry.ref.bytes);
  }
}

async function whenVacant(engine: Engine, consumers: () => number | undefined, signal: AbortSignal): Promise<void> {
  const { promise, resolve } = deferred();
  const done = (): void => resolve();
  const look = (): void => void (consumers() || done());
  engine.onTopology.add(look);
  engine.onStop.add(done);
  signal.addEventListener('abort', done);
  look();
  // An engine that has already stopped says so here.
  await Promise.all([signal.aborted || promise, engine.sync()]).finally(() => {
    engine.onTopology.delete(look);
    engine.onStop.delete(done);
    signal.removeEventListener('abort', done);
  });
}
