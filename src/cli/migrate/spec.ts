import type { CommandSpec } from '../command.ts';

export const MIGRATE: CommandSpec = {
  usage: 'migrate',
  summary: 'move everything between the embedded store and PostgreSQL',
  standalone: true,
  flags: [
    { usage: '--from <dir-or-url>', help: 'the old store: a data directory, or a postgres:// URL' },
    { usage: '--to <dir-or-url>', help: 'the new store, which must be empty' },
    { usage: '--reopen <dir-or-url>', help: 'instead, let a broker start on an old store again, as after a trial' },
  ],
  notes: `Stop every broker first. The old store keeps its messages, but no broker starts on it.
After an interruption, the same command resumes. Give a password in PGPASSWORD,
where others cannot see it.`,
  examples: [
    'tarry migrate --from /var/lib/tarry --to postgres://tarry@db/shop',
    "tarry migrate --from 'postgres://tarry@db/shop?schema=timers' --to /var/lib/tarry-new",
  ],
  load: async () => (await import('./run.ts')).runMigrate,
};
