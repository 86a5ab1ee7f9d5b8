import Type from 'typebox';
import { Payload } from './messages.ts';
import { choice, duration, instant, name, object, optional, text, timestamp, whole } from './parts.ts';

const Missed = choice(['all', 'latest', 'none'], 'Which runs missed during downtime are made up: `all` unless set.');
const Cron = optional(name('Five fields, or six with seconds first.'));
const Timezone = optional(name('For `cron`, where it is required, and for a local `start` or `end`.'));

export const ScheduleInput = object(
  {
    cron: Cron,
    every: optional(duration('The time between runs.')),
    timezone: Timezone,
    start: optional(instant('No run comes before this. With `every`, it is the first run.')),
    end: optional(instant('No run comes after this.')),
    missed: optional(Missed),
    message: Payload,
  },
  {
    title: 'ScheduleInput',
    description: 'One of `cron` and `every`.',
    examples: [{ cron: '0 0 * * *', timezone: 'Asia/Shanghai', message: { queue: 'settle', body: 'daily' } }],
  },
);

export const Schedule = object(
  {
    name: text("The schedule's name."),
    cron: Cron,
    every: optional(whole('Milliseconds between runs.')),
    timezone: Timezone,
    start: optional(timestamp('No run comes before this.')),
    end: optional(timestamp('No run comes after this.')),
    missed: Missed,
    message: Payload,
    state: choice(['active', 'paused', 'ended'], 'Whether it will run again.'),
    lastRunAt: optional(timestamp('When its latest run was due.')),
    nextRuns: Type.Array(timestamp('When a run is due.'), { description: 'Up to five.' }),
  },
  { title: 'Schedule' },
);
