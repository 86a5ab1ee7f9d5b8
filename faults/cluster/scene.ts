/* What one fault meets, besides the ledger's traffic: clients whose fate the manual spells out. */
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ConsumeMessage } from 'amqplib';
import type { FaultProxy } from '../network/proxy.ts';
import type { Random } from '../random.ts';
import type { Database } from './database.ts';
import type { Node } from './node.ts';
import { connect, http, inTime, type Probe, readiness, until } from './probe.ts';

export interface Cluster {
  readonly database: Database;
  readonly nodes: readonly Node[];
  readonly random: Random;
  readonly signal: AbortSignal;
  /** Starts a node that was killed, and sends clients to it. */
  restart(node: Node): Promise<void>;
}

/** On the victim, `holder` has a lease, an exclusive queue and the turn of a single active consumer. An heir waits on another node. */
export class Scene {
  readonly cluster: Cluster;
  readonly victim: Node;
  readonly holder: Probe;
  /** Set by `expectTakeover`. */
  takeoverMs: number | undefined;
  readonly #heir: Probe;
  readonly #inherited: ConsumeMessage[] = [];
  readonly #exclusive = `exclusive.${randomUUID()}`;
  readonly #single = `single.${randomUUID()}`;
  readonly #rejoins: number[];

  private constructor(cluster: Cluster, victim: Node, holder: Probe, heir: Probe) {
    this.cluster = cluster;
    this.victim = victim;
    this.holder = holder;
    this.#heir = heir;
    this.#rejoins = cluster.nodes.map(({ rejoins }) => rejoins);
  }

  static async set(cluster: Cluster): Promise<Scene> {
    const { nodes, random, signal } = cluster;
    const victim = random.pick(nodes);
    const other = random.pick(nodes.filter((node) => node !== victim));
    const [holder, heir] = [await connect(victim.address), await connect(other.address)];
    const scene = new Scene(cluster, victim, holder, heir);
    const held: unknown[] = [];
    await holder.channel.assertQueue(scene.#exclusive, { exclusive: true });
    await holder.channel.assertQueue(scene.#single, { arguments: { 'x-single-active-consumer': true } });
    await holder.channel.consume(scene.#single, (message) => held.push(message));
    await heir.channel.consume(scene.#single, (message) => message && scene.#inherited.push(message));
    await heir.send(scene.#single, 'leased');
    await until(() => assert.equal(held.length, 1, 'the first consumer got no message'), signal);
    assert.equal(scene.#inherited.length, 0, 'a waiting consumer got a message');
    return scene;
  }

  /** From the victim to the primary. */
  get link(): FaultProxy {
    return this.victim.linkTo(this.cluster.database.primary);
  }

  pause(msMax: number): Promise<void> {
    return sleep(this.cluster.random.below(msMax), undefined, { signal: this.cluster.signal });
  }

  /** A commit on the victim that has `body` in it. */
  write(body: string): Promise<boolean> {
    return this.holder.send(this.#exclusive, body);
  }

  async expectTakeover(): Promise<void> {
    const start = performance.now();
    await until(() => assert.equal(this.#inherited.length, 1, 'the lease was not taken over'), this.cluster.signal);
    await this.#heir.channel.assertQueue(this.#exclusive, { exclusive: true });
    this.takeoverMs = Math.round(performance.now() - start);
    assert(this.#inherited[0]?.fields.redelivered, 'the repeat of a lease was not marked');
  }

  /** For a victim that is back after a takeover. */
  async expectDismissal(): Promise<void> {
    const error = await inTime('the node to close its connections', this.holder.closed);
    assert.match(String(error?.message), /320.*silent for too long/);
    assert(!this.holder.events.includes('confirmed'), 'a node confirmed after it was given up');
  }

  /** No node was given up, and the holder still has its lease and its queue, with one copy of each of `bodies`. */
  async expectNoLoss(bodies: readonly string[] = []): Promise<void> {
    assert.deepEqual(await this.holder.drain(this.#exclusive), bodies, 'the exclusive queue has other messages');
    assert.equal(this.#inherited.length, 0, 'a lease was taken from a live node');
    const rejoins = this.cluster.nodes.map((node) => node.rejoins);
    assert.deepEqual(rejoins, this.#rejoins, 'a live node had to join again');
  }

  /** These nodes, the victim among them, say that they cannot serve. `confirmed` is of a publish that waits meanwhile. */
  async expectOutage(nodes: readonly Node[]): Promise<{ confirmed: Promise<boolean> }> {
    const { holder } = this;
    await untilReadiness(nodes, 503, this.cluster.signal);
    const confirmed = holder.send('nowhere', 'waiting');
    await until(() => assert.deepEqual(holder.events, ['blocked']), this.cluster.signal);
    for (const { address } of nodes) {
      const response = await http(address, 'POST', '/v1/messages', { queue: this.#single, body: 'refused' });
      assert.equal(response.status, 503, `a node with no database answered ${await response.text()}`);
    }
    assert.deepEqual(holder.events, ['blocked']);
    return { confirmed };
  }

  async expectRecovery({ confirmed }: { confirmed: Promise<boolean> }): Promise<void> {
    assert(await inTime('the confirm that had waited', confirmed), 'the publish that had waited failed');
    assert.deepEqual(this.holder.events, ['blocked', 'unblocked', 'confirmed']);
  }

  /** Every node must take and deliver again. */
  async clear(): Promise<void> {
    const { nodes, signal } = this.cluster;
    for (const { connection } of [this.holder, this.#heir]) await connection.close().catch(() => {});
    await untilReadiness(nodes, 200, signal);
    for (const { address } of nodes) await until(() => this.#passThrough(address), signal);
  }

  async #passThrough(address: Node['address']): Promise<void> {
    const { connection, channel, send, drain } = await connect(address);
    try {
      await channel.deleteQueue(this.#single);
      const { queue } = await channel.assertQueue('', { exclusive: true });
      assert(await send(queue, 'through'), 'a node confirms no more');
      assert.deepEqual(await drain(queue), ['through']);
    } finally {
      await connection.close().catch(() => {});
    }
  }
}

function untilReadiness(nodes: readonly Node[], status: number, signal: AbortSignal): Promise<void> {
  return until(async () => {
    for (const { address } of nodes) assert.equal(await readiness(address), status, `/readyz is not ${status}`);
  }, signal);
}
