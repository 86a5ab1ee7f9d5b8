import { Refusal } from '../errors.ts';
import { type AccessKeyRecord, hasRole } from './accounts.ts';
import { EVERYTHING, NOTHING, type Patterns, type Permission, patternsOf, type Right } from './permission.ts';
import type { Realm } from './realm.ts';
import { type Grants, lacksRole, Rights, type Role } from './rights.ts';
import { isSignedWith, type Signature } from './signatures.ts';

/** What was shown at login. */
export interface Proof {
  readonly userId: string;
  readonly tokenId?: string | undefined;
  readonly accessKey?: (AccessKeyRecord & { readonly id: string }) | undefined;
}

/** Someone who has logged in. It keeps no rights of its own, so whatever is taken from the user is gone here too. */
export class Login {
  readonly user: string;
  readonly #realm: Realm;
  /** Undefined for a part of the broker itself. */
  readonly #proof: Proof | undefined;

  constructor(realm: Realm, user: string, proof: Proof | undefined) {
    this.#realm = realm;
    this.user = user;
    this.#proof = proof;
  }

  get isInternal(): boolean {
    return !this.#proof;
  }

  get byToken(): boolean {
    return this.#proof?.tokenId !== undefined;
  }

  /** For protocols whose clients cannot name one: the access key's, or else `/`. */
  get defaultVhost(): string {
    return this.#proof?.accessKey?.vhost ?? '/';
  }

  /** Whether a later request was signed with the key of this login, which spares it a login of its own. */
  hasSigned(request: Signature): boolean {
    const key = this.#proof?.accessKey;
    return key?.id === request.accessKeyId && !this.revoked && isSignedWith(key.secret, request);
  }

  /** Whether its user, its token or its access key has been deleted since. */
  get revoked(): boolean {
    if (!this.#proof) return false;
    const { accounts } = this.#realm;
    const { userId, tokenId, accessKey } = this.#proof;
    if (accessKey) {
      const now = accounts.accessKey(accessKey.id);
      if (now?.secret !== accessKey.secret || now.createdAt !== accessKey.createdAt) return true;
    }
    return accounts.user(this.user)?.id !== userId || (tokenId !== undefined && !accounts.tokens.has(tokenId));
  }

  /** As they were given, with RabbitMQ's other tags. */
  get roles(): readonly string[] {
    if (!this.#proof) return ['administrator'];
    return this.revoked ? [] : (this.#realm.accounts.user(this.user)?.roles ?? []);
  }

  hasRole(role: Role): boolean {
    return hasRole(this.roles, role);
  }

  requireRole(role: Role): void {
    if (!this.hasRole(role)) throw lacksRole(this.user, role);
  }

  permissionIn(vhost: string): Permission | undefined {
    const { accounts } = this.#realm;
    if (!this.#proof) return accounts.hasVhost(vhost) ? EVERYTHING : undefined;
    return this.revoked ? undefined : accounts.permission(vhost, this.user);
  }

  maySeeVhost(vhost: string): boolean {
    return (
      this.permissionIn(vhost) !== undefined || (this.hasRole('monitoring') && this.#realm.accounts.hasVhost(vhost))
    );
  }

  /** Only those who may see every vhost learn that one does not exist. */
  requireVhost(vhost: string): void {
    if (!this.maySeeVhost(vhost)) throw this.hasRole('monitoring') ? noVhost(vhost) : vhostRefused(this.user, vhost);
  }

  rightsIn(vhost: string): Rights {
    return new Rights(this.user, vhost, new LiveGrants(this.#realm, this, vhost));
  }
}

export function noVhost(vhost: string): Refusal {
  return new Refusal('not-found', `vhost '${vhost}' not found: create it, or name it in the vhosts setting`);
}

export function vhostRefused(user: string, vhost: string): Refusal {
  return new Refusal('access-refused', `access to vhost '${vhost}' refused for user '${user}'`);
}

class LiveGrants implements Grants {
  readonly #realm: Realm;
  readonly #login: Login;
  readonly #vhost: string;
  #version = -1;
  #patterns: Patterns = patternsOf(NOTHING);

  constructor(realm: Realm, login: Login, vhost: string) {
    this.#realm = realm;
    this.#login = login;
    this.#vhost = vhost;
  }

  get permission(): Permission {
    return this.#login.permissionIn(this.#vhost) ?? NOTHING;
  }

  get recentSteps(): number {
    return this.#patterns.recentSteps;
  }

  matches(right: Right, name: string): boolean {
    const { version } = this.#realm;
    if (version !== this.#version) {
      this.#patterns = patternsOf(this.permission);
      this.#version = version;
    }
    return this.#patterns[right].test(name);
  }

  hasRole(role: Role): boolean {
    // One who only monitors a vhost sets no policies in it.
    if (role === 'policymaker' && !this.#login.permissionIn(this.#vhost)) return this.#login.hasRole('administrator');
    return this.#login.hasRole(role);
  }
}
