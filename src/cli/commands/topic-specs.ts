/* The commands for topics, consumer groups and transactions, and their help. */
import { TOPIC_TYPES } from '../../core/topics/types.ts';
import type { CommandSpec } from '../command.ts';
import { DESTINATION_FILTER_FLAGS, TARGET_FLAGS, TIMEZONE_FLAG, YES_FLAG } from '../flags.ts';

const STAYS = 'What is left out stays as it is.';
const TOPIC_LIST = { examples: ['tarry topics list'], load: async () => (await import('./topics.ts')).listTopics };

export const TOPICS: CommandSpec = {
  usage: 'topics',
  summary: 'list, create, change and delete topics',
  examples: ['tarry topics', 'tarry topics set orders --type delayed', 'tarry topics show orders'],
  load: TOPIC_LIST.load,
  subcommands: [
    { usage: 'list', summary: 'list the topics (the default)', ...TOPIC_LIST },
    {
      usage: 'show <name>',
      summary: "show a topic and each consumer group's backlog",
      examples: ['tarry topics show orders'],
      load: async () => (await import('./topics.ts')).showTopic,
    },
    {
      usage: 'set <name>',
      summary: 'create or change a topic',
      flags: [
        { usage: '--type <type>', help: 'the one kind of message that it takes', choices: TOPIC_TYPES },
        { usage: '--retention <duration>', help: 'how long it keeps messages for later groups (default: 3d)' },
      ],
      notes: STAYS,
      examples: ['tarry topics set orders', 'tarry topics set timeouts --type delayed --retention 1d'],
      load: async () => (await import('./topics.ts')).setTopic,
    },
    {
      usage: 'delete <name>',
      summary: 'delete a topic, its consumer groups and their messages',
      flags: [YES_FLAG],
      notes: 'Pending messages stay: remove those with tarry cancel --topic.',
      examples: ['tarry topics delete orders'],
      load: async () => (await import('./topics.ts')).deleteTopic,
    },
  ],
};

const listGroups = async () => (await import('./groups.ts')).listGroups;

export const GROUPS: CommandSpec = {
  usage: 'groups',
  summary: "list, create, change and delete topics' consumer groups",
  examples: ['tarry groups', 'tarry groups set orders billing --tag paid', 'tarry groups list orders'],
  load: listGroups,
  subcommands: [
    {
      usage: 'list [topic]',
      summary: 'list the consumer groups with their backlogs (the default)',
      examples: ['tarry groups list', 'tarry groups list orders'],
      load: listGroups,
    },
    {
      usage: 'show <topic> <group>',
      summary: 'show a consumer group',
      examples: ['tarry groups show orders billing'],
      load: async () => (await import('./groups.ts')).showGroup,
    },
    {
      usage: 'set <topic> <group>',
      summary: 'create or change a consumer group',
      flags: [
        { usage: '--tag <tag>', help: "only messages with this tag, or '*' for all; repeatable", repeats: true },
        { usage: '--retries <count>', help: 'attempts after the first, before a dead letter (default: 16)' },
        { usage: '--ordered <switch>', help: 'keep the order of each RocketMQ queue', choices: ['on', 'off'] },
        {
          usage: '--from <start>',
          help: 'where a new group starts; retained unless set',
          choices: ['retained', 'now'],
        },
      ],
      notes: STAYS,
      examples: [
        'tarry groups set orders billing --tag paid --tag refunded',
        'tarry groups set orders audit --from now --retries 3',
      ],
      load: async () => (await import('./groups.ts')).setGroup,
    },
    {
      usage: 'delete <topic> <group>',
      summary: 'delete a consumer group, its backlog and its dead letters',
      flags: [YES_FLAG],
      examples: ['tarry groups delete orders audit'],
      load: async () => (await import('./groups.ts')).deleteGroup,
    },
  ],
};

const ENDING = 'It also ends a transaction that was parked as unresolved.';

export const COMMIT: CommandSpec = {
  usage: 'commit [key-or-id]',
  summary: 'let a held message go, at its time or now',
  flags: [...TARGET_FLAGS, TIMEZONE_FLAG],
  notes: ENDING,
  examples: ['tarry commit order:42'],
  load: async () => (await import('./transactions.ts')).commit,
};

export const ROLLBACK: CommandSpec = {
  usage: 'rollback [key-or-id]',
  summary: 'discard a held message',
  flags: TARGET_FLAGS,
  notes: ENDING,
  examples: ['tarry rollback order:42'],
  load: async () => (await import('./transactions.ts')).rollback,
};

export const CHECK_BACKS: CommandSpec = {
  usage: 'check-backs',
  summary: 'take the held messages that the broker asks about',
  flags: [
    { usage: '--producer-group <name>', help: 'those of this producer group (default: those that have none)' },
    ...DESTINATION_FILTER_FLAGS,
    { usage: '--max <count>', help: 'at most this many (default: 1)' },
    { usage: '--wait <duration>', help: 'wait this long for the first, up to 60s' },
    TIMEZONE_FLAG,
  ],
  notes: `Answer with tarry commit or tarry rollback, or the broker asks again later.
No producer gets a check-back that this has taken. To look: tarry list --state held`,
  examples: ['tarry check-backs --producer-group shop --wait 30s --json'],
  load: async () => (await import('./transactions.ts')).checkBacks,
};
