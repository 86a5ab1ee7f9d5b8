/* Logins that a browser keeps in a cookie. They are stored, so that they hold on every node and can be ended. */
import { randomBytes } from 'node:crypto';
import { Refusal } from '../errors.ts';
import type { Edit } from '../topology/edit.ts';
import { type Accounts, BROWSER_LOGINS } from './accounts.ts';
import type { Realm } from './realm.ts';
import { digestOfToken, hasExpired } from './tokens.ts';

export const BROWSER_LOGIN_MS: number = 12 * 3_600_000;
const PER_USER_MAX = 20;

/** For a user whose password was found right just now. Resolves with the secret, which is not kept. */
export async function startBrowserLogin(realm: Realm, user: string): Promise<string> {
  const checked = realm.accounts.user(user)?.passwordHash?.hash;
  const secret = randomBytes(32).toString('base64url');
  await realm.services().engine.command((edit) => {
    const { accounts } = realm;
    const { now } = edit.attempt;
    if (checked === undefined || accounts.user(user)?.passwordHash?.hash !== checked)
      throw new Refusal('access-refused', 'the password has just been changed: log in with the new one');
    const all = accounts.registry.all(BROWSER_LOGINS);
    const surplus = all
      .filter(({ value }) => value.user === user)
      .sort((a, b) => a.value.expiresAt - b.value.expiresAt)
      .slice(0, 1 - PER_USER_MAX);
    for (const login of all) if (hasExpired(login.value, now) || surplus.includes(login)) edit.drop(login);
    edit.put(BROWSER_LOGINS.entry('', digestOfToken(secret), { user, expiresAt: Math.floor(now) + BROWSER_LOGIN_MS }));
  });
  return secret;
}

export function userOfBrowserLogin({ accounts, clock }: Realm, secret: string): string | undefined {
  const record = accounts.registry.get(BROWSER_LOGINS, '', digestOfToken(secret));
  return record && !hasExpired(record, clock.now()) ? record.user : undefined;
}

export async function endBrowserLogin(realm: Realm, secret: string): Promise<void> {
  const digest = digestOfToken(secret);
  await realm.services().engine.command((edit) => {
    const record = realm.accounts.registry.get(BROWSER_LOGINS, '', digest);
    if (record) edit.drop(BROWSER_LOGINS.entry('', digest, record));
  });
}

export function endBrowserLoginsOf(edit: Edit, accounts: Accounts, user: string): void {
  for (const login of accounts.registry.all(BROWSER_LOGINS)) if (login.value.user === user) edit.drop(login);
}
