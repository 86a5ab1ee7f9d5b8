/* Changes to the accounts, each decided within a step. Who may ask for them is the directory's concern. */
import { randomBytes } from 'node:crypto';
import { Refusal } from '../errors.ts';
import { NAME_BYTES_MAX } from '../limits.ts';
import type { Edit } from '../topology/edit.ts';
import {
  ACCESS_KEYS,
  type Accounts,
  GUEST,
  hasRole,
  PERMISSIONS,
  TOKENS,
  type TokenRecord,
  USERS,
  type UserRecord,
} from './accounts.ts';
import { endBrowserLoginsOf } from './browser-logins.ts';
import { hasExpired } from './tokens.ts';

const USERS_MAX = 10_000;
const TOKENS_PER_USER_MAX = 100;

export function isName(name: unknown): boolean {
  return typeof name === 'string' && /^[^\p{Cc}\p{Cs}]+$/u.test(name) && Buffer.byteLength(name) <= NAME_BYTES_MAX;
}

export function checkName(what: string, name: string): void {
  if (isName(name)) return;
  throw new Refusal('invalid-argument', `${what} must have 1 to ${NAME_BYTES_MAX} bytes, and no control character`);
}

export function requireUser(accounts: Accounts, name: string): UserRecord {
  const user = accounts.user(name);
  if (!user) throw new Refusal('not-found', `there is no user '${name}'`);
  return user;
}

export function putUser(
  edit: Edit,
  accounts: Accounts,
  name: string,
  change: Partial<Omit<UserRecord, 'id'>>,
): { created: boolean } {
  const before = accounts.user(name);
  if (!before && accounts.registry.inVhost(USERS, '').size >= USERS_MAX)
    throw new Refusal('limit-exceeded', `there may be at most ${USERS_MAX} users`);
  const after = { id: randomBytes(8).toString('hex'), roles: [], ...before, ...change };
  refuseLastAdministrator(accounts, name, after);
  if (before && before.passwordHash?.hash !== after.passwordHash?.hash) endBrowserLoginsOf(edit, accounts, name);
  edit.put(USERS.entry('', name, after));
  return { created: !before };
}

/** With its permissions, tokens, access keys and logins in browsers. */
export function deleteUser(edit: Edit, accounts: Accounts, name: string): void {
  requireUser(accounts, name);
  refuseLastAdministrator(accounts, name, undefined);
  if (name === GUEST) edit.put(USERS.entry('', name, null));
  else edit.drop(USERS.entry('', name, null));
  for (const permission of accounts.registry.all(PERMISSIONS)) if (permission.name === name) edit.drop(permission);
  for (const token of accounts.registry.all(TOKENS)) if (token.value.user === name) edit.drop(token);
  for (const key of accounts.registry.all(ACCESS_KEYS)) if (key.value.user === name) edit.drop(key);
  endBrowserLoginsOf(edit, accounts, name);
}

export function deletePermission(edit: Edit, accounts: Accounts, vhost: string, user: string): void {
  const none = PERMISSIONS.entry(vhost, user, null);
  if (accounts.user(user)?.everywhere) edit.put(none);
  else edit.drop(none);
}

/** The user's expired tokens make room. */
export function addToken(edit: Edit, accounts: Accounts, id: string, record: TokenRecord): void {
  requireUser(accounts, record.user);
  if (hasExpired(record, edit.attempt.now)) throw new Refusal('invalid-time', 'the token would have expired already');
  const own = accounts.registry.all(TOKENS).filter(({ value }) => value.user === record.user);
  const expired = own.filter(({ value }) => hasExpired(value, edit.attempt.now));
  if (own.length - expired.length >= TOKENS_PER_USER_MAX)
    throw new Refusal('limit-exceeded', `a user may have at most ${TOKENS_PER_USER_MAX} tokens: revoke one`);
  for (const token of expired) edit.drop(token);
  edit.put(TOKENS.entry('', id, record));
}

/** One who has no password may have no way to log in, and so does not stand in for one who has. */
function refuseLastAdministrator(accounts: Accounts, name: string, after: UserRecord | undefined): void {
  const isAdministrator = (user: UserRecord | undefined): boolean => hasRole(user?.roles ?? [], 'administrator');
  const hasPassword = (user: UserRecord | undefined): boolean => isAdministrator(user) && Boolean(user?.passwordHash);
  for (const [counts, which] of [
    [isAdministrator, ''],
    [hasPassword, ' with a password'],
  ] as const) {
    if (!counts(accounts.user(name)) || counts(after)) continue;
    if (accounts.userNames.some((other) => other !== name && counts(accounts.user(other)))) continue;
    throw new Refusal('conflict', `'${name}' is the last administrator${which}: make another first`);
  }
}
