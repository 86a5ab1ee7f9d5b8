import type { Recurrence, RecurrenceRule } from '../../core/control/types.ts';
import type { Session } from '../../core/session.ts';
import { defined, invalid } from '../fields.ts';
import { contentOf, payloadOf, requireSender } from '../payload.ts';
import { durationOf, instantReader, timestampOf } from '../times.ts';
import type * as T from '../types.ts';
import { pagingOf } from './pending.ts';
import type { Handlers } from './request.ts';
import { ensureTopic } from './scheduling.ts';

export const schedules = {
  async listSchedules({ session, input }) {
    const { items, next } = await session.control.recurrences(pagingOf(input));
    return defined({ schedules: items.map((item) => viewOf(item, session)), next });
  },
  async putSchedule({ session, name, input, clock }) {
    const rule = ruleOf(input, clock.now());
    requireSender(input.message, session.user, 'message');
    const content = contentOf(input.message, 'message');
    await ensureTopic(session, input.message, 'message');
    return viewOf(await session.control.putRecurrence(name, rule, content), session);
  },
  getSchedule: async ({ session, name }) => viewOf(await session.control.recurrence(name), session),
  deleteSchedule: async ({ session, name }) => void (await session.control.deleteRecurrence(name)),
  pauseSchedule: async ({ session, name }) => viewOf(await session.control.setRecurrencePaused(name, true), session),
  resumeSchedule: async ({ session, name }) => viewOf(await session.control.setRecurrencePaused(name, false), session),
} satisfies Partial<Handlers>;

function ruleOf(input: T.ScheduleInput, now: number): RecurrenceRule {
  const instantOf = instantReader(input, now, '');
  const [start, end] = [instantOf('start', input.start), instantOf('end', input.end)];
  if (start !== undefined && end !== undefined && end < start) throw invalid('end', 'is before start');
  return { repeat: repeatOf(input), start, end, missed: input.missed ?? 'all' };
}

function repeatOf({ cron, every, timezone }: T.ScheduleInput): RecurrenceRule['repeat'] {
  if (cron === undefined) {
    if (every === undefined) throw invalid('cron', 'is missing; give cron and timezone, or every');
    return { everyMs: durationOf('every', every) };
  }
  if (every !== undefined) throw invalid('every', 'cannot stand with cron; give one of the two');
  if (timezone === undefined) throw invalid('timezone', 'is missing; cron needs one, such as UTC or Asia/Shanghai');
  return { cron, timezone };
}

function viewOf({ name, rule, content, state, lastRunAt, nextRuns }: Recurrence, session: Session): T.Schedule {
  const { repeat } = rule;
  return defined({
    name,
    ...('cron' in repeat ? { cron: repeat.cron, timezone: repeat.timezone } : { every: repeat.everyMs }),
    start: timestampOf(rule.start),
    end: timestampOf(rule.end),
    missed: rule.missed,
    message: payloadOf(content, session),
    state,
    lastRunAt: timestampOf(lastRunAt),
    nextRuns: nextRuns.map((run) => timestampOf(run)),
  });
}
