import type { Permission, PermissionInput } from '../../api/admin-types.ts';
import type { Context } from '../command.ts';
import { ignoring, usage } from '../failure.ts';
import { defined } from '../flags.ts';
import { table } from '../table.ts';

export const EVERYTHING: PermissionInput = { configure: '.*', write: '.*', read: '.*' };
const NOTHING: PermissionInput = { configure: '', write: '', read: '' };

function linesOf(permissions: readonly Permission[]): string[] {
  const names = ['vhost', 'user', 'configure', 'write', 'read'] as const;
  const columns = names.map((name) => ({
    title: name.toUpperCase(),
    cell: (row: Permission) => row[name] || undefined,
  }));
  return table(columns)(permissions);
}

export async function listPermissions(context: Context, flags: { vhost?: string }): Promise<void> {
  const { out, signal } = context;
  const { admin } = await context.connect();
  const all = await admin.permissions.list({ signal });
  // A mistyped vhost would pass for one that nobody may use.
  if (flags.vhost !== undefined) await admin.limits.get({ signal });
  const permissions = all.filter(({ vhost }) => vhost === (flags.vhost ?? vhost));
  await out.result({ permissions }, linesOf(permissions)).catch(ignoring('closed-pipe'));
  if (permissions.length === 0) out.note('There are no permissions. See: tarry permissions set --help');
}

export async function setPermission(
  context: Context,
  { configure, write, read, all }: Partial<PermissionInput> & { all?: boolean },
  user: string,
): Promise<void> {
  const given = defined({ configure, write, read });
  if (!all && Object.keys(given).length === 0) throw usage('give --all, or any of --configure, --write and --read');
  // An empty pattern is allowed, so the parser takes a following flag for the pattern.
  const flag = Object.values(given).find((pattern) => pattern?.startsWith('--'));
  if (flag) throw usage(`${flag} stands where a pattern should; give the pattern, or '' for nothing`);
  const input = Object.assign({ ...(all ? EVERYTHING : NOTHING) }, given);
  const permission = await (await context.connect()).admin.permissions.put(user, input, { signal: context.signal });
  await context.out.result(permission, linesOf([permission]));
}

export async function deletePermission(context: Context, _flags: object, user: string): Promise<void> {
  const { admin, vhost } = await context.connect();
  await admin.permissions.delete(user, { signal: context.signal });
  await context.out.result({ deleted: true, name: user }, [`User ${user} has no permissions in vhost ${vhost} now.`]);
}
