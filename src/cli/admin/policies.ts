import type { Policy, PolicyInput, PolicyTarget } from '../../api/admin-types.ts';
import type { Tarry } from '../../client/index.ts';
import { parseDuration } from '../../core/time/duration.ts';
import type { Context } from '../command.ts';
import { tableOf, typed } from '../commands/payload.ts';
import { labelled, pairs } from '../commands/present.ts';
import { ignoring, usage } from '../failure.ts';
import { fields, table } from '../table.ts';
import { count, listed } from '../words.ts';

/** The broker takes these in milliseconds, as RabbitMQ does. */
const DURATION_KEYS = ['message-ttl', 'expires', 'delayed-retry-min', 'delayed-retry-max'];
/** Names and routing keys, which may look like numbers. */
const TEXT_KEYS = ['dead-letter-exchange', 'dead-letter-routing-key', 'alternate-exchange'];
const QUEUES_SHOWN_MAX = 10;

export async function listPolicies(context: Context): Promise<void> {
  const { out, signal } = context;
  const policies = await (await context.connect()).admin.policies.list({ signal });
  const layout = table<Policy>(
    [
      { title: 'POLICY', cell: ({ name }) => name },
      { title: 'PATTERN', cell: ({ pattern }) => pattern },
      { title: 'APPLIES TO', cell: ({ applyTo }) => applyTo },
      { title: 'PRIORITY', cell: ({ priority }) => String(priority), alignRight: true },
      { title: 'DEFINITION', cell: ({ definition }) => pairs(definition).join(' '), cut: true },
    ],
    context.stdout.columns,
  );
  await out.result({ policies }, layout(policies)).catch(ignoring('closed-pipe'));
  if (policies.length === 0) out.note('There are no policies. See: tarry policies set --help');
}

export async function showPolicy(context: Context, _flags: object, name: string): Promise<void> {
  const tarry = await context.connect();
  await present(context, tarry, await tarry.admin.policies.get(name, { signal: context.signal }));
}

export async function setPolicy(
  context: Context,
  { pattern, applyTo, priority = '0' }: { pattern?: string; applyTo?: PolicyTarget; priority?: string },
  name: string,
  given: string[],
): Promise<void> {
  if (pattern === undefined) throw usage("say which names it applies to, with --pattern; '.*' is all of them");
  if (!/^-?\d{1,15}$/.test(priority)) throw usage(`--priority is "${priority}"; give a whole number`);
  const definition = tableOf('the policy', given, (text, key) => {
    if (DURATION_KEYS.includes(key)) return parseDuration(text);
    return TEXT_KEYS.includes(key) ? text : typed(text);
  }) as PolicyInput['definition'];
  const tarry = await context.connect();
  const input = { pattern, applyTo, priority: Number(priority), definition };
  await present(context, tarry, await tarry.admin.policies.put(name, input, { signal: context.signal }));
}

export async function deletePolicy(context: Context, _flags: object, name: string): Promise<void> {
  await (await context.connect()).admin.policies.delete(name, { signal: context.signal });
  await context.out.result({ deleted: true, name }, [`Deleted policy ${name}.`]);
}

async function present({ out, signal }: Context, tarry: Tarry, policy: Policy): Promise<void> {
  // It may follow a change that was made, which must still be reported.
  const queues = out.json ? undefined : await tarry.queues.list({ signal }).catch(() => undefined);
  const names = queues?.filter((queue) => queue.policy === policy.name).map(({ name }) => name);
  const lines = fields([
    ['Policy', policy.name],
    ['Pattern', policy.pattern],
    ['Applies to', policy.applyTo],
    ['Priority', policy.priority],
    ...labelled('Definition', pairs(policy.definition)),
    ['Queues', names && some(names)],
  ]);
  await out.result(policy, lines);
}

function some(names: readonly string[]): string {
  const more = names.length - QUEUES_SHOWN_MAX;
  return listed(names.slice(0, QUEUES_SHOWN_MAX)) + (more > 0 ? ` and ${count(more)} more` : '');
}
