import type { CommandSpec } from '../command.ts';

export const BACKUP: CommandSpec = {
  usage: 'backup <file>',
  summary: 'copy all that a running broker holds into one file',
  flags: [{ usage: '--replace', help: 'replace the file if it exists, once the new one is complete' }],
  notes: `It takes an administrator. The file has every message and password hash, so keep
it private. With - as the file it goes to stdout. For PostgreSQL, use pg_dump.`,
  examples: ['tarry backup monday.tarry', 'tarry backup --replace /backups/latest.tarry'],
  load: async () => (await import('./backup.ts')).runBackup,
};

export const RESTORE: CommandSpec = {
  usage: 'restore <file>',
  summary: 'check a backup, and make a data directory from it',
  standalone: true,
  flags: [
    { usage: '--data <dir>', help: 'the data directory to make' },
    { usage: '--replace', help: 'if it holds data, move that aside into a folder within it' },
    { usage: '--check', help: 'only check the file, and say what it holds' },
  ],
  notes: `What was delivered or cancelled since the backup comes back. To look before any
of it is released, start the broker with --pause-release.`,
  examples: ['tarry restore monday.tarry --check', 'tarry restore monday.tarry --data /var/lib/tarry'],
  load: async () => (await import('./restore.ts')).runRestore,
};
