/*
 * One run: up to four nodes of the real core and the real PostgreSQL store, on a simulated database, network and clock.
 *
 *   storm (traffic and faults) ─► calm ─► audit ─► the clock leaps ahead, or all nodes are down meanwhile ─► storm ...
 *
 * At the end every due time passes, the store must be empty, and the model judges all that the clients saw.
 */
import { messageOf } from '../../src/core/errors.ts';
import type { Session } from '../../src/core/session.ts';
import { DAY_MS } from '../../src/core/time/units.ts';
import { fork } from '../random.ts';
import { audit } from './audit.ts';
import { RETRY_DELAYS_MS } from './history.ts';
import { judge } from './model.ts';
import { Node } from './node.ts';
import { override } from './overrides.ts';
import { Receivers } from './receivers.ts';
import { DELAY_MS_MAX, Senders } from './senders.ts';
import { Stage } from './stage.ts';
import { declare, RUN_EVERY_MS } from './topology.ts';
import { Weather } from './weather.ts';

const ACTS_PER_STORM = 150;
/** Longer than a lease, a takeover, or a lock that a dead node holds. */
const CALM_MS = 12_000;
const RUNS = 60;
const ELAPSED_MS_MAX = 3_600_000;

export interface Result {
  readonly problems: readonly string[];
  readonly faults: Readonly<Record<string, number>>;
  readonly messages: number;
  /** On the simulated wall clock. */
  readonly passedMs: number;
  /** Of all that happened, and when. */
  readonly digest: string;
}

export interface Options {
  readonly storms?: number;
  /** Told of each call, answer, delivery and fault. */
  readonly trace?: ((line: string) => void) | undefined;
}

/** Only one may run at a time in a process. */
export async function simulate(seed: number, { storms = 4, trace }: Options = {}): Promise<Result> {
  const stage = new Stage(seed, trace);
  const { world, wall, network, history, database, problems } = stage;
  const script = new Script(stage);
  const undo = override(world, wall, network, fork(stage.random));
  try {
    await world.run(() => script.play(storms), ELAPSED_MS_MAX);
    for (const problem of judge({ history, wall, retiredAt: database.retiredAt, runsAt: script.runsAt }))
      problems.push(problem);
  } catch (error) {
    problems.push(`broke off: ${messageOf(error)}`);
  } finally {
    undo();
  }
  const messages = history.messages.size + history.runs.size;
  return { problems, faults: script.weather.counts, messages, passedMs: wall.passedMs, digest: stage.digest };
}

class Script {
  readonly weather: Weather;
  readonly runsAt: number[];
  readonly #stage: Stage;
  readonly #senders: Senders;
  readonly #size: number;
  #lives = 0;
  #declared = false;

  constructor(stage: Stage) {
    this.#stage = stage;
    this.#senders = new Senders(stage);
    this.#size = 1 + stage.random.below(4);
    this.weather = new Weather(stage);
    this.runsAt = Array.from({ length: RUNS }, (_, n) => stage.wall.now + 5000 + n * RUN_EVERY_MS);
  }

  async play(storms: number): Promise<void> {
    const stage = this.#stage;
    const { nodes, world, random, wall, history, database, problems } = stage;
    nodes.push(this.#newNode());
    await world.sleep(1000);
    await this.#onFirstNode(async (node, session) => {
      await declare(session, this.runsAt);
      this.#declared = true;
      this.#receive(node, session);
    });
    while (nodes.length < this.#size) nodes.push(this.#newNode());
    for (let storm = 0; storm < storms; storm++) {
      await this.#storm();
      await this.#calm();
      await audit(stage);
      if (random.chance(0.3)) for (const node of nodes) node.kill();
      wall.step(random.chance(0.5) ? stage.anyScale(DELAY_MS_MAX) : random.below(400 * DAY_MS));
    }
    // What falls due in the first leap may be retried, or expire, in those after it.
    for (let leaps = RETRY_DELAYS_MS.length + 1; leaps > 0; leaps--) {
      wall.step(DELAY_MS_MAX);
      await this.#calm();
    }
    await this.#onFirstNode((node, session) =>
      Promise.all(
        [...history.keys.keys()].map((key) => this.#senders.callOnKey(node, session, key, { kind: 'cancel' })),
      ),
    );
    await this.#onFirstNode((_, session) => session.purgeQueue('purged'));
    const left = await audit(stage);
    const { size } = database.tables.contents;
    if (left.length + size > 0) problems.push(`left over: ${left.length} pending messages and ${size} contents`);
  }

  async #storm(): Promise<void> {
    const stage = this.#stage;
    const { random, world } = stage;
    stage.stormy = true;
    this.weather.begin();
    const gapMsMax = random.pick([100, 1000, 3000]);
    const faultsPerAct = random.pick([0.02, 0.05, 0.15]);
    for (let act = 0; act < ACTS_PER_STORM; act++) {
      this.#senders.act();
      if (random.chance(faultsPerAct)) this.weather.strike();
      if (random.chance(0.15)) this.#revive();
      if (random.chance(0.7)) await world.sleep(stage.anyScale(gapMsMax));
    }
    stage.stormy = false;
    await this.weather.end();
  }

  async #calm(): Promise<void> {
    const { world, nodes, history, open, awaited, problems } = this.#stage;
    let joined: boolean;
    do {
      this.#revive();
      joined = nodes.every(({ session }) => session);
      await world.sleep(CALM_MS);
    } while (!joined || history.lastDeliveryAt > world.now - CALM_MS / 2);
    history.calms.push(world.now);
    for (const call of open) call.endedAt = world.now;
    open.clear();
    for (const [what, node] of awaited) if (!node.dead) problems.push(`unanswered: ${what}, on ${node.name}`);
    awaited.clear();
  }

  #revive(): void {
    const { nodes } = this.#stage;
    for (const [index, { dead }] of nodes.entries()) if (dead) nodes[index] = this.#newNode();
  }

  #newNode(): Node {
    const stage = this.#stage;
    return new Node({
      name: `node${++this.#lives}`,
      network: stage.network,
      joined: (node, session) => this.#declared && this.#receive(node, session),
      trace: (line) => stage.trace(line),
      problem: (line) => stage.problems.push(line),
    });
  }

  /** Each consumer has a place of its own, and may run in others too. */
  #receive(node: Node, session: Session): void {
    const { nodes, random } = this.#stage;
    const share = (consumer: number): boolean => consumer % this.#size === nodes.indexOf(node) || random.chance(0.3);
    new Receivers(this.#stage, node, session).start(share);
  }

  #onFirstNode(work: (node: Node, session: Session) => Promise<unknown>): Promise<unknown> {
    const [node] = this.#stage.nodes;
    const session = node?.session;
    if (!session) throw new Error('the first node has not joined');
    return this.#stage.world.within(node, () => work(node, session));
  }
}
