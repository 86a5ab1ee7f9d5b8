import { createHash } from 'node:crypto';
import { Refusal, Unavailable } from '../../src/core/errors.ts';
import { fork, type Random, seededRandom } from '../random.ts';
import { Database } from './database.ts';
import { type Call, History } from './history.ts';
import { Network } from './network.ts';
import type { Node } from './node.ts';
import { Wall } from './wall.ts';
import { World } from './world.ts';

/** What all parts of one run share. */
export class Stage {
  readonly world = new World();
  readonly wall = new Wall(this.world);
  readonly database = new Database(this.world, this.wall);
  readonly history = new History();
  readonly random: Random;
  readonly network: Network;
  readonly nodes: Node[] = [];
  readonly problems: string[] = [];
  /** Calls whose outcome is not known. */
  readonly open = new Set<Call>();
  /** Questions to which a node has not even said that it cannot answer. */
  readonly awaited = new Set<readonly [what: string, node: Node]>();
  /** Faults strike, and consumers dawdle and give messages back, only while this is set. */
  stormy = false;
  readonly #digest = createHash('sha256');
  readonly #onTrace: ((line: string) => void) | undefined;

  constructor(seed: number, onTrace: ((line: string) => void) | undefined) {
    this.random = seededRandom(seed);
    this.network = new Network(this.world, this.database, fork(this.random));
    this.#onTrace = onTrace;
  }

  get digest(): string {
    return this.#digest.copy().digest('hex');
  }

  trace(what: string): void {
    const line = `${this.world.now} ${what}`;
    this.#digest.update(line);
    this.#onTrace?.(line);
  }

  /** From 1 to `max`, with each order of magnitude as likely as the next. */
  anyScale(max: number): number {
    return Math.ceil(max ** (this.random.below(1000) / 1000));
  }

  newCall(): Call {
    return { askedAt: this.world.now, endedAt: Number.POSITIVE_INFINITY, answer: undefined };
  }

  /** Notes the answer. It must be called in the node. */
  async ask(node: Node, call: Call, what: string, work: () => Promise<string>): Promise<void> {
    const question = [what, node] as const;
    this.awaited.add(question);
    if (call.answer === undefined) this.open.add(call);
    this.trace(`${node.name} is asked: ${what}`);
    const answer = await work().catch((error) => (error instanceof Refusal ? error.code : this.excuse(error)));
    this.awaited.delete(question);
    this.trace(`${node.name} answers ${what}: ${answer}`);
    if (answer === undefined || call.answer !== undefined) return;
    Object.assign(call, { answer, endedAt: this.world.now });
    this.open.delete(call);
  }

  /** A node may fail to answer only by saying so. */
  excuse(error: unknown): undefined {
    if (!(error instanceof Unavailable)) this.problems.push(`thrown: ${(error as Error).stack}`);
  }
}
