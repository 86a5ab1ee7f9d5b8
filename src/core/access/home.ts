import type { Clock } from '../clock.ts';
import { messageOf, Refusal, SetupError, Unavailable } from '../errors.ts';
import type { Log } from '../log.ts';
import type { Services } from '../services.ts';
import { Topology } from '../topology/topology.ts';
import { checkName, putUser } from './account-commands.ts';
import { ACCESS_KEYS, Accounts, GUEST, PERMISSIONS, USERS, VHOSTS } from './accounts.ts';
import { hashPassword } from './passwords.ts';
import type { Realm } from './realm.ts';
import { clearVhost, isBeingCleared } from './vhost-commands.ts';

export interface HomeOptions {
  readonly configured: ReadonlySet<string>;
  readonly clock: Clock;
  readonly log: Log;
  services(): Services;
  /** Some user may have lost a right. */
  changed(): void;
}

const BEAR_ON_CONNECTIONS = new Set([USERS.name, PERMISSIONS.name, VHOSTS.name, ACCESS_KEYS.name]);

/** Follows the accounts in the store of `/`, from one join to the next. */
export class Home implements Realm {
  accounts: Accounts;
  readonly clock: Clock;
  readonly log: Log;
  readonly services: () => Services;
  readonly #options: HomeOptions;
  #topology = new Topology();
  /** Keeps `version` rising even if the store has gone back in time between two joins. */
  #versionBefore = 0;

  constructor(options: HomeOptions) {
    this.#options = options;
    this.clock = options.clock;
    this.log = options.log;
    this.services = options.services;
    this.accounts = new Accounts(this.#topology.registry, options.configured);
  }

  get version(): number {
    return this.#versionBefore + this.#topology.version;
  }

  /** The engine must have read its topology: in an empty one, `guest` exists. */
  follow(services: Services): void {
    const { configured, changed } = this.#options;
    const { topology, onTopology } = services.engine;
    this.#versionBefore = this.version + 1;
    this.#topology = topology;
    this.accounts = new Accounts(topology.registry, configured);
    onTopology.add((applied) => {
      if (applied.some(({ definition: d }) => d.kind === 'registration' && BEAR_ON_CONNECTIONS.has(d.register)))
        queueMicrotask(changed);
    });
    changed();
    // The node that was clearing a deleted vhost may have ended.
    services.engine.onNodesChanged.add(() => this.#finishDeleting(services));
    this.#finishDeleting(services);
  }

  #finishDeleting(services: Services): void {
    const { configured } = this.#options;
    const { topology } = services.engine;
    for (const vhost of topology.registry.inVhost(VHOSTS, '').keys()) {
      if (!isBeingCleared(topology, vhost) || configured.has(vhost)) continue;
      clearVhost(services, vhost).catch((error) => {
        if (!(error instanceof Unavailable)) this.log.error({ err: error, vhost }, 'could not clear a deleted vhost');
      });
    }
  }

  /** A user that exists is left as it is, so that a restart does not undo a change of password. */
  async addAdministrator({ user, password }: { user: string; password: string }): Promise<void> {
    try {
      checkName('its name', user);
      if (user === GUEST)
        throw new Refusal('invalid-argument', `'${GUEST}' works from loopback only: choose another name`);
      if (this.accounts.user(user)) return;
      const record = { roles: ['administrator'], passwordHash: await hashPassword(password), everywhere: true };
      const made = await this.services().engine.command(
        (edit) => !this.accounts.user(user) && putUser(edit, this.accounts, user, record),
      );
      if (made) this.log.info({ user }, 'administrator created from the settings');
    } catch (error) {
      throw error instanceof Refusal ? new SetupError(`cannot create the administrator: ${messageOf(error)}`) : error;
    }
  }
}
