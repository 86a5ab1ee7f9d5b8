import type { AccessKey } from '../../api/admin-types.ts';
import type { Context } from '../command.ts';
import { shellWord } from '../commands/present.ts';
import { localTime } from '../commands/times.ts';
import { ignoring } from '../failure.ts';
import { secretIn } from '../password.ts';
import { fields, table } from '../table.ts';
import type { VhostFlag } from './scope.ts';

export async function listAccessKeys(context: Context, flags: VhostFlag): Promise<void> {
  const { out, signal, timezone } = context;
  const all = await (await context.connect()).admin.accessKeys.list({ signal });
  const accessKeys = all.filter(({ vhost }) => vhost === (flags.vhost ?? vhost));
  const layout = table<AccessKey>(
    [
      { title: 'ID', cell: ({ id }) => id },
      { title: 'USER', cell: ({ user }) => user },
      { title: 'VHOST', cell: ({ vhost }) => vhost },
      { title: `CREATED (${timezone})`, cell: ({ createdAt }) => localTime(createdAt, timezone) },
      { title: 'DESCRIPTION', cell: ({ description }) => description, cut: true },
    ],
    context.stdout.columns,
  );
  await out.result({ accessKeys }, layout(accessKeys)).catch(ignoring('closed-pipe'));
  if (accessKeys.length === 0) out.note('There are no access keys. Create one with: tarry access-keys create');
}

export async function createAccessKey(
  context: Context,
  { description, id, secretEnv }: { description?: string; id?: string; secretEnv?: string },
  user?: string,
): Promise<void> {
  const { out, signal } = context;
  const given = secretEnv === undefined ? undefined : secretIn(context, '--secret-env', secretEnv);
  const { accessKeys } = (await context.connect()).admin;
  const { secret, ...key } = await accessKeys.create({ user, description, id, secret: given }, { signal });
  // One who brought the secret has kept it off the screen.
  const shown = given === undefined ? secret : undefined;
  const lines = fields([
    ['Id', key.id],
    ['Secret', shown],
  ]);
  await out.result({ ...key, secret: shown }, lines);
  const remedy = `To delete it: tarry access-keys delete ${shellWord(key.id)}`;
  out.note(`It signs as ${key.user} in vhost ${key.vhost}, and its secret is not shown again. ${remedy}`);
}

export async function deleteAccessKey(context: Context, _flags: object, id: string): Promise<void> {
  await (await context.connect()).admin.accessKeys.delete(id, { signal: context.signal });
  await context.out.result({ deleted: true, id }, [`Deleted access key ${id}.`]);
}
