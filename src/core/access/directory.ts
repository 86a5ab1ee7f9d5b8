/* Managing users, permissions, tokens, access keys and vhosts. It takes the administrator role, unless a method says otherwise. */
import { Refusal } from '../errors.ts';
import type { Edit } from '../topology/edit.ts';
import { addAccessKey, newAccessKey } from './access-keys.ts';
import { addToken, checkName, deletePermission, deleteUser, putUser, requireUser } from './account-commands.ts';
import {
  ACCESS_KEYS,
  type AccessKeyRecord,
  type Accounts,
  PERMISSIONS,
  TOKENS,
  type TokenRecord,
  VHOSTS,
} from './accounts.ts';
import { type Login, noVhost } from './login.ts';
import { checkedHash, hashPassword, type PasswordHash } from './passwords.ts';
import { EVERYTHING, type Permission, patternsOf } from './permission.ts';
import type { Realm } from './realm.ts';
import { digestOfToken, newToken } from './tokens.ts';
import { clearVhost, deleteVhost, putVhost } from './vhost-commands.ts';

const ROLES_MAX = 32;
const DESCRIPTION_LENGTH_MAX = 1024;

export interface UserInfo {
  readonly name: string;
  /** RabbitMQ's tags. One that is no `Role` is kept, and means nothing. */
  readonly roles: readonly string[];
  /** For exporting definitions. Undefined if it logs in only by token or certificate. */
  readonly passwordHash: PasswordHash | undefined;
}

/** What is left out stays as it is. */
export interface UserChange {
  /** `null` takes the password away. */
  readonly password?: string | null | undefined;
  readonly passwordHash?: PasswordHash | undefined;
  readonly roles?: readonly string[] | undefined;
}

export interface PermissionInfo extends Permission {
  readonly vhost: string;
  readonly user: string;
}

export interface TokenInfo extends Omit<TokenRecord, 'digest'> {
  readonly id: string;
}

export interface TokenOrder {
  /** The caller, unless set. */
  readonly user?: string | undefined;
  readonly description?: string | undefined;
  readonly expiresAt?: number | undefined;
}

export interface AccessKeyInfo extends Omit<AccessKeyRecord, 'secret'> {
  readonly id: string;
}

export interface AccessKeyOrder extends Omit<TokenOrder, 'expiresAt'> {
  /** `/`, unless set. The user needs a permission there. */
  readonly vhost?: string | undefined;
  /** For a key that programs have already. Each is made up unless it is set. */
  readonly id?: string | undefined;
  readonly secret?: string | undefined;
}

export interface VhostInfo {
  readonly name: string;
  readonly description: string;
  /** It comes from the settings, and cannot be deleted. */
  readonly configured: boolean;
}

export interface Put {
  readonly created: boolean;
}

/** Getting or deleting what does not exist is refused with `not-found`. */
export class Directory {
  readonly #realm: Realm;
  readonly #login: Login;

  constructor(realm: Realm, login: Login) {
    this.#realm = realm;
    this.#login = login;
  }

  users(): UserInfo[] {
    return this.#asAdministrator().userNames.map((name) => this.user(name));
  }

  user(name: string): UserInfo {
    const { roles, passwordHash } = requireUser(this.#asAdministrator(), name);
    return { name, roles, passwordHash };
  }

  async putUser(name: string, { password, passwordHash, roles }: UserChange): Promise<Put> {
    this.#asAdministrator();
    checkName("a user's name", name);
    if (roles && roles.length > ROLES_MAX)
      throw new Refusal('limit-exceeded', `a user may have at most ${ROLES_MAX} roles`);
    for (const role of roles ?? []) checkName('a role', role);
    if (password !== undefined && passwordHash)
      throw new Refusal('invalid-argument', 'give a password or its hash, not both');
    const change = {
      ...(roles && { roles: [...new Set(roles)] }),
      ...(passwordHash && { passwordHash: checkedHash(passwordHash) }),
      ...(password !== undefined && { passwordHash: password === null ? undefined : await hashPassword(password) }),
    };
    return this.#change('user set', { user: name, roles }, (edit) =>
      putUser(edit, this.#asAdministrator(), name, change),
    );
  }

  /** Its permissions, tokens and access keys go with it, and its connections end. */
  async deleteUser(name: string): Promise<void> {
    this.#asAdministrator();
    await this.#change('user deleted', { user: name }, (edit) => deleteUser(edit, this.#asAdministrator(), name));
  }

  permissions(of: { readonly vhost?: string | undefined; readonly user?: string | undefined } = {}): PermissionInfo[] {
    const accounts = this.#asAdministrator();
    this.#requireBoth(of);
    const users = of.user === undefined ? accounts.userNames : [of.user];
    const everywhere = users.filter((user) => accounts.user(user)?.everywhere);
    return (of.vhost === undefined ? accounts.vhosts : [of.vhost]).flatMap((vhost) => {
      const named = of.user === undefined ? accounts.registry.inVhost(PERMISSIONS, vhost).keys() : users;
      return [...new Set([...everywhere, ...named])].sort().flatMap((user) => {
        const permission = accounts.permission(vhost, user);
        return permission ? [{ vhost, user, ...permission }] : [];
      });
    });
  }

  permission(vhost: string, user: string): PermissionInfo {
    const [permission] = this.permissions({ vhost, user });
    if (!permission) throw new Refusal('not-found', `user '${user}' has no permission in vhost '${vhost}'`);
    return permission;
  }

  async putPermission(vhost: string, user: string, { configure, write, read }: Permission): Promise<Put> {
    this.#asAdministrator();
    const permission = { configure, write, read };
    patternsOf(permission);
    return this.#change('permission set', { vhost, user, ...permission }, (edit) => {
      const created = this.permissions({ vhost, user }).length === 0;
      edit.put(PERMISSIONS.entry(vhost, user, permission));
      return { created };
    });
  }

  async deletePermission(vhost: string, user: string): Promise<void> {
    this.#asAdministrator();
    await this.#change('permission deleted', { vhost, user }, (edit) => {
      this.permission(vhost, user);
      deletePermission(edit, this.#realm.accounts, vhost, user);
    });
  }

  /** Oldest first. Anyone may list, get and delete their own. */
  tokens({ user }: { readonly user?: string | undefined } = {}): TokenInfo[] {
    return this.#idsOf(this.#realm.accounts.tokens, user).map((id) => this.token(id));
  }

  token(id: string): TokenInfo {
    const record = this.#realm.accounts.tokens.get(id);
    // What was given as an id may be the token itself, so it is not repeated.
    if (!record || !this.#mayManage(record)) throw new Refusal('not-found', 'there is no token with this id');
    const { digest, ...shown } = record;
    return { id, ...shown };
  }

  /** Anyone may make their own, but not with a token, which could then outlive itself. `token` is never shown again. */
  async createToken(order: TokenOrder = {}): Promise<TokenInfo & { readonly token: string }> {
    const { user = this.#login.user, description = '', expiresAt } = order;
    this.#requireMayIssue(user, 'another');
    checkDescription(description);
    const { id, token } = newToken();
    return this.#change('token created', { user, id }, (edit) => {
      this.#requireMayIssue(user, 'another');
      const shown = { user, description, createdAt: Math.floor(edit.attempt.now), expiresAt };
      addToken(edit, this.#realm.accounts, id, { ...shown, digest: digestOfToken(token) });
      return { id, ...shown, token };
    });
  }

  async deleteToken(id: string): Promise<void> {
    await this.#change('token revoked', { id }, (edit) => {
      edit.drop(TOKENS.entry('', id, { ...this.token(id), digest: '' }));
    });
  }

  /** Oldest first. Anyone may list, get and delete their own. */
  accessKeys({ user }: { readonly user?: string | undefined } = {}): AccessKeyInfo[] {
    return this.#idsOf(this.#realm.accounts.accessKeys, user).map((id) => this.accessKey(id));
  }

  accessKey(id: string): AccessKeyInfo {
    const record = this.#realm.accounts.accessKeys.get(id);
    if (!record || !this.#mayManage(record)) throw new Refusal('not-found', 'there is no access key with this id');
    const { secret, ...shown } = record;
    return { id, ...shown };
  }

  /** Whoever may make a token may make one of these. `secret` is never shown again. */
  async createAccessKey(order: AccessKeyOrder = {}): Promise<AccessKeyInfo & { readonly secret: string }> {
    const { user = this.#login.user, vhost = '/', description = '' } = order;
    this.#requireMayIssue(user, 'an access key');
    checkDescription(description);
    const { id, secret } = newAccessKey(order);
    return this.#change('access key created', { user, id, vhost }, (edit) => {
      this.#requireMayIssue(user, 'an access key');
      const record = { user, vhost, description, createdAt: Math.floor(edit.attempt.now), secret };
      addAccessKey(edit, this.#realm.accounts, id, record);
      return { id, ...record };
    });
  }

  /** The connections that signed with it end. */
  async deleteAccessKey(id: string): Promise<void> {
    await this.#change('access key deleted', { id }, (edit) => {
      edit.drop(ACCESS_KEYS.entry('', id, { ...this.accessKey(id), secret: '' }));
    });
  }

  /** Anyone may list and get those that they may open. */
  vhosts(): VhostInfo[] {
    return this.#realm.accounts.vhosts.filter((name) => this.#login.maySeeVhost(name)).map((name) => this.vhost(name));
  }

  vhost(name: string): VhostInfo {
    this.#login.requireVhost(name);
    const { registry, configured } = this.#realm.accounts;
    return { name, description: registry.get(VHOSTS, '', name)?.description ?? '', configured: configured.has(name) };
  }

  /** As in RabbitMQ, whoever creates a vhost may do everything in it, unless `grant` is false. */
  async putVhost(
    name: string,
    { description, grant = true }: { readonly description?: string | undefined; readonly grant?: boolean } = {},
  ): Promise<Put> {
    this.#asAdministrator();
    checkName("a vhost's name", name);
    checkDescription(description ?? '');
    return this.#change('vhost set', { vhost: name }, (edit) => {
      const accounts = this.#asAdministrator();
      const put = putVhost(edit, accounts, name, description);
      const { user, isInternal } = this.#login;
      if (put.created && grant && !isInternal) edit.put(PERMISSIONS.entry(name, user, EVERYTHING));
      return put;
    });
  }

  /** Resolves when all that it held has gone. */
  async deleteVhost(name: string): Promise<void> {
    this.#asAdministrator();
    await this.#change('vhost deleted', { vhost: name }, (edit) => deleteVhost(edit, this.#asAdministrator(), name));
    await clearVhost(this.#realm.services(), name);
  }

  #asAdministrator(): Accounts {
    this.#login.requireRole('administrator');
    return this.#realm.accounts;
  }

  #requireMayIssue(user: string, what: string): void {
    if (user !== this.#login.user || this.#login.revoked) this.#asAdministrator();
    if (this.#login.byToken && !this.#login.hasRole('administrator'))
      throw new Refusal('access-refused', `a token cannot make ${what}: log in with a password`);
  }

  #idsOf(records: ReadonlyMap<string, TokenRecord | AccessKeyRecord>, user: string | undefined): string[] {
    if (user !== undefined && user !== this.#login.user) requireUser(this.#asAdministrator(), user);
    return [...records]
      .filter(([, record]) => record.user === (user ?? record.user) && this.#mayManage(record))
      .sort(([, a], [, b]) => a.createdAt - b.createdAt)
      .map(([id]) => id);
  }

  #mayManage({ user }: { readonly user: string }): boolean {
    return (user === this.#login.user && !this.#login.revoked) || this.#login.hasRole('administrator');
  }

  #requireBoth({ vhost, user }: { vhost?: string | undefined; user?: string | undefined }): void {
    const { accounts } = this.#realm;
    if (vhost !== undefined && !accounts.hasVhost(vhost)) throw noVhost(vhost);
    if (user !== undefined) requireUser(accounts, user);
  }

  /** Rights are checked before, to refuse cheaply, and again in `decide`, where the accounts are up to date. */
  async #change<T>(event: string, fields: object, decide: (edit: Edit) => T): Promise<T> {
    const result = await this.#realm.services().engine.command(decide);
    this.#realm.log.info({ ...fields, by: this.#login.user }, event);
    return result;
  }
}

function checkDescription(description: string): void {
  if (description.length > DESCRIPTION_LENGTH_MAX)
    throw new Refusal('limit-exceeded', `a description may have at most ${DESCRIPTION_LENGTH_MAX} characters`);
}
