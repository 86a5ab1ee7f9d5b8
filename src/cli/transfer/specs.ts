import type { CommandSpec } from '../command.ts';
import { FILTER_FLAGS } from '../flags.ts';
import { FORMATS, IMPORT_FLAGS } from './flags.ts';

export const IMPORT: CommandSpec = {
  usage: 'import [file]',
  summary: 'schedule from a CSV or JSON Lines file, or from Redis',
  flags: IMPORT_FLAGS,
  notes: `The file "-" is standard input. Columns are the fields of POST /v1/messages.
In a field's flag, {name} stands for a column; a flag with no column is the
default for rows that have no value. Every row is checked before any is sent,
and running the same import again sends only what is not done yet.

With --redis there is no file. A member leaves its sorted set once Tarry has it.`,
  examples: [
    "tarry import orders.csv --queue timeouts --key 'order:{id}' --at '{created_at}' --plus 30m",
    'tarry import reminders.csv --queue reminders --map at=remind_at --map body=text --dry-run',
    'tarry import pending.jsonl',
    'tarry import --redis redis://localhost --zset delayed --queue jobs --dry-run',
    "tarry import --redis redis://localhost --expiring 'session:*' --queue logouts",
  ],
  load: async () => (await import('./origin.ts')).runImport,
};

export const EXPORT: CommandSpec = {
  usage: 'export',
  summary: 'write the pending messages to standard output',
  flags: [{ usage: '--format <format>', help: 'JSON Lines unless set', choices: FORMATS }, ...FILTER_FLAGS],
  notes: 'It covers every vhost unless --vhost names one. "tarry import" restores it exactly.',
  examples: ['tarry export', 'tarry export --vhost shop --queue timeouts --format csv'],
  load: async () => (await import('./export.ts')).runExport,
};
