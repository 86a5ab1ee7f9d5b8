import type { Store } from '../store/store.ts';
import { Accounts, GUEST } from './access/accounts.ts';
import { Authenticator, type Credentials, type Origin, type Password } from './access/authenticator.ts';
import { type Admission, type ConnectionDetails, type ConnectionInfo, Connections } from './access/connections.ts';
import { Directory } from './access/directory.ts';
import { Home } from './access/home.ts';
import { Login } from './access/login.ts';
import { Activity, type RecentActivity } from './activity.ts';
import type { BridgeStatus, Health } from './bridging/status.ts';
import { deferred } from './deferred.ts';
import type { EngineOptions } from './engine/engine.ts';
import { invariant, Unavailable } from './errors.ts';
import { Member } from './member.ts';
import type { Services } from './services.ts';
import { Session } from './session.ts';
import type { Edit } from './topology/edit.ts';
import { laneOf } from './topology/lane.ts';
import { pauseAll } from './topology/vhost-commands.ts';

/** A store, and the vhosts that live in it. */
export interface StoreSetup {
  readonly vhosts: readonly string[];
  open(stopping: AbortSignal): Promise<Store>;
}

export interface BrokerOptions extends Omit<EngineOptions, 'store'> {
  /** That of `/` also has the users, and the vhosts that are made at run time. */
  readonly stores: readonly StoreSetup[];
  /** Created unless a user of that name exists. */
  readonly admin?: { readonly user: string; readonly password: string } | undefined;
  /** Pauses every vhost before anything is released. */
  readonly pauseRelease?: boolean | undefined;
  /** Called for each store, and again after a rejoin, before its engine starts. */
  readonly onJoin?: ((services: Services) => void) | undefined;
}

const REJOINING = 'this node is joining the others again';

/** The core as protocols see it: they log a client in, and open a session for it. */
export class Broker {
  /** Told when all sessions in these vhosts have lost their leases and consumers, so that their clients can be told. */
  readonly onFenced = new Set<(vhosts: readonly string[], reason: Error) => void>();
  /** Told when this node has joined a store again. */
  readonly onJoined = new Set<() => void>();
  /** Each bridge of this node is here for as long as it runs. */
  readonly health = new Set<Health>();
  readonly #members = new Set<Member>();
  readonly #byVhost = new Map<string, Member>();
  readonly #failure = deferred<Error>();
  readonly #home: Home;
  readonly #authenticator: Authenticator;
  readonly #connections = new Connections();
  readonly #activity: Activity;
  #sessions = 0;

  private constructor({ stores, clock, log }: BrokerOptions) {
    const configured = new Set(stores.flatMap(({ vhosts }) => vhosts));
    invariant(configured.has('/'), 'the vhost / has a store');
    const services = (): Services => this.servicesOf('/');
    this.#home = new Home({ configured, clock, log, services, changed: () => this.#connections.review() });
    this.#authenticator = new Authenticator(this.#home);
    this.#activity = new Activity(clock);
  }

  static async start(options: BrokerOptions): Promise<Broker> {
    const broker = new Broker(options);
    try {
      for (const setup of options.stores) await broker.#join(setup, options);
      if (options.admin) await broker.#home.addAdministrator(options.admin);
    } catch (error) {
      await broker.stop();
      throw error;
    }
    return broker;
  }

  get vhosts(): string[] {
    return this.#home.accounts.vhosts;
  }

  /** One for each store, but for those that are being joined again. */
  get services(): Services[] {
    return [...this.#members].flatMap(({ services }) => services ?? []);
  }

  /** Whether anyone but `guest` exists. */
  get hasRealUser(): boolean {
    return this.#home.accounts.userNames.some((name) => name !== GUEST);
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

  hasVhost(vhost: string): boolean {
    return this.#home.accounts.hasVhost(vhost);
  }

  /** For the broker's own parts. Throws `Unavailable` while that store is being joined again. */
  servicesOf(vhost: string): Services {
    const services = this.#memberOf(vhost)?.services;
    if (!services) throw new Unavailable(REJOINING);
    return services;
  }

  storeOf(vhost: string): Store | undefined {
    return this.#home.accounts.hasVhost(vhost) ? this.#memberOf(vhost)?.services?.store : undefined;
  }

  /** Those that share a store with this one, and itself. */
  vhostsBeside(vhost: string): string[] {
    return this.vhosts.filter((other) => this.#memberOf(other) === this.#memberOf(vhost));
  }

  /** Rejects with a `Refusal`, which may be `Throttled`, or with `Unavailable`. */
  logIn(credentials: Credentials, origin: Origin): Promise<Login> {
    return this.#authenticator.logIn(credentials, origin);
  }

  /** Rejects as `logIn` does. Resolves with a `browserSecret`, which logs in on any node until it ends. */
  logInBrowser(password: Password, origin: Origin): Promise<string> {
    return this.#authenticator.logInBrowser(password, origin);
  }

  logOutBrowser(browserSecret: string, origin: Origin): Promise<void> {
    return this.#authenticator.logOutBrowser(browserSecret, origin);
  }

  /** For the broker's own parts, and for the process that embeds it. It may do everything. */
  internalLogin(name: string): Login {
    return new Login(this.#home, name, undefined);
  }

  /** Those that it may open. */
  vhostsOf(login: Login): string[] {
    return this.vhosts.filter((vhost) => login.maySeeVhost(vhost));
  }

  /** It takes a permission in the vhost, or the monitoring role. */
  openSession(login: Login, vhost: string): Session {
    login.requireVhost(vhost);
    const services = this.servicesOf(vhost);
    const owner = { node: services.store.node, session: ++this.#sessions };
    return new Session(services, login, { vhost, owner, rights: login.rightsIn(vhost) });
  }

  directory(login: Login): Directory {
    return new Directory(this.#home, login);
  }

  /** For a client that stays. It is counted against the vhost's limits, and closed when it loses its rights. */
  admit(session: Session, details: ConnectionDetails): Admission {
    return this.#connections.admit(session, details, Math.floor(this.#home.clock.now()));
  }

  /** This node's: all with the monitoring role, or else the user's own. */
  connections(login: Login): ConnectionInfo[] {
    return this.#connections.seenBy(login);
  }

  /** This node's, in all vhosts. */
  activity(login: Login): RecentActivity {
    login.requireRole('monitoring');
    return this.#activity.recent();
  }

  /** This node's, in all vhosts. */
  async bridges(login: Login): Promise<BridgeStatus[]> {
    login.requireRole('monitoring');
    return Promise.all(Array.from(this.health, (health) => health.status()));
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

  async #join({ vhosts, open }: StoreSetup, brokerOptions: BrokerOptions): Promise<void> {
    const { stores, admin, pauseRelease, holders, onJoin = () => {}, ...options } = brokerOptions;
    const isHome = vhosts.includes('/');
    const elsewhere = new Set(stores.flatMap((store) => (store.vhosts === vhosts ? [] : store.vhosts)));
    const vhostsIn = ({ registry }: Pick<Accounts, 'registry'>): readonly string[] =>
      isHome ? new Accounts(registry, new Set(vhosts)).vhosts.filter((vhost) => !elsewhere.has(vhost)) : vhosts;
    const isHere = (vhost: string): boolean => (isHome ? !elsewhere.has(vhost) : vhosts.includes(vhost));
    const member: Member = new Member({
      ...options,
      holders: holders && { ...holders, list: holders.list.filter(({ lane }) => !lane || isHere(laneOf(lane).vhost)) },
      open,
      joining: (services) => {
        onJoin(services);
        services.engine.onStep.add((report) => this.#activity.record(report));
      },
      begin: (edit: Edit) => {
        // A rejoin must not undo the operator's resume.
        if (pauseRelease && !this.#members.has(member))
          for (const vhost of vhostsIn(edit.topology)) pauseAll(edit, vhost);
      },
      joined: (services) => {
        if (isHome) this.#home.follow(services);
        for (const listener of this.onJoined) listener();
      },
      fenced: (reason) => {
        for (const listener of this.onFenced) listener(vhostsIn(this.#home.accounts), reason);
      },
      failed: this.#failure.resolve,
    });
    await member.join();
    this.#members.add(member);
    for (const vhost of vhosts) this.#byVhost.set(vhost, member);
  }

  #memberOf(vhost: string): Member | undefined {
    return this.#byVhost.get(vhost) ?? this.#byVhost.get('/');
  }
}
