import { ACCESS_KEYS, PERMISSIONS, TOKENS, USERS, WHOAMI } from './admin/access-specs.ts';
import { DEFINITIONS, POLICIES, RELEASE, VHOSTS } from './admin/rule-specs.ts';
import { BRIDGES, DOCTOR, TIMELINE, TRACE } from './admin/watch-specs.ts';
import { BACKUP, RESTORE } from './backup/specs.ts';
import type { CommandSpec } from './command.ts';
import * as specs from './commands/specs.ts';
import { CHECK_BACKS, COMMIT, GROUPS, ROLLBACK, TOPICS } from './commands/topic-specs.ts';
import { MIGRATE } from './migrate/spec.ts';
import { REPAIR, VERIFY } from './repair/specs.ts';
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
  COMMIT,
  ROLLBACK,
  CHECK_BACKS,
  specs.STATS,
  TIMELINE,
  TRACE,
  DOCTOR,
  BRIDGES,
  specs.QUEUES,
  TOPICS,
  GROUPS,
  specs.SCHEDULES,
  POLICIES,
  RELEASE,
  WHOAMI,
  USERS,
  PERMISSIONS,
  TOKENS,
  ACCESS_KEYS,
  VHOSTS,
  IMPORT,
  EXPORT,
  DEFINITIONS,
  BACKUP,
  RESTORE,
  MIGRATE,
  VERIFY,
  REPAIR,
];
