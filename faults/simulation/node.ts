import { Broker } from '../../src/core/broker.ts';
import { SystemClock } from '../../src/core/clock.ts';
import { Fenced, messageOf, SetupError, Unavailable } from '../../src/core/errors.ts';
import type { Log } from '../../src/core/log.ts';
import type { Session } from '../../src/core/session.ts';
import { PostgresStore } from '../../src/store/postgres/postgres-store.ts';
import type { Network } from './network.ts';
import { Actor } from './world.ts';

/** No driver ever sees it. */
const URL = 'postgres://simulated.invalid/tarry';

export interface NodeOptions {
  readonly name: string;
  readonly network: Network;
  /** Called in the node, each time that it has joined. */
  joined(node: Node, session: Session): void;
  trace(line: string): void;
  problem(line: string): void;
}

/** One life of a broker's process: the real core, on the real PostgreSQL store. */
export class Node extends Actor {
  readonly name: string;
  /** Undefined while it is joining or stopping. */
  session: Session | undefined;
  readonly #options: NodeOptions;
  #broker: Broker | undefined;

  constructor(options: NodeOptions) {
    super();
    this.name = options.name;
    this.#options = options;
    options.network.world.after(0, this, () => this.#start().catch((error) => this.#failToStart(error)));
  }

  kill(): void {
    this.dead = true;
    this.session = undefined;
    for (const client of this.#options.network.clientsOf(this)) client.hangUp();
  }

  /** As on SIGTERM. */
  stop(): void {
    const broker = this.#broker;
    this.#broker = undefined;
    this.session = undefined;
    if (broker) this.#options.network.world.after(0, this, () => broker.stop().then(() => this.kill()));
    else this.kill();
  }

  async #start(): Promise<void> {
    const { trace, problem, joined } = this.#options;
    const note = (_: object, message: string): void => trace(`${this.name}: ${message}`);
    const log: Log = { debug() {}, info: note, warn: note, error: (_, message) => problem(`logged: ${message}`) };
    const open = (stopping: AbortSignal) => PostgresStore.open({ url: URL, log, stopping });
    const stores = [{ vhosts: ['/'], open }];
    const broker = await Broker.start({ stores, clock: new SystemClock(), log, delayLevelsMs: [] });
    this.#broker = broker;
    const serve = (): void => {
      if (!this.#broker) return;
      this.session = broker.openSession(broker.internalLogin('guest'), '/');
      joined(this, this.session);
    };
    broker.onJoined.add(serve);
    broker.onFenced.add(() => {
      this.session = undefined;
    });
    void broker.failed.then((error) => {
      problem(`stopped: ${this.name} failed with ${error.stack}`);
      this.kill();
    });
    serve();
  }

  /** A start may fail for want of the database, and whatever runs the process then tries again. */
  #failToStart(error: unknown): void {
    const { trace, problem } = this.#options;
    const excused = [SetupError, Unavailable, Fenced].some((sort) => error instanceof sort);
    (excused ? trace : problem)(`stopped: ${this.name} did not start: ${messageOf(error)}`);
    this.kill();
  }
}
