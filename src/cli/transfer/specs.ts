import type { CommandSpec } from '../command.ts';
import { FILTER_FLAGS, TIMEZONE_FLAG } from '../flags.ts';

const FORMATS = ['jsonl', 'csv'];

export const IMPORT: CommandSpec = {
  usage: 'import <file>',
  summary: 'schedule the rows of a CSV or JSON Lines file',
  flags: [
    { usage: '--dry-run', help: 'check the file and show how it is read; needs no broker' },
    { usage: '--again', help: 'import rows that were imported before' },
    { usage: '--queue <name>', help: 'the queue' },
    { usage: '--exchange <name>', help: 'the exchange' },
    { usage: '--routing-key <key>', help: 'the routing key' },
    { usage: '--key <template>', help: "the key, such as 'order:{id}'" },
    { usage: '--mode <mode>', help: 'if the key is pending', choices: ['replace', 'keep'] },
    { usage: '--at <time>', help: "the due time, such as '{created_at}'" },
    { usage: '--delay <duration>', help: 'the delay, counted from the import' },
    { usage: '--level <level>', help: 'the delay level' },
    { usage: '--plus <duration>', help: "add this to every row's time" },
    TIMEZONE_FLAG,
    { usage: '--date-order <order>', help: 'for dates such as 03/04/2027', choices: ['dmy', 'mdy'] },
    { usage: '--body <text>', help: 'the body (default: the row as JSON)', mayBeEmpty: true },
    { usage: '--headers <json>', help: 'the headers' },
    { usage: '--group <name>', help: 'the message group' },
    { usage: '--content-type <type>', help: 'the content type' },
    { usage: '--ttl <duration>', help: 'how long it may wait in a queue' },
    { usage: '--map <field=column>', help: 'take a field from this column', repeats: true },
    { usage: '--ignore <column>', help: 'do not take this column for a field', repeats: true },
    { usage: '--format <format>', help: 'if not the one detected', choices: FORMATS },
    { usage: '--encoding <name>', help: 'if not UTF-8, UTF-16 or GBK' },
    { usage: '--delimiter <name>', help: 'if not the one detected', choices: ['comma', 'semicolon', 'tab', 'pipe'] },
    { usage: '--header-line <number>', help: 'if not the one detected' },
  ],
  notes: `The file "-" is standard input. Columns are the fields of POST /v1/messages.
In a field's flag, {name} stands for a column; a flag with no column is the
default for rows that have no value. Every row is checked before any is sent,
and running the same import again sends only what is not done yet.`,
  examples: [
    "tarry import orders.csv --queue timeouts --key 'order:{id}' --at '{created_at}' --plus 30m",
    'tarry import reminders.csv --queue reminders --map at=remind_at --map body=text --dry-run',
    'tarry import pending.jsonl',
  ],
  load: async () => (await import('./import.ts')).runImport,
};

export const EXPORT: CommandSpec = {
  usage: 'export',
  summary: 'write the pending messages to standard output',
  flags: [{ usage: '--format <format>', help: 'JSON Lines unless set', choices: FORMATS }, ...FILTER_FLAGS],
  notes: 'It covers every vhost unless --vhost names one. "tarry import" restores it exactly.',
  examples: ['tarry export', 'tarry export --vhost shop --queue timeouts --format csv'],
  load: async () => (await import('./export.ts')).runExport,
};
