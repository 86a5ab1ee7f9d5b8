import Type from 'typebox';
import { Filter, WHEN } from './messages.ts';
import { choice, name, object, optional, text, timestamp, whole } from './parts.ts';

export const JobInput = Type.Union(
  [
    object({
      action: choice(['cancel', 'release'], '`cancel` discards what is parked, and `release` replays it.'),
      filter: Filter,
    }),
    object({ action: choice(['reschedule'], 'Needs one of `delay`, `at` and `level`.'), filter: Filter, ...WHEN }),
    object({
      action: choice(['redrive'], "Sends a dead-letter queue's messages back to the queues that they died in."),
      queue: name('The dead-letter queue.'),
      to: optional(name('Send all of them to this queue instead.')),
    }),
  ],
  { title: 'JobInput', examples: [{ action: 'release', filter: { state: 'parked', queue: 'orders.timeout' } }] },
);

export const Job = object(
  {
    id: text('Opaque.'),
    action: choice(['cancel', 'release', 'reschedule', 'redrive'], 'What it does.'),
    state: choice(['running', 'finished', 'stopped'], 'How far it is.'),
    done: whole('Messages changed so far.'),
    skipped: whole('Messages left as they were: for a redrive, those with nowhere to go back to.'),
    total: optional(whole('How many there were at the start, if that is known without a scan.')),
    startedAt: timestamp('When it began.'),
    endedAt: optional(timestamp('When it finished or was stopped.')),
  },
  { title: 'Job' },
);
