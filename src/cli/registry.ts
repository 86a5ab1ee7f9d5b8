import type { CommandSpec } from './command.ts';
import * as specs from './commands/specs.ts';
import { MIGRATE } from './migrate/spec.ts';
import { EXPORT, IMPORT } from './transfer/specs.ts';

/** Every command but `serve`, in the order of the help. The files that declare them import no code that runs them. */
export const COMMANDS: readonly CommandSpec[] = [
  specs.DEMO,
  specs.SEND,
  specs.RECEIVE,
  specs.LIST,
  specs.SHOW,
  specs.CANCEL,
  specs.RESCHEDULE,
  specs.REPLAY,
  specs.STATS,
  specs.QUEUES,
  specs.SCHEDULES,
  IMPORT,
  EXPORT,
  MIGRATE,
];
