import type { Services } from './control/control.ts';
import { Jobs } from './control/jobs.ts';
import { Engine, type EngineOptions } from './engine/engine.ts';
import { Refusal } from './errors.ts';
import { Session } from './session.ts';
import { clearAfterRestart } from './topology/restart.ts';

export interface BrokerOptions extends EngineOptions {
  readonly vhosts: readonly string[];
}

export interface Credentials {
  readonly user: string;
  readonly password: string;
  readonly fromLoopback: boolean;
}

/** The core as protocols see it: they log a client in, and open a session for it. */
export class Broker {
  readonly vhosts: readonly string[];
  readonly #engine: Engine;
  readonly #services: Services;
  #sessions = 0;

  private constructor(services: Services, vhosts: readonly string[]) {
    this.#engine = services.engine;
    this.#services = services;
    this.vhosts = vhosts;
  }

  /** The store stays the caller's to close. */
  static async start(options: BrokerOptions): Promise<Broker> {
    const engine = await Engine.open(options);
    const { store, log } = options;
    const jobs = new Jobs(engine, store, log);
    engine.onStalledJob = (job) => jobs.resume(job);
    const cleared = engine.command(clearAfterRestart);
    engine.start();
    await cleared;
    // Deliveries that were out when the last run ended go back to their places before anyone can consume past them.
    while ((await store.counts()).abandoned > 0) await engine.command(() => {});
    return new Broker({ engine, store, jobs }, options.vhosts);
  }

  /** Resolves if the store fails or an invariant breaks. The broker has then stopped, and confirms nothing more. */
  get failed(): Promise<Error> {
    return this.#engine.failed;
  }

  get diskLow(): boolean {
    return this.#engine.gate.pressure === 'disk-low';
  }

  /** Returns the user's name. */
  authenticate({ user, password, fromLoopback }: Credentials): string {
    if (user !== 'guest' || password !== 'guest') throw new Refusal('access-refused', 'wrong user name or password');
    if (!fromLoopback) throw new Refusal('access-refused', "user 'guest' can connect from loopback only");
    return user;
  }

  openSession(user: string, vhost: string): Session {
    if (!this.vhosts.includes(vhost)) {
      throw new Refusal('not-found', `vhost '${vhost}' not found: name it in the vhosts setting`);
    }
    return new Session(this.#services, user, { vhost, owner: { node: this.#engine.node, session: ++this.#sessions } });
  }

  /** Resolves when there is nothing left to do at the present time. */
  async idle(): Promise<void> {
    const { jobs } = this.#services;
    do await jobs.idle().then(() => this.#engine.idle());
    while (jobs.busy);
  }

  /** Clients that go from now on were sent away, so that their going deletes no auto-delete queue or exchange. */
  prepareToStop(): void {
    this.#engine.leaving = true;
  }

  async stop(): Promise<void> {
    await this.#engine.stop();
    await this.#services.jobs.idle();
  }
}
