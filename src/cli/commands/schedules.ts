import type { Schedule, ScheduleInput } from '../../api/types.ts';
import type { Tarry } from '../../client/index.ts';
import { formatDuration } from '../../core/time/duration.ts';
import type { Context } from '../command.ts';
import { ignoring, usage } from '../failure.ts';
import { atMostOne } from '../flags.ts';
import { fields, table } from '../table.ts';
import { UNLESS_HIDDEN } from '../words.ts';
import { checkDestination, type PayloadFlags, payloadOf, routeRemedy } from './payload.ts';
import { contentFields, destination, labelled, shortDestination, viewpoint } from './present.ts';
import { countdown, localTime, moment } from './times.ts';

const TABLE_ROWS = 100;

export async function listSchedules(context: Context): Promise<void> {
  const { out, signal } = context;
  const tarry = await context.connect();
  const { timezone, now } = await viewpoint(context, tarry);
  const layout = table<Schedule>([
    { title: 'SCHEDULE', cell: ({ name }) => name },
    { title: 'RUNS', cell: rhythm },
    { title: 'TO', cell: ({ message }) => shortDestination(message) },
    { title: `NEXT (${timezone})`, cell: (each) => nextRun(each) && localTime(nextRun(each) ?? now, timezone) },
    { title: 'STATE', cell: (each) => (nextRun(each) ? countdown(nextRun(each) ?? now, now) : each.state) },
  ]);
  const print = (rows: Schedule[]): Promise<void> =>
    out.json ? out.jsonItems('schedules', rows) : out.lines(layout(rows));
  const printAll = async (): Promise<void> => {
    const rows: Schedule[] = [];
    for await (const schedule of tarry.schedules.list({ signal })) {
      if (rows.length === TABLE_ROWS) await print(rows.splice(0));
      rows.push(schedule);
    }
    await print(rows);
    await out.endList('schedules');
    if (rows.length === 0) out.note('There are no schedules. See: tarry schedules set --help');
  };
  await printAll().catch(ignoring('closed-pipe'));
}

type SetFlags = PayloadFlags & Pick<ScheduleInput, 'cron' | 'every' | 'start' | 'end' | 'missed'>;

export async function setSchedule(context: Context, flags: SetFlags, name: string, body?: string): Promise<void> {
  const { out, signal } = context;
  const { cron, every, start, end, missed } = flags;
  checkDestination(flags);
  atMostOne(flags, 'cron', 'every');
  if ((cron ?? every) === undefined) throw usage('say when it runs, with --cron or --every');
  const timezone = (cron ?? start ?? end) === undefined ? undefined : context.timezone;
  const tarry = await context.connect();
  const message = await payloadOf(context, flags, body);
  const before = await tarry.schedules.get(name, { signal }).catch(ignoring('not-found'));
  const hasNoQueue = message.queue && !(await tarry.queues.get(message.queue, { signal }).catch(ignoring('not-found')));
  const schedule = await tarry.schedules.put(name, { cron, every, timezone, start, end, missed, message }, { signal });
  await out.result(schedule, [
    `${before ? 'Replaced' : 'Added'} schedule ${name}.`,
    ...(await linesOf(context, tarry, schedule)),
  ]);
  if (hasNoQueue)
    out.warn(
      `there is no ${destination(message)}, so each run will be parked${UNLESS_HIDDEN}`,
      routeRemedy(message, false),
    );
}

export async function showSchedule(context: Context, _flags: object, name: string): Promise<void> {
  const tarry = await context.connect();
  const schedule = await tarry.schedules.get(name, { signal: context.signal });
  await context.out.result(schedule, await linesOf(context, tarry, schedule));
}

export async function pauseSchedule(context: Context, _flags: object, name: string): Promise<void> {
  const schedule = await (await context.connect()).schedules.pause(name, { signal: context.signal });
  await context.out.result(schedule, [`Schedule ${name} ${schedule.state === 'ended' ? 'has ended' : 'is paused'}.`]);
}

export async function resumeSchedule(context: Context, _flags: object, name: string): Promise<void> {
  const tarry = await context.connect();
  const schedule = await tarry.schedules.resume(name, { signal: context.signal });
  const next = nextRun(schedule);
  const outlook = next ? `runs next at ${moment(next, await viewpoint(context, tarry))}` : 'has ended';
  await context.out.result(schedule, [`Schedule ${name} ${outlook}.`]);
}

export async function deleteSchedule(context: Context, _flags: object, name: string): Promise<void> {
  await (await context.connect()).schedules.delete(name, { signal: context.signal });
  await context.out.result({ deleted: true, name }, [`Deleted schedule ${name}.`]);
}

function rhythm({ cron, every = 0, timezone }: Schedule): string {
  return cron === undefined ? `every ${formatDuration(every)}` : `${cron} in ${timezone}`;
}

function nextRun({ state, nextRuns }: Schedule): string | undefined {
  return state === 'active' ? nextRuns[0] : undefined;
}

async function linesOf(context: Context, tarry: Tarry, schedule: Schedule): Promise<string[]> {
  const view = await viewpoint(context, tarry);
  const { start, end, lastRunAt, message } = schedule;
  return fields([
    ['Name', schedule.name],
    ['State', schedule.state],
    ['Runs', rhythm(schedule)],
    ['Start', start && moment(start, view)],
    ['End', end && moment(end, view)],
    ['Made up', `${schedule.missed} of the runs missed during downtime`],
    ['Last run', lastRunAt && moment(lastRunAt, view)],
    ...labelled(
      'Next runs',
      schedule.nextRuns.map((run) => moment(run, view)),
    ),
    ['To', destination(message)],
    ...contentFields(message),
  ]);
}
