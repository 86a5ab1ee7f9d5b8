import type { Flag } from '../command.ts';
import { TIMEZONE_FLAG } from '../flags.ts';

export const FORMATS = ['jsonl', 'csv'];

export const REDIS_FLAGS: readonly Flag[] = [
  { usage: '--redis <url>', help: 'read redis://user@host:port/db, with the password in REDISCLI_AUTH' },
  { usage: '--zset <name>', help: 'move this sorted set, whose scores are due times' },
  { usage: '--expiring <pattern>', help: 'set a timer for each of these keys that will expire' },
  { usage: '--unit <unit>', help: 'of the scores, if in doubt', choices: ['seconds', 'milliseconds', 'mixed'] },
  {
    usage: '--key-prefix <text>',
    help: "before each member or name (default: the set's name and :)",
    mayBeEmpty: true,
  },
  { usage: '--redis-ca-file <file>', help: 'for rediss, trust this CA alone' },
  { usage: '--redis-cert-file <file>', help: 'for rediss, show this certificate' },
  { usage: '--redis-key-file <file>', help: 'its key, if that is in another file' },
];

export const IMPORT_FLAGS: readonly Flag[] = [
  { usage: '--dry-run', help: 'check the input and show how it is read; needs no broker' },
  { usage: '--again', help: 'import rows that were imported before' },
  { usage: '--queue <name>', help: 'the queue' },
  { usage: '--exchange <name>', help: 'the exchange' },
  { usage: '--routing-key <key>', help: 'the routing key' },
  { usage: '--topic <name>', help: 'the topic' },
  { usage: '--tag <tag>', help: 'the tag' },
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
  ...REDIS_FLAGS,
];
