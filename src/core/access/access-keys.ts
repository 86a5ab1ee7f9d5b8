/* An id and a secret with which RocketMQ's and Alibaba's clients sign each request. */
import { randomBytes } from 'node:crypto';
import { Refusal } from '../errors.ts';
import type { Edit } from '../topology/edit.ts';
import { requireUser } from './account-commands.ts';
import { ACCESS_KEYS, type AccessKeyRecord, type Accounts, GUEST } from './accounts.ts';
import { vhostRefused } from './login.ts';

const KEYS_PER_USER_MAX = 100;
const ID = /^[A-Za-z0-9][\w.-]{0,127}$/;
/** Too long to guess, since a right signature is never held up by wrong ones. */
const SECRET = /^[!-~]{16,256}$/;

/** What is not given is made up. */
export function newAccessKey({
  id = `TK${randomBytes(11).toString('hex').toUpperCase()}`,
  secret = randomBytes(24).toString('hex'),
}: {
  readonly id?: string | undefined;
  readonly secret?: string | undefined;
}): { id: string; secret: string } {
  if (!ID.test(id))
    throw new Refusal(
      'invalid-argument',
      "an access key's id must have 1 to 128 letters, digits, '.', '_' or '-', and start with a letter or a digit",
    );
  if (!SECRET.test(secret))
    throw new Refusal('invalid-argument', "an access key's secret must have 16 to 256 ASCII characters, and no space");
  return { id, secret };
}

export function addAccessKey(edit: Edit, accounts: Accounts, id: string, record: AccessKeyRecord): void {
  const { user, vhost } = record;
  requireUser(accounts, user);
  if (!accounts.permission(vhost, user)) {
    const { message } = vhostRefused(user, vhost);
    throw new Refusal('invalid-argument', `${message}: give it a permission there, or name another vhost for the key`);
  }
  if (id === GUEST || accounts.accessKeys.has(id))
    throw new Refusal('conflict', `there is an access key '${id}' already: delete it, or choose another id`);
  if ([...accounts.accessKeys.values()].filter((key) => key.user === user).length >= KEYS_PER_USER_MAX)
    throw new Refusal('limit-exceeded', `a user may have at most ${KEYS_PER_USER_MAX} access keys: delete one`);
  edit.put(ACCESS_KEYS.entry('', id, record));
}
