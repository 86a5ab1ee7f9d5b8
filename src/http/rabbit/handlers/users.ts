import type { Directory, UserChange } from '../../../core/access/directory.ts';
import type { PasswordHash } from '../../../core/access/passwords.ts';
import { userJson } from '../../../core/admin/definitions-export.ts';
import { HASH_NAMES } from '../../../core/admin/definitions-file.ts';
import type { Body } from '../body.ts';
import { type Call, type Handlers, put } from '../call.ts';

const ALGORITHMS = new Map(
  Object.entries(HASH_NAMES).map(([ours, theirs]) => [theirs, ours as PasswordHash['algorithm']]),
);

export const users = {
  'GET /api/users': (call) => directoryOf(call).users().map(userJson),
  'GET /api/users/without-permissions'(call) {
    const directory = directoryOf(call);
    const permitted = new Set(directory.permissions().map(({ user }) => user));
    return directory
      .users()
      .filter(({ name }) => !permitted.has(name))
      .map(userJson);
  },
  async 'POST /api/users/bulk-delete'(call) {
    const directory = directoryOf(call);
    if (!Array.isArray(call.body.any('users'))) throw call.body.wrong('users', 'must be a list of names');
    const named = new Set(call.body.any('users') as unknown[]);
    const names = directory
      .users()
      .map(({ name }) => name)
      .filter((name) => named.has(name) && name !== call.login.user);
    // The caller goes last, since it could delete no one after that.
    if (named.has(call.login.user)) names.push(call.login.user);
    for (const name of names) await directory.deleteUser(name);
  },
  'GET /api/users/{user}': (call) => userJson(directoryOf(call).user(call.names.user)),
  async 'PUT /api/users/{user}'(call) {
    const { body, names } = call;
    if (!body.has('tags')) throw body.wrong('tags', 'is missing; give "" for a user with no role');
    return put(await directoryOf(call).putUser(names.user, { roles: body.words('tags'), ...secretOf(body) }));
  },
  'DELETE /api/users/{user}': (call) => directoryOf(call).deleteUser(call.names.user),

  'GET /api/permissions': (call) => directoryOf(call).permissions(),
  'GET /api/users/{user}/permissions': (call) => directoryOf(call).permissions(call.names),
  'GET /api/vhosts/{vhost}/permissions': (call) => directoryOf(call).permissions(call.names),
  'GET /api/permissions/{vhost}/{user}': (call) => directoryOf(call).permission(call.names.vhost, call.names.user),
  async 'PUT /api/permissions/{vhost}/{user}'(call) {
    const { body, names } = call;
    const patterns = { configure: body.text('configure'), write: body.text('write'), read: body.text('read') };
    return put(await directoryOf(call).putPermission(names.vhost, names.user, patterns));
  },
  'DELETE /api/permissions/{vhost}/{user}': (call) =>
    directoryOf(call).deletePermission(call.names.vhost, call.names.user),
} satisfies Partial<Handlers>;

function directoryOf({ broker, login }: Call): Directory {
  return broker.directory(login);
}

/** As in RabbitMQ, a PUT replaces the user: with neither a password nor a hash, it has no password afterwards. */
function secretOf(body: Body): UserChange {
  const [password, hash] = [body.optionalText('password'), body.optionalText('password_hash')];
  if (password && hash) throw body.wrong('password', 'cannot stand with password_hash; give one of the two');
  if (password) return { password };
  if (!hash) return { password: null };
  const name = body.text('hashing_algorithm', '') ? body.choice('hashing_algorithm', [...ALGORITHMS.keys()]) : '';
  return { passwordHash: { algorithm: ALGORITHMS.get(name) ?? 'sha256', hash } };
}
