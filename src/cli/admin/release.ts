import type { LaneChoice, ReleaseRule, ReleaseRules } from '../../api/admin-types.ts';
import type { Lanes } from '../../client/index.ts';
import type { Context } from '../command.ts';
import { ignoring, usage } from '../failure.ts';
import { atMostOne, numberOrDefault } from '../flags.ts';
import { table } from '../table.ts';
import { count } from '../words.ts';

type LaneFlags = LaneChoice & { all?: boolean };

export async function listRules(context: Context): Promise<void> {
  await present(context, await (await context.connect()).admin.release.rules({ signal: context.signal }));
}

export async function pause(context: Context, flags: LaneFlags): Promise<void> {
  const lanes = lanesOf(flags);
  await present(context, await (await context.connect()).admin.release.pause(lanes, { signal: context.signal }));
  await warnIfUnknown(context, flags);
}

export async function resume(context: Context, flags: LaneFlags): Promise<void> {
  const lanes = lanesOf(flags);
  await present(context, await (await context.connect()).admin.release.resume(lanes, { signal: context.signal }));
  await warnIfUnknown(context, flags);
}

export async function setRate(context: Context, flags: LaneFlags, text: string): Promise<void> {
  const [lanes, rate] = [lanesOf(flags), numberOrDefault('the rate', text, 1)];
  const { release } = (await context.connect()).admin;
  await present(context, await release.setRate(lanes, rate, { signal: context.signal }));
  if (rate !== 'default') await warnIfUnknown(context, flags);
}

function lanesOf(flags: LaneFlags): Lanes {
  atMostOne(flags, 'queue', 'exchange', 'all');
  if (flags.queue !== undefined) return { queue: flags.queue };
  if (flags.exchange !== undefined) return { exchange: flags.exchange };
  if (flags.all) return 'all';
  throw usage('say which lane, with --queue or --exchange, or give --all');
}

async function present({ out }: Context, rules: ReleaseRules): Promise<void> {
  const rows = [
    ...rules.lanes.map((rule) => ({ ...rule, label: `${rule.kind} ${rule.name}` })),
    { ...rules.vhost, label: rules.lanes.length > 0 ? 'every other' : 'all' },
  ];
  const layout = table<ReleaseRule & { label: string }>([
    { title: 'LANE', cell: ({ label }) => label },
    { title: 'STATE', cell: ({ paused }) => (paused ? 'paused' : 'releasing') },
    { title: 'RATE', cell: ({ perSecond }) => (perSecond === undefined ? 'no limit' : `${count(perSecond)} a second`) },
  ]);
  await out.result(rules, layout(rows)).catch(ignoring('closed-pipe'));
}

/** A rule may come before its lane. But it may also be a slip, which would leave the real lane as it was. */
async function warnIfUnknown(context: Context, { queue, exchange }: LaneFlags): Promise<void> {
  const [kind, name] = queue === undefined ? ['exchange', exchange] : ['queue', queue];
  if (name === undefined) return;
  const lanes = await (await context.connect()).lanes({ signal: context.signal }).catch(() => undefined);
  if (lanes?.some((lane) => lane.kind === kind && lane.name === name) !== false) return;
  context.out.warn(
    `nothing that you may see is pending for ${kind} ${name}`,
    'A message sent to an exchange waits in the lane of that exchange. To see the lanes: tarry stats',
  );
}
