/*
 * The core as the front sees it. A message that is scheduled through the front waits in the lane of its exchange or
 * queue, neither of which exists here. When due it goes to `tarry.front`, from where a sink takes it upstream.
 */
import { randomInt } from 'node:crypto';
import { ALL_GRANTS, Rights } from '../access/rights.ts';
import type { Broker } from '../broker.ts';
import { deferred } from '../deferred.ts';
import { raiseAdvisory } from '../doctor/sightings.ts';
import type { Advisory } from '../doctor/types.ts';
import type { Engine } from '../engine/engine.ts';
import type { Gate } from '../engine/gate.ts';
import { wantKey } from '../engine/publishing.ts';
import { type MayTouch, operationOf, type Publish, type PublishOutcome, type Sender } from '../engine/requests.ts';
import { STEP } from '../engine/step.ts';
import { Refusal } from '../errors.ts';
import { BATCH_BYTES_MAX } from '../limits.ts';
import type { Log } from '../log.ts';
import type { Content } from '../message/content.ts';
import { UNNUMBERED } from '../message/entry.ts';
import { FRONT_QUEUE } from '../message/labels.ts';
import { DELAYED_EXCHANGES } from './delayed-exchanges.ts';
import { keepSinkQueue } from './sink-queue.ts';

const DELAYED_EXCHANGES_MAX = 100_000;

export interface FrontClient {
  readonly vhost: string;
  /** As the upstream knows it. It is only written into the history. */
  readonly user: string;
  readonly mayTouch: MayTouch;
}

/** While this node is joining again, everything here throws or rejects with `Unavailable`. */
export class FrontDoor {
  readonly #broker: Broker;
  readonly #log: Log;

  constructor(broker: Broker, log: Log) {
    this.#broker = broker;
    this.#log = log;
  }

  /** The `x-delayed-type`, if the exchange is remembered as delayed. It is quick, and may be a moment behind other nodes. */
  delayedType(vhost: string, exchange: string): string | undefined {
    return this.#engineOf(vhost).topology.registry.get(DELAYED_EXCHANGES, vhost, exchange)?.type;
  }

  /** After it, `delayedType` knows all that any node had confirmed before. */
  async sync(vhost: string): Promise<void> {
    await this.#engineOf(vhost).sync();
  }

  async remember(vhost: string, exchange: string, type: string, { fleeting = false } = {}): Promise<void> {
    await this.#prepare(vhost);
    await this.#engineOf(vhost).command((edit) => {
      const all = edit.topology.registry.inVhost(DELAYED_EXCHANGES, vhost);
      const known = all.get(exchange);
      if (known?.type === type && !!known.fleeting === fleeting && known.doubt === undefined) return;
      if (all.size >= DELAYED_EXCHANGES_MAX && !known) {
        const limit = `its limit of ${DELAYED_EXCHANGES_MAX} delayed exchanges`;
        throw new Refusal('limit-exceeded', `vhost '${vhost}' has reached ${limit}: delete some through the front`);
      }
      edit.put(DELAYED_EXCHANGES.entry(vhost, exchange, { type, ...(fleeting && { fleeting }) }));
    });
  }

  /**
   * Forgets it if `hasGone` says so, and returns that answer. What is scheduled for it stays.
   * A declaration that comes meanwhile wins, on any node, or its client's messages would pass undelayed.
   */
  async forgetIf(vhost: string, exchange: string, hasGone: () => Promise<boolean>): Promise<boolean> {
    if (this.delayedType(vhost, exchange) === undefined) return hasGone();
    const engine = this.#engineOf(vhost);
    const doubt = await engine.command((edit) => {
      const known = edit.topology.registry.get(DELAYED_EXCHANGES, vhost, exchange);
      const doubt = known?.doubt ?? edit.topology.version + 1;
      if (known && !known.doubt) edit.put(DELAYED_EXCHANGES.entry(vhost, exchange, { ...known, doubt }));
      return known && doubt;
    });
    if (!(await hasGone())) return false;
    await engine.command((edit) => {
      const known = edit.topology.registry.get(DELAYED_EXCHANGES, vhost, exchange);
      if (doubt && known?.doubt === doubt) edit.drop(DELAYED_EXCHANGES.entry(vhost, exchange, known));
    });
    return true;
  }

  /** At random, so that every one has its turn whichever node is asked. */
  someFleeting(vhost: string, count: number): string[] {
    const names: string[] = [];
    for (const [name, { fleeting }] of this.#engineOf(vhost).topology.registry.inVhost(DELAYED_EXCHANGES, vhost))
      if (fleeting) names.push(name);
    return Array.from({ length: Math.min(count, names.length) }, () => names.splice(randomInt(names.length), 1)).flat();
  }

  /** Only for a client that the upstream has let into the vhost, which is made here if it is new. It needs no closing. */
  async open(client: FrontClient): Promise<FrontSession> {
    await this.#prepare(client.vhost);
    return new FrontSession(this.#engineOf(client.vhost), client);
  }

  /** Logged once, and listed for 30 days from when it was last raised. Never rejects. */
  async advise(vhost: string, advisory: Advisory): Promise<void> {
    await raiseAdvisory(this.#broker, this.#log, vhost, advisory);
  }

  async #prepare(vhost: string): Promise<void> {
    const broker = this.#broker;
    if (!broker.hasVhost(vhost)) await broker.directory(broker.internalLogin('front')).putVhost(vhost);
    const engine = this.#engineOf(vhost);
    if (engine.topology.vhost(vhost).queues.has(FRONT_QUEUE)) return;
    await engine.command((edit) => keepSinkQueue(edit, broker, vhost, FRONT_QUEUE));
  }

  #engineOf(vhost: string): Engine {
    return this.#broker.servicesOf(vhost).engine;
  }
}

/**
 * One client's way in. The front must have found that the client may publish each message where it is addressed.
 * A content for `tarry.cancel` cancels, and is `unroutable` if nothing was pending. Any other is `accepted` or refused.
 */
export class FrontSession {
  readonly #engine: Engine;
  readonly #rights: Rights;
  readonly #mayTouch: MayTouch;

  constructor(engine: Engine, { vhost, user, mayTouch }: FrontClient) {
    this.#engine = engine;
    this.#rights = new Rights(user, vhost, ALL_GRANTS);
    this.#mayTouch = mayTouch;
  }

  get gate(): Gate {
    return this.#engine.gate;
  }

  /** The caller should wait while the gate is shut. `mandatory` is only handed back to the sender. */
  publish({ content, mandatory }: { content: Content; mandatory: boolean }, sender: Sender): void {
    this.#engine.submit({ kind: 'publish', rights: this.#rights, content, mandatory, front: this.#mayTouch, sender });
  }

  /** The front's messages that these would now replace or cancel, as far as the bytes of one batch go. */
  holdersOfKeys(messages: readonly { content: Content }[]): Promise<Content[]> {
    const keys = new Set<string>();
    for (const { content } of messages) wantKey({ keys }, this.#rights.vhost, content);
    const read = operationOf(({ attempt, lanes }) => {
      const holders: Content[] = [];
      let bytes = 0;
      for (const key of keys) {
        const pending = lanes.byKey(key);
        if (pending?.onlyQueue !== FRONT_QUEUE || pending.seq === UNNUMBERED) continue;
        bytes += pending.ref.bytes;
        if (bytes > BATCH_BYTES_MAX) break;
        const content = attempt.content(pending.ref);
        if (content) holders.push(content);
      }
      return holders;
    });
    return this.#engine.operate({ ...read, bytes: STEP.requestBytes });
  }

  /** All or nothing. */
  commit(messages: readonly { content: Content; mandatory: boolean }[]): Promise<PublishOutcome[]> {
    const publishes = messages.map(
      ({ content, mandatory }): Publish => ({ rights: this.#rights, content, mandatory, front: this.#mayTouch }),
    );
    const answer = deferred<PublishOutcome[]>();
    this.#engine.submit({ kind: 'transaction', publishes, settlements: [], answer });
    return answer.promise;
  }
}
