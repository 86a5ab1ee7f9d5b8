/* Users, permissions, tokens, access keys and vhosts, as the store of `/` has them. */
import { Register, type Registry } from '../topology/registry.ts';
import { type PasswordHash, rabbitHash } from './passwords.ts';
import { EVERYTHING, type Permission } from './permission.ts';
import { ROLES, type Role } from './rights.ts';

export interface UserRecord {
  /** Tells it from an earlier user of the same name. */
  readonly id: string;
  /** RabbitMQ's tags. One that is no `Role` is kept, and means nothing. */
  readonly roles: readonly string[];
  readonly passwordHash?: PasswordHash | undefined;
  /** While an administrator, it may do everything in each vhost for which nothing else has been said. */
  readonly everywhere?: boolean | undefined;
}

export interface TokenRecord {
  readonly user: string;
  /** SHA-256 of the token, which is random and so needs no slow hash. */
  readonly digest: string;
  readonly description: string;
  readonly createdAt: number;
  readonly expiresAt?: number | undefined;
}

export interface AccessKeyRecord {
  readonly user: string;
  /** As it is, because checking a signature takes the secret itself. */
  readonly secret: string;
  /** Its clients cannot name one. */
  readonly vhost: string;
  readonly description: string;
  readonly createdAt: number;
}

export interface BrowserLoginRecord {
  readonly user: string;
  readonly expiresAt: number;
}

export interface VhostRecord {
  readonly description: string;
  /** It has been deleted, and what it held is being cleared away. */
  readonly deleted?: boolean | undefined;
}

/** `null` takes away what would be there without a record: the user `guest`, or a permission that `everywhere` gives. */
export const USERS = new Register<UserRecord | null>('user');
/** By vhost and user. The others have no vhost. */
export const PERMISSIONS = new Register<Permission | null>('permission');
export const TOKENS = new Register<TokenRecord>('token');
export const ACCESS_KEYS = new Register<AccessKeyRecord>('access-key');
/** By the SHA-256 of the cookie's secret. */
export const BROWSER_LOGINS = new Register<BrowserLoginRecord>('browser-login');
export const VHOSTS = new Register<VhostRecord>('vhost');

export const GUEST = 'guest';
/** It is not stored until it is changed, so that a new store stays empty. */
const DEFAULT_GUEST: UserRecord = {
  id: GUEST,
  roles: ['administrator'],
  passwordHash: rabbitHash('sha256', Buffer.alloc(4), GUEST),
  everywhere: true,
};
const GUEST_KEY: AccessKeyRecord = { user: GUEST, secret: GUEST, vhost: '/', description: '', createdAt: 0 };

export function hasRole(roles: readonly string[], role: Role): boolean {
  if (role === 'management') return ROLES.some((each) => roles.includes(each));
  return roles.includes(role) || roles.includes('administrator');
}

export class Accounts {
  readonly registry: Registry;
  /** The vhosts of the settings, which always exist. */
  readonly configured: ReadonlySet<string>;

  constructor(registry: Registry, configured: ReadonlySet<string>) {
    this.registry = registry;
    this.configured = configured;
  }

  user(name: string): UserRecord | undefined {
    const stored = this.registry.get(USERS, '', name);
    return stored === undefined && name === GUEST ? DEFAULT_GUEST : (stored ?? undefined);
  }

  get userNames(): string[] {
    return [...new Set([GUEST, ...this.registry.inVhost(USERS, '').keys()])].filter((name) => this.user(name)).sort();
  }

  permission(vhost: string, name: string): Permission | undefined {
    const user = this.user(name);
    if (!user || !this.hasVhost(vhost)) return undefined;
    const stored = this.registry.get(PERMISSIONS, vhost, name);
    if (stored !== undefined) return stored ?? undefined;
    return user.everywhere && hasRole(user.roles, 'administrator') ? EVERYTHING : undefined;
  }

  /** By id. */
  get tokens(): ReadonlyMap<string, TokenRecord> {
    return this.registry.inVhost(TOKENS, '');
  }

  /** By id. */
  get accessKeys(): ReadonlyMap<string, AccessKeyRecord> {
    return this.registry.inVhost(ACCESS_KEYS, '');
  }

  /** `guest` has one that is not listed, for as long as it has its first password. */
  accessKey(id: string): AccessKeyRecord | undefined {
    if (id !== GUEST) return this.accessKeys.get(id);
    return this.user(GUEST)?.passwordHash?.hash === DEFAULT_GUEST.passwordHash?.hash ? GUEST_KEY : undefined;
  }

  hasVhost(name: string): boolean {
    const stored = this.registry.get(VHOSTS, '', name);
    return this.configured.has(name) || (stored !== undefined && !stored.deleted);
  }

  get vhosts(): string[] {
    const made = [...this.registry.inVhost(VHOSTS, '').keys()].filter((name) => this.hasVhost(name));
    return [...new Set([...this.configured, ...made.sort()])];
  }
}
