import type { Role, User } from '../../api/admin-types.ts';
import type { Context } from '../command.ts';
import { shellWord } from '../commands/present.ts';
import { confirm } from '../confirm.ts';
import { Failure, ignoring, usage } from '../failure.ts';
import { atMostOne } from '../flags.ts';
import { newPassword, type PasswordFlags } from '../password.ts';
import { fields, table } from '../table.ts';
import { listed } from '../words.ts';
import { EVERYTHING } from './permissions.ts';
import { refuseVhost, type VhostFlag } from './scope.ts';

export async function whoami(context: Context): Promise<void> {
  const { out, signal } = context;
  const tarry = await context.connect();
  const { user, roles } = await tarry.whoami({ signal });
  const vhosts = await tarry.vhosts({ signal });
  const lines = fields([
    ['User', user],
    ['Roles', listed(roles)],
    ['Vhosts', listed(vhosts)],
  ]);
  await out.result({ user, roles, vhosts }, lines);
}

export async function listUsers(context: Context): Promise<void> {
  const users = await (await context.connect()).admin.users.list({ signal: context.signal });
  const layout = table<User>([
    { title: 'USER', cell: ({ name }) => name },
    { title: 'PASSWORD', cell: ({ hasPassword }) => (hasPassword ? 'yes' : 'no') },
    { title: 'ROLES', cell: ({ roles }) => listed(roles) },
  ]);
  await context.out.result({ users }, layout(users)).catch(ignoring('closed-pipe'));
}

interface AddFlags extends PasswordFlags {
  role?: Role[];
  grantAll?: boolean;
  /** False for `--no-password`. */
  password: boolean;
}

export async function addUser(context: Context, flags: AddFlags, name: string): Promise<void> {
  const { out, signal } = context;
  if (!flags.password && flags.passwordEnv) throw usage('--no-password and --password-env do not go together');
  const tarry = await context.connect();
  const { admin, vhost } = tarry;
  if (await admin.users.get(name, { signal }).catch(ignoring('not-found'))) {
    throw new Failure('conflict', `user ${name} exists already; change it with tarry users password or roles`);
  }
  // A vhost that is missing is refused here, and so leaves no user behind.
  if (flags.grantAll) await admin.limits.get({ signal });
  const password = flags.password ? await newPassword(context, flags, name) : undefined;
  const user = await admin.users.put(name, { password, roles: flags.role ?? [] }, { signal });
  if (flags.grantAll) await admin.permissions.put(name, EVERYTHING, { signal });
  await out.result(user, [`Added user ${name}${flags.grantAll ? `, who may do everything in vhost ${vhost}` : ''}.`]);
  if (flags.password && name.includes(':')) {
    out.warn('a name with a colon cannot log in by password over HTTP', 'It can over AMQP, or with a token.');
  }
  if (!flags.grantAll) {
    const there = vhost === '/' ? '' : ` --vhost ${shellWord(vhost)}`;
    out.note(`It may not send or receive yet. To let it: tarry permissions set ${shellWord(name)} --all${there}`);
  }
}

export async function changePassword(context: Context, flags: PasswordFlags, name: string): Promise<void> {
  const { out, signal } = context;
  const { users } = (await context.connect()).admin;
  // A put would add a user whose name was mistyped.
  await users.get(name, { signal });
  const user = await users.put(name, { password: await newPassword(context, flags, name) }, { signal });
  await out.result(user, [`Changed the password of ${name}.`]);
}

export async function changeRoles(
  context: Context,
  flags: VhostFlag & { role?: Role[]; none?: boolean },
  name: string,
): Promise<void> {
  const { out, signal } = context;
  refuseVhost(flags, 'roles hold in every vhost; for one, use tarry permissions set');
  atMostOne(flags, 'role', 'none');
  if (!flags.role && !flags.none) throw usage('give its roles with --role, or --none');
  const { users } = (await context.connect()).admin;
  await users.get(name, { signal });
  const user = await users.put(name, { roles: flags.role ?? [] }, { signal });
  await out.result(user, [`Roles of ${name}: ${listed(user.roles)}.`]);
}

export async function deleteUser(context: Context, flags: VhostFlag & { yes?: boolean }, name: string): Promise<void> {
  const { out, signal } = context;
  refuseVhost(flags, 'a user is deleted from every vhost; for one, use tarry permissions delete');
  const { users } = (await context.connect()).admin;
  await users.get(name, { signal });
  await confirm(context, `delete user ${name} with its permissions and tokens, and end its connections`, flags);
  await users.delete(name, { signal });
  await out.result({ deleted: true, name }, [`Deleted user ${name}.`]);
}
