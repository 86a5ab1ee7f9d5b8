/* Each node's consumers. Some are pushed to, as over AMQP, and some wait for leases with a deadline, as over HTTP. */
import type { Lease } from '../../src/core/consuming/consumer.ts';
import { Window } from '../../src/core/consuming/window.ts';
import type { ReceivedMessage } from '../../src/core/control/types.ts';
import type { Session } from '../../src/core/session.ts';
import type { Delivery, Message } from './history.ts';
import type { Node } from './node.ts';
import type { Stage } from './stage.ts';

export const RECURRING_BODY = 'run';
const LEASE_MS = 4000;
const PUSHED = ['plain', 'pushed', 'ordered', 'retrying', 'single', 'dead'];
const PULLED = ['plain', 'pulled', 'ordered', 'retrying'];

type Verdict = NonNullable<Delivery['settlement']>['verdict'];

export class Receivers {
  readonly #stage: Stage;
  readonly #node: Node;
  readonly #session: Session;

  constructor(stage: Stage, node: Node, session: Session) {
    this.#stage = stage;
    this.#node = node;
    this.#session = session;
  }

  /** `share` picks among the consumers by their number, so that messages must often cross from node to node. */
  start(share: (consumer: number) => boolean): void {
    const excuse = (error: unknown) => this.#stage.excuse(error);
    for (const [n, queue] of PUSHED.entries()) if (share(n)) this.#consume(queue).catch(excuse);
    for (const [n, queue] of PULLED.entries()) if (share(PUSHED.length + n)) this.#poll(queue).catch(excuse);
  }

  get #connected(): boolean {
    return this.#node.session === this.#session;
  }

  async #consume(queue: string): Promise<void> {
    const { world, problems } = this.#stage;
    const consumer = await this.#session.consume(
      { queue, exclusive: false, priority: 0 },
      {
        prefetch: [new Window(this.#stage.anyScale(200))],
        outlet: new Window(Number.POSITIVE_INFINITY),
        cancelled: () => this.#connected && problems.push(`cancelled: a consumer of ${queue}`),
        deliver: ({ lease, content, journey, redelivered }) => {
          const { deliveries: attempt, node } = lease.entry;
          const delivery = { queue, seenAt: world.now, attempt, marked: redelivered, lease: { node } };
          const body = this.#note(String(content.body), journey.dueAt, delivery);
          void this.#work(body, delivery, (verdict) => this.#settle(lease, verdict));
        },
      },
    );
    consumer.start();
  }

  async #settle(lease: Lease, verdict: Verdict): Promise<string> {
    if (this.#stage.random.chance(0.2)) await this.#session.commit([], [{ lease, verdict }]);
    else {
      this.#session.settle(lease, verdict);
      await this.#session.commit([], []);
    }
    return 'ok';
  }

  /** It never gives up waiting, so a wake-up that goes missing shows. */
  async #poll(queue: string): Promise<void> {
    const { world } = this.#stage;
    const until = new AbortController().signal;
    while (this.#connected) {
      const askedAt = world.now;
      const options = { max: this.#stage.anyScale(200), leaseMs: LEASE_MS, until };
      for (const received of await this.#session.control.receive(queue, options))
        this.#hold(queue, askedAt, received).catch((error) => this.#stage.excuse(error));
    }
  }

  async #hold(queue: string, askedAt: number, received: ReceivedMessage): Promise<void> {
    const { world, random, stormy, wall } = this.#stage;
    const { attempt, receipt, leaseUntil, message, dueAt } = received;
    const lease = { askedAt, until: leaseUntil };
    const delivery = { queue, seenAt: world.now, attempt, marked: attempt > 1, lease };
    const body = this.#note(String(message.body), dueAt, delivery);
    const { control } = this.#session;
    if (stormy && random.chance(0.05)) return;
    if (stormy && random.chance(0.1)) {
      // After a step back, an extension can end sooner than the lease did.
      const [from, before] = [world.now, lease.until];
      lease.until = 0;
      const { stale } = await control.dispose(queue, [receipt], { action: 'extend', leaseMs: LEASE_MS });
      lease.until = stale.length > 0 ? before : wall.lowest(from, world.now) + LEASE_MS - 1;
    }
    await this.#work(body, delivery, async (verdict) => {
      const { stale } = await control.dispose(queue, [receipt], { action: verdict === 'ack' ? 'ack' : 'nack' });
      return stale.length > 0 ? 'stale' : 'ok';
    });
  }

  async #work(body: string, delivery: Delivery, settle: (verdict: Verdict) => Promise<string>): Promise<void> {
    const stage = this.#stage;
    const { random, stormy } = stage;
    if (stormy) await stage.world.sleep(stage.anyScale(random.chance(0.9) ? 50 : 6000));
    if (!this.#connected) return;
    const retries = delivery.queue === 'retrying';
    const fails = retries ? random.chance(0.7) : stormy && random.chance(0.15);
    const verdict = fails ? (retries ? 'reject' : 'requeue') : 'ack';
    delivery.settlement = { ...stage.newCall(), verdict };
    await stage.ask(this.#node, delivery.settlement, `${verdict} ${body}`, () => settle(verdict));
  }

  #note(body: string, dueAt: number | undefined, delivery: Delivery): string {
    const { history, problems } = this.#stage;
    const run: Message = { body: `${body} of ${dueAt}`, to: 'plain', delayMs: 0, deliveries: [] };
    if (body === RECURRING_BODY && !history.runs.has(dueAt ?? 0)) history.runs.set(dueAt ?? 0, run);
    const message = body === RECURRING_BODY ? history.runs.get(dueAt ?? 0) : history.messages.get(body);
    if (message) message.deliveries.push(delivery);
    else problems.push(`never sent: ${body}`);
    history.lastDeliveryAt = delivery.seenAt;
    this.#stage.trace(`${this.#node.name} delivers ${body} from ${delivery.queue}, attempt ${delivery.attempt}`);
    return message?.body ?? body;
  }
}
