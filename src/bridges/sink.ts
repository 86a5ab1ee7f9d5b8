/*
 *   starting ─► standby ─its turn─► running ◄─► failing
 *       ▲                              │ the queue is deleted, or the node joins again
 *       └──────────────────────────────┘
 */
import { Feed } from '../core/bridging/feed.ts';
import { Health } from '../core/bridging/status.ts';
import type { Broker } from '../core/broker.ts';
import { type Clock, systemClock } from '../core/clock.ts';
import type { Delivery } from '../core/consuming/consumer.ts';
import { invariant, Unavailable } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import { formatId, idOf } from '../core/message/id.ts';
import { FRONT_QUEUE } from '../core/message/labels.ts';
import { present } from '../core/message/present.ts';
import type { Outgoing, Outlet, SendOutcome, SinkPlan } from './kind.ts';
import { BackOff, follow, waitFor } from './waiting.ts';

/** How long a stop waits for the answer to a batch that is out, which would otherwise be sent twice. */
const STOP_GRACE_MS = 2000;
const REJOIN_LOOK_MS = 1000;

export interface BridgeParts {
  readonly broker: Broker;
  /** For pauses and timeouts. */
  readonly clock: Clock;
  readonly log: Log;
}

export interface SinkSetup {
  readonly kind: string;
  readonly name: string;
  readonly vhost: string;
  readonly plan: SinkPlan;
}

/** Sends what is in its queue to the far side, in order, and acks only what that has confirmed. */
export class Sink {
  /** Resolves after a stop, or for the front's sink when its vhost has gone. */
  readonly ended: Promise<void>;
  readonly #setup: SinkSetup;
  readonly #parts: BridgeParts;
  readonly #health: Health;
  readonly #backOff: BackOff;
  readonly #stop = new AbortController();
  #stopping = false;
  #sending = false;

  constructor(setup: SinkSetup, parts: BridgeParts) {
    const { kind, name, vhost, plan } = setup;
    const { broker, clock, log } = parts;
    this.#setup = setup;
    this.#parts = parts;
    this.#health = new Health({ role: 'sink', kind, name, vhost, address: plan.address }, clock, log);
    this.#backOff = new BackOff(clock);
    broker.health.add(this.#health);
    this.ended = this.#run().finally(() => broker.health.delete(this.#health));
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    if (!this.#sending) this.#stop.abort();
    const cancel = systemClock.after(STOP_GRACE_MS, () => this.#stop.abort());
    await this.ended.finally(cancel);
  }

  async #run(): Promise<void> {
    const { name, vhost } = this.#setup;
    const { broker, clock } = this.#parts;
    const { signal } = this.#stop;
    const health = this.#health;
    while (!signal.aborted) {
      try {
        const feed = await Feed.open({ broker, vhost, queue: name, signal, standingBy: () => health.set('standby') });
        if (feed) await this.#serve(feed);
      } catch (error) {
        if (signal.aborted || (name === FRONT_QUEUE && !broker.hasVhost(vhost))) return;
        if (error instanceof Unavailable) {
          health.set('starting');
          await waitFor(signal, (done) => {
            const cancel = clock.after(REJOIN_LOOK_MS, done);
            broker.onJoined.add(done);
            return () => broker.onJoined.delete(done) && cancel();
          });
        } else {
          health.failed(error);
          await this.#backOff.pause(signal);
        }
      }
    }
  }

  /** One turn at the queue, with as many outlets as it takes. */
  async #serve(feed: Feed): Promise<void> {
    const health = this.#health;
    const turn = new AbortController();
    const { signal } = turn;
    const unfollow = [follow(this.#stop.signal, turn), follow(feed.lost, turn)];
    health.lag = () => feed.lag();
    if (health.state === 'standby') health.set('starting');
    for (let isRetry = false; !signal.aborted; ) {
      let outlet: Outlet | undefined;
      try {
        outlet = await this.#setup.plan.open({ clock: this.#parts.clock, health, signal });
        // To connect proves little if it is a batch that keeps failing.
        if (!isRetry || feed.batch().length === 0) health.set('running');
        await this.#pump(feed, outlet, signal);
      } catch (error) {
        isRetry ||= outlet !== undefined;
        if (!signal.aborted) health.failed(error);
      }
      await Promise.all([outlet?.close(), this.#backOff.pause(signal)]);
    }
    for (const cancel of unfollow) cancel();
    health.lag = () => ({});
    await feed.close();
  }

  /** Throws if the outlet fails. */
  async #pump(feed: Feed, outlet: Outlet, signal: AbortSignal): Promise<void> {
    let cause: Error | undefined;
    void outlet.ended.then((error) => {
      cause = error;
      feed.onDelivery();
    });
    for (let again: Delivery[] = []; !signal.aborted; ) {
      if (cause) throw cause;
      const batch = again.length > 0 ? again : feed.batch();
      if (batch.length === 0) {
        await waitFor(signal, (done) => {
          feed.onDelivery = done;
          return () => (feed.onDelivery = () => {});
        });
        continue;
      }
      this.#sending = true;
      try {
        again = await this.#settle(feed, batch, await outlet.send(batch.map((one) => this.#outgoing(one))));
      } finally {
        this.#sending = false;
        if (this.#stopping) this.#stop.abort();
      }
      if (again.length > 0) await this.#backOff.pause(signal);
    }
  }

  #outgoing({ content, journey, lease }: Delivery): Outgoing {
    return {
      id: formatId(idOf(lease.entry)),
      message: present({ content, journey }, this.#setup.name === FRONT_QUEUE),
    };
  }

  /** Resolves with those that must be sent again. */
  async #settle(feed: Feed, batch: readonly Delivery[], outcomes: readonly SendOutcome[]): Promise<Delivery[]> {
    invariant(outcomes.length === batch.length, 'an outlet gives an outcome for each message');
    const health = this.#health;
    const again: Delivery[] = [];
    const refused: { delivery: Delivery; detail: string }[] = [];
    for (const [index, outcome] of outcomes.entries()) {
      const delivery = batch[index] as Delivery;
      if (outcome === 'sent') feed.ack(delivery);
      else if ('refused' in outcome) refused.push({ delivery, detail: outcome.refused });
      else if (again.push(delivery) === 1 && !this.#stopping) health.failed(outcome.again);
    }
    health.count('messages', batch.length - again.length - refused.length);
    if (again.length === 0) {
      health.set('running');
      this.#backOff.reset();
    }
    if (refused.length > 0) await feed.park(refused);
    health.count('parked', refused.length);
    return again;
  }
}
