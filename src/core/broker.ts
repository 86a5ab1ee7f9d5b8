import type { Store } from '../store/store.ts';
import { deferred } from './deferred.ts';
import type { EngineOptions } from './engine/engine.ts';
import { Refusal, Unavailable } from './errors.ts';
import { Member } from './member.ts';
import { Session } from './session.ts';

/** A store, and the vhosts that live in it. */
export interface StoreSetup {
  readonly vhosts: readonly string[];
  open(stopping: AbortSignal): Promise<Store>;
}

export interface BrokerOptions extends Omit<EngineOptions, 'store'> {
  readonly stores: readonly StoreSetup[];
}

export interface Credentials {
  readonly user: string;
  readonly password: string;
  readonly fromLoopback: boolean;
}

const REJOINING = 'this node is joining the others again';

/** The core as protocols see it: they log a client in, and open a session for it. */
export class Broker {
  /** Told when all sessions in these vhosts have lost their leases and consumers, so that their clients can be told. */
  readonly onFenced = new Set<(vhosts: readonly string[], reason: Error) => void>();
  readonly #members = new Set<Member>();
  readonly #byVhost = new Map<string, Member>();
  readonly #failure = deferred<Error>();
  #sessions = 0;

  private constructor() {}

  static async start({ stores, ...options }: BrokerOptions): Promise<Broker> {
    const broker = new Broker();
    for (const { vhosts, open } of stores) {
      const fenced = (reason: Error): void => {
        for (const listener of broker.onFenced) listener(vhosts, reason);
      };
      const member = new Member({ ...options, open, fenced, failed: broker.#failure.resolve });
      await member.join().catch((error) => broker.stop().then(() => Promise.reject(error)));
      broker.#members.add(member);
      for (const vhost of vhosts) broker.#byVhost.set(vhost, member);
    }
    return broker;
  }

  get vhosts(): string[] {
    return [...this.#byVhost.keys()];
  }

  /** Resolves if a store fails or an invariant breaks. Nothing more is confirmed there, and the broker should stop. */
  get failed(): Promise<Error> {
    return this.#failure.promise;
  }

  /** Why some vhost cannot take messages for now, if that is so. */
  get notReady(): string | undefined {
    for (const { services } of this.#members) {
      const reason = services ? services.engine.gate.blockedBy : REJOINING;
      if (reason) return reason;
    }
    return undefined;
  }

  storeOf(vhost: string): Store | undefined {
    return this.#byVhost.get(vhost)?.services?.store;
  }

  /** Returns the user's name. */
  authenticate({ user, password, fromLoopback }: Credentials): string {
    if (user !== 'guest' || password !== 'guest') throw new Refusal('access-refused', 'wrong user name or password');
    if (!fromLoopback) throw new Refusal('access-refused', "user 'guest' can connect from loopback only");
    return user;
  }

  openSession(user: string, vhost: string): Session {
    const member = this.#byVhost.get(vhost);
    if (!member) throw new Refusal('not-found', `vhost '${vhost}' not found: name it in the vhosts setting`);
    const { services } = member;
    if (!services) throw new Unavailable(REJOINING);
    return new Session(services, user, { vhost, owner: { node: services.store.node, session: ++this.#sessions } });
  }

  /** Resolves when there is nothing left to do at the present time. */
  async idle(): Promise<void> {
    for (const member of this.#members) await member.idle();
  }

  /** Clients that go from now on were sent away, so that their going deletes no auto-delete queue or exchange. */
  prepareToStop(): void {
    for (const member of this.#members) member.prepareToStop();
  }

  /** Closes the stores too. */
  async stop(): Promise<void> {
    await Promise.all(Array.from(this.#members, (member) => member.stop()));
  }
}
