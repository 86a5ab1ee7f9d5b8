/* The commands that look at a broker, and their help. */
import type { CommandSpec } from '../command.ts';
import { LANE_FLAGS, TIMEZONE_FLAG } from '../flags.ts';

export const TIMELINE: CommandSpec = {
  usage: 'timeline',
  summary: 'chart how many messages fall due when',
  flags: [
    ...LANE_FLAGS,
    { usage: '--from <time>', help: 'the start (default: now)' },
    { usage: '--bucket <duration>', help: 'the time for each row, in whole minutes (default: 1h)' },
    { usage: '--buckets <count>', help: 'how many rows (default: 24)' },
    TIMEZONE_FLAG,
  ],
  examples: ['tarry timeline', 'tarry timeline --queue reminders --bucket 1d --buckets 40'],
  load: async () => (await import('./timeline.ts')).timeline,
};

export const TRACE: CommandSpec = {
  usage: 'trace <key-or-id>',
  summary: 'show what happened to a message',
  flags: [TIMEZONE_FLAG],
  notes: 'It needs history, which is off until you run: tarry vhosts tracing / on\nIt exits with 3 if there is none.',
  examples: ['tarry trace order:42'],
  load: async () => (await import('./trace.ts')).trace,
};

export const DOCTOR: CommandSpec = {
  usage: 'doctor',
  summary: 'name the classic mistakes in the set-up, with their remedies',
  flags: [{ usage: '--strict', help: 'exit with 1 if there is any' }],
  notes: 'It covers every vhost that you may open, unless --vhost names one.',
  examples: ['tarry doctor', 'tarry doctor --vhost shop --strict'],
  load: async () => (await import('./doctor.ts')).doctor,
};

export const BRIDGES: CommandSpec = {
  usage: 'bridges',
  summary: 'show how the front, sinks and sources are doing',
  flags: [{ usage: '--strict', help: 'exit with 1 if any is failing or blocked' }],
  notes:
    'It shows those of the node that answers, in every vhost unless --vhost names one. It takes the monitoring role.',
  examples: ['tarry bridges', 'tarry bridges --vhost shop --strict'],
  load: async () => (await import('./bridges.ts')).bridges,
};
