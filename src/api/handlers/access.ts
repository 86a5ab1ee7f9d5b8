/* Users, permissions, tokens, access keys and vhosts. These take no permission in a vhost, and the directory checks the role. */
import type { AccessKeyInfo, Directory, TokenInfo, UserInfo } from '../../core/access/directory.ts';
import type * as A from '../admin-types.ts';
import { defined, invalid } from '../fields.ts';
import { durationOf, timestampOf } from '../times.ts';
import { brokerOf, type Handlers, type Request } from './request.ts';

const directoryOf = (request: Request): Directory => brokerOf(request).directory(request.login);

export const access = {
  async whoami({ login, vhost }) {
    const held = login.permissionIn(vhost);
    const permission = held && { configure: held.configure, write: held.write, read: held.read };
    return defined({ user: login.user, roles: [...login.roles], permission });
  },

  listUsers: async (request) => ({ users: directoryOf(request).users().map(userOf) }),
  getUser: async (request) => userOf(directoryOf(request).user(request.name)),
  async putUser(request) {
    const { broker, login, name, input } = request;
    await directoryOf(request).putUser(name, input);
    // The caller may just have given up the role that it takes to look.
    return userOf(broker.directory(broker.internalLogin(login.user)).user(name));
  },
  deleteUser: async (request) => void (await directoryOf(request).deleteUser(request.name)),

  listPermissions: async (request) => ({ permissions: directoryOf(request).permissions() }),
  async putPermission(request) {
    const { vhost, name: user, input } = request;
    await directoryOf(request).putPermission(vhost, user, input);
    return { vhost, user, ...input };
  },
  deletePermission: async (request) => void (await directoryOf(request).deletePermission(request.vhost, request.name)),

  listTokens: async (request) => ({ tokens: directoryOf(request).tokens().map(tokenOf) }),
  async createToken(request) {
    const { user, description, expiresIn } = request.input;
    const lifeMs = expiresIn === undefined ? undefined : durationOf('expiresIn', expiresIn);
    if (lifeMs === 0) throw invalid('expiresIn', 'must be above 0; leave it out for a token that does not expire');
    const expiresAt = lifeMs && Math.floor(request.clock.now()) + lifeMs;
    const made = await directoryOf(request).createToken({ user, description, expiresAt });
    return { ...tokenOf(made), token: made.token };
  },
  revokeToken: async (request) => void (await directoryOf(request).deleteToken(request.name)),

  listAccessKeys: async (request) => ({ accessKeys: directoryOf(request).accessKeys().map(accessKeyOf) }),
  async createAccessKey(request) {
    const made = await directoryOf(request).createAccessKey({ ...request.input, vhost: request.vhost });
    return { ...accessKeyOf(made), secret: made.secret };
  },
  deleteAccessKey: async (request) => void (await directoryOf(request).deleteAccessKey(request.name)),

  listVhosts: async ({ broker, login }) => ({ vhosts: broker.vhostsOf(login) }),
  putVhost: async (request) => void (await directoryOf(request).putVhost(request.name)),
  deleteVhost: async (request) => void (await directoryOf(request).deleteVhost(request.name)),
} satisfies Partial<Handlers>;

function userOf({ name, roles, passwordHash }: UserInfo): A.User {
  return { name, roles: [...roles], hasPassword: passwordHash !== undefined };
}

function tokenOf({ id, user, description, createdAt, expiresAt }: TokenInfo): A.Token {
  return defined({ id, user, description, createdAt: timestampOf(createdAt), expiresAt: timestampOf(expiresAt) });
}

function accessKeyOf({ id, user, vhost, description, createdAt }: AccessKeyInfo): A.AccessKey {
  return { id, user, vhost, description, createdAt: timestampOf(createdAt) };
}
