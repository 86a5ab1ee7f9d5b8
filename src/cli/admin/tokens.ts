import type { Token } from '../../api/admin-types.ts';
import { idOfToken } from '../../core/access/tokens.ts';
import type { Context } from '../command.ts';
import { localTime } from '../commands/times.ts';
import { ignoring, usage } from '../failure.ts';
import { table } from '../table.ts';
import { refuseVhost, type VhostFlag } from './scope.ts';

export async function listTokens(context: Context): Promise<void> {
  const { out, signal, timezone } = context;
  const tokens = await (await context.connect()).admin.tokens.list({ signal });
  const layout = table<Token>(
    [
      { title: 'ID', cell: ({ id }) => id },
      { title: 'USER', cell: ({ user }) => user },
      { title: `CREATED (${timezone})`, cell: ({ createdAt }) => localTime(createdAt, timezone) },
      { title: 'EXPIRES', cell: ({ expiresAt }) => (expiresAt ? localTime(expiresAt, timezone) : 'never') },
      { title: 'DESCRIPTION', cell: ({ description }) => description, cut: true },
    ],
    context.stdout.columns,
  );
  await out.result({ tokens }, layout(tokens)).catch(ignoring('closed-pipe'));
  if (tokens.length === 0) out.note('There are no tokens. Create one with: tarry tokens create');
}

export async function createToken(
  context: Context,
  flags: VhostFlag & { description?: string; expiresIn?: string },
  user?: string,
): Promise<void> {
  const { out, signal } = context;
  const { description, expiresIn } = flags;
  refuseVhost(flags, 'a token may do all that its user may; for one vhost, make a user with permissions only there');
  if (/^\d+$/.test(expiresIn ?? '')) throw usage(`--expires-in needs a unit, as in ${expiresIn}d`);
  const made = await (await context.connect()).admin.tokens.create({ user, description, expiresIn }, { signal });
  await out.result(made, [made.token]);
  out.note(`This token logs in as ${made.user}, and is not shown again. To revoke it: tarry tokens revoke ${made.id}`);
}

export async function revokeToken(context: Context, _flags: object, idOrToken: string): Promise<void> {
  // The secret must not stand in a URL, which proxies log.
  const id = idOfToken(idOrToken) || idOrToken;
  await (await context.connect()).admin.tokens.revoke(id, { signal: context.signal });
  await context.out.result({ revoked: true, id }, [`Revoked token ${id}.`]);
}
