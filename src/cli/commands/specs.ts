/* What each command takes, and its help. */
import type { CommandSpec, Flag } from '../command.ts';
import { FILTER_FLAGS, STATE_FLAG, TARGET_FLAGS, TIMEZONE_FLAG, YES_FLAG } from '../flags.ts';

const DESTINATION_FLAGS: readonly Flag[] = [
  { usage: '--queue <name>', help: 'send to this queue' },
  { usage: '--exchange <name>', help: 'send to this exchange instead', mayBeEmpty: true },
  { usage: '--routing-key <key>', help: 'for --exchange', mayBeEmpty: true },
  { usage: '--topic <name>', help: "send to this topic's consumer groups instead" },
  { usage: '--tag <tag>', help: 'for --topic' },
];

const CONTENT_FLAGS: readonly Flag[] = [
  { usage: '--body <text>', help: 'the body', mayBeEmpty: true },
  { usage: '--body-file <file>', help: 'read the body from a file, or from stdin with -' },
  { usage: '--body-base64 <data>', help: 'a binary body' },
  { usage: '--header <name=value>', help: 'a text header, or name:=JSON for any other; repeatable', repeats: true },
  { usage: '--group <name>', help: 'messages of a group are consumed one at a time, in order' },
  { usage: '--content-type <type>', help: 'such as application/json' },
  { usage: '--priority <number>', help: '0 to 255, for a queue with priorities' },
  { usage: '--ttl <duration>', help: 'how long it may wait in a queue' },
  { usage: '--message-id <id>', help: 'your own id for it' },
  { usage: '--correlation-id <id>', help: 'what it is an answer to' },
  { usage: '--reply-to <queue>', help: 'where answers should go' },
];

const WHEN_FLAGS: readonly Flag[] = [
  { usage: '--delay <duration>', help: 'due after this, such as 90s, 1h30m or 40d' },
  { usage: '--at <time>', help: 'due at this time, such as "2030-03-07 16:21"' },
  { usage: '--level <number>', help: "due after the broker's delay level, from 1" },
];

const HOLD_FLAGS: readonly Flag[] = [
  { usage: '--hold', help: 'hold it until tarry commit or tarry rollback' },
  { usage: '--producer-group <name>', help: 'for --hold: who is asked if neither comes' },
  { usage: '--check-after <duration>', help: 'for --hold: until the first check-back (default: 6s)' },
  { usage: '--check-every <duration>', help: 'for --hold: between check-backs (default: 1m)' },
  { usage: '--checks-max <count>', help: 'for --hold: park it after this many (default: 15)' },
];

const ALL_FLAG: Flag = { usage: '--all', help: 'every message, with no filter' };
const ONE_OR_MANY = `Name one message, by key or else by id, or choose many with filters.
For many, it shows the count and asks first. Ctrl-C stops the job.`;

export const SEND: CommandSpec = {
  usage: 'send [body]',
  summary: 'send a message, now or later',
  flags: [
    ...DESTINATION_FLAGS,
    ...WHEN_FLAGS,
    TIMEZONE_FLAG,
    { usage: '--key <key>', help: 'your name for it, to cancel or reschedule it by' },
    { usage: '--mode <mode>', help: 'if the key is pending; replace unless set', choices: ['replace', 'keep'] },
    ...CONTENT_FLAGS,
    ...HOLD_FLAGS,
    { usage: '--mandatory', help: 'refuse it if it has no route now' },
    { usage: '--idempotency-key <key>', help: 'a repeat within a day sends nothing more' },
  ],
  notes: 'With no body given, it is read from stdin. With no time, it is due now.',
  examples: [
    'tarry send --queue orders --key order:42 --delay 30m "close order 42"',
    'tarry send --queue events --at "2030-03-08 00:00" --timezone Asia/Shanghai settle',
    'tarry send --exchange amq.topic --routing-key mail.due --header lang=en --body-file mail.json',
    'tarry send --topic orders --tag paid --hold --key order:42 "order 42 is paid"',
  ],
  load: async () => (await import('./send.ts')).send,
};

export const RECEIVE: CommandSpec = {
  usage: 'receive [queue]',
  summary: 'print messages from a queue or a topic, and then ack them',
  flags: [
    { usage: '--queue <name>', help: 'the queue' },
    { usage: '--topic <name>', help: 'a topic instead, with --consumer-group' },
    { usage: '--consumer-group <name>', help: 'for --topic; its first use creates it' },
    { usage: '--max <count>', help: 'at most this many (default: 1, or no limit with --follow)' },
    { usage: '--wait <duration>', help: 'wait this long for the first message' },
    { usage: '-f, --follow', help: 'keep receiving until Ctrl-C; --json then prints a line each' },
    { usage: '--no-ack', help: 'do not ack, so that they come back when the lease ends' },
    { usage: '--lease <duration>', help: 'how long they are hidden from others (default: 30s)' },
    TIMEZONE_FLAG,
  ],
  examples: [
    'tarry receive orders --wait 30s',
    'tarry receive orders --follow --json',
    'tarry receive --topic orders --consumer-group billing',
    'tarry receive orders --max 10 --no-ack --lease 5s',
  ],
  load: async () => (await import('./receive.ts')).receive,
};

export const LIST: CommandSpec = {
  usage: 'list',
  summary: 'list scheduled, held and parked messages',
  flags: [
    ...FILTER_FLAGS,
    { usage: '--limit <count>', help: 'at most this many (default: 100 in a table on a terminal)' },
    { usage: '--all', help: 'no limit' },
    { usage: '--count', help: 'print only how many there are' },
  ],
  examples: ['tarry list --queue orders', 'tarry list --state parked', 'tarry list --key-prefix order: --count'],
  load: async () => (await import('./list.ts')).list,
};

export const SHOW: CommandSpec = {
  usage: 'show [key-or-id]',
  summary: 'show a pending message in full',
  flags: [
    ...TARGET_FLAGS,
    ...FILTER_FLAGS,
    { usage: '--limit <count>', help: 'with filters, at most this many (default: 100 on a terminal)' },
  ],
  examples: ['tarry show order:42', 'tarry show --state parked --limit 3'],
  load: async () => (await import('./list.ts')).show,
};

export const CANCEL: CommandSpec = {
  usage: 'cancel [key-or-id]',
  summary: 'cancel scheduled or held messages, or discard parked ones',
  flags: [...TARGET_FLAGS, ...FILTER_FLAGS, ALL_FLAG, YES_FLAG],
  notes: `${ONE_OR_MANY}\nIt exits with 3 if the message is not pending: it may have been delivered.`,
  examples: [
    'tarry cancel order:42',
    'tarry cancel --queue orders --key-prefix order:',
    'tarry cancel --state parked --yes',
  ],
  load: async () => (await import('./change.ts')).cancel,
};

export const RESCHEDULE: CommandSpec = {
  usage: 'reschedule [key-or-id]',
  summary: 'give pending messages a new time, or release them now',
  flags: [
    ...WHEN_FLAGS,
    { usage: '--now', help: 'release at once' },
    ...TARGET_FLAGS,
    ...FILTER_FLAGS,
    ALL_FLAG,
    YES_FLAG,
  ],
  notes: `${ONE_OR_MANY}\nA delay counts from now, not from the old due time.`,
  examples: [
    'tarry reschedule order:42 --delay 1h',
    'tarry reschedule order:42 --now',
    'tarry reschedule --key-prefix event:7: --at "2030-03-08 00:00"',
  ],
  load: async () => (await import('./change.ts')).reschedule,
};

export const REPLAY: CommandSpec = {
  usage: 'replay [key-or-id]',
  summary: 'send parked messages again, or redrive a dead-letter queue',
  flags: [
    ...TARGET_FLAGS,
    ...FILTER_FLAGS.filter((flag) => flag !== STATE_FLAG),
    { usage: '--all', help: 'every parked message' },
    { usage: '--dead-letter-queue <name>', help: "send this queue's messages back to where they died" },
    { usage: '--to <queue>', help: 'with --dead-letter-queue, send them all here instead' },
    YES_FLAG,
  ],
  notes: `${ONE_OR_MANY}\nMend the cause first: a message that still has nowhere to go is parked again.`,
  examples: ['tarry replay order:42', 'tarry replay --queue orders', 'tarry replay --dead-letter-queue orders.dead'],
  load: async () => (await import('./replay.ts')).replay,
};

export const STATS: CommandSpec = {
  usage: 'stats',
  summary: 'count messages by state and destination',
  examples: ['tarry stats', 'tarry stats --vhost shop --json'],
  load: async () => (await import('./stats.ts')).stats,
};

const LANE_STAYS = 'Pending messages stay: remove those with tarry cancel --queue.';
const QUEUE_LIST = { examples: ['tarry queues list'], load: async () => (await import('./queues.ts')).listQueues };

export const QUEUES: CommandSpec = {
  usage: 'queues',
  summary: 'list, declare, purge and delete queues',
  examples: ['tarry queues', 'tarry queues declare orders', 'tarry queues purge orders'],
  load: QUEUE_LIST.load,
  subcommands: [
    { usage: 'list', summary: 'list the queues (the default)', ...QUEUE_LIST },
    {
      usage: 'show <name>',
      summary: 'show a queue and its arguments',
      examples: ['tarry queues show orders'],
      load: async () => (await import('./queues.ts')).showQueue,
    },
    {
      usage: 'declare <name>',
      summary: 'create a durable queue, unless it exists',
      flags: [
        { usage: '--retry-delays <delays>', help: 'retry a rejected message after each in turn, or "levels"' },
        { usage: '--ttl <duration>', help: 'how long a message may wait in it' },
        { usage: '--dead-letter-queue <name>', help: 'where dead messages go; it is created if it is missing' },
        { usage: '--arg <name=value>', help: 'any other argument, or name:=JSON; repeatable', repeats: true },
      ],
      examples: [
        'tarry queues declare orders',
        'tarry queues declare mail --retry-delays "1s 10s 5m" --dead-letter-queue mail.dead',
        'tarry queues declare ticks --ttl 1h --arg x-max-length=1000',
      ],
      load: async () => (await import('./queues.ts')).declareQueue,
    },
    {
      usage: 'purge <name>',
      summary: 'remove the ready messages of a queue',
      flags: [YES_FLAG],
      notes: LANE_STAYS,
      examples: ['tarry queues purge orders'],
      load: async () => (await import('./queues.ts')).purgeQueue,
    },
    {
      usage: 'delete <name>',
      summary: 'delete a queue and the messages in it',
      flags: [YES_FLAG],
      notes: `It asks first, unless the queue has no messages, present or to come, and no consumers.\n${LANE_STAYS}`,
      examples: ['tarry queues delete orders --yes'],
      load: async () => (await import('./queues.ts')).deleteQueue,
    },
  ],
};

const SCHEDULE_LIST = {
  flags: [TIMEZONE_FLAG],
  examples: ['tarry schedules list'],
  load: async () => (await import('./schedules.ts')).listSchedules,
};

export const SCHEDULES: CommandSpec = {
  usage: 'schedules',
  summary: 'list, set, pause and delete recurring schedules',
  ...SCHEDULE_LIST,
  examples: ['tarry schedules', 'tarry schedules set tick --every 5m --queue jobs tick', 'tarry schedules pause tick'],
  subcommands: [
    { usage: 'list', summary: 'list the schedules (the default)', ...SCHEDULE_LIST },
    {
      usage: 'set <name> [body]',
      summary: 'make a schedule, or replace the one of that name',
      flags: [
        { usage: '--cron <expression>', help: 'five fields, or six with seconds first' },
        { usage: '--every <duration>', help: 'a fixed interval instead' },
        TIMEZONE_FLAG,
        { usage: '--start <time>', help: 'no run before this' },
        { usage: '--end <time>', help: 'no run after this' },
        {
          usage: '--missed <rule>',
          help: 'runs to make up after downtime; all unless set',
          choices: ['all', 'latest', 'none'],
        },
        ...DESTINATION_FLAGS,
        ...CONTENT_FLAGS,
      ],
      notes: 'With no body given, it is read from stdin.',
      examples: [
        'tarry schedules set settle --cron "0 0 * * *" --timezone Asia/Shanghai --queue events settle',
        'tarry schedules set tick --every 5m --missed none --queue jobs --body tick',
      ],
      load: async () => (await import('./schedules.ts')).setSchedule,
    },
    {
      usage: 'show <name>',
      summary: 'show a schedule and its next runs',
      flags: [TIMEZONE_FLAG],
      examples: ['tarry schedules show settle'],
      load: async () => (await import('./schedules.ts')).showSchedule,
    },
    {
      usage: 'pause <name>',
      summary: 'stop a schedule from running',
      examples: ['tarry schedules pause settle'],
      load: async () => (await import('./schedules.ts')).pauseSchedule,
    },
    {
      usage: 'resume <name>',
      summary: 'let a paused schedule run again',
      examples: ['tarry schedules resume settle'],
      load: async () => (await import('./schedules.ts')).resumeSchedule,
    },
    {
      usage: 'delete <name>',
      summary: 'delete a schedule',
      examples: ['tarry schedules delete settle'],
      load: async () => (await import('./schedules.ts')).deleteSchedule,
    },
  ],
};

export const DEMO: CommandSpec = {
  usage: 'demo',
  summary: "play the story of a shop's orders on a temporary broker",
  standalone: true,
  notes: 'It needs no running broker, uses free ports, and leaves nothing behind.',
  examples: ['tarry demo'],
  load: async () => (await import('./demo.ts')).demo,
};
