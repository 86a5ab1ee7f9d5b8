/* The commands for vhosts, policies, release rules and definitions, and their help. */
import type { CommandSpec, Flag } from '../command.ts';
import { usage } from '../failure.ts';
import { LANE_FLAGS, YES_FLAG } from '../flags.ts';

const VHOST_LIST = { examples: ['tarry vhosts list'], load: async () => (await import('./vhosts.ts')).listVhosts };

export const VHOSTS: CommandSpec = {
  usage: 'vhosts',
  summary: 'list, add and delete vhosts, and set their limits and tracing',
  examples: ['tarry vhosts', 'tarry vhosts add shop', 'tarry vhosts tracing / on'],
  load: VHOST_LIST.load,
  subcommands: [
    { usage: 'list', summary: 'list the vhosts that you may open (the default)', ...VHOST_LIST },
    {
      usage: 'show <name>',
      summary: "show a vhost's limits and tracing",
      examples: ['tarry vhosts show /'],
      load: async () => (await import('./vhosts.ts')).showVhost,
    },
    {
      usage: 'add <name>',
      summary: 'make a vhost in which you may do everything, unless it exists',
      examples: ['tarry vhosts add shop'],
      load: async () => (await import('./vhosts.ts')).addVhost,
    },
    {
      usage: 'limit <name>',
      summary: "change a vhost's limits",
      flags: [
        { usage: '--connections <count>', help: 'AMQP connections on each node' },
        { usage: '--channels <count>', help: 'AMQP channels on each node' },
        { usage: '--queues <count>', help: 'queues' },
        { usage: '--lanes <count>', help: 'destinations that have pending messages' },
        { usage: '--pending <count>', help: 'scheduled, held and parked messages' },
      ],
      notes: 'The count "default" takes a limit back. What is over a new limit stays.',
      examples: ['tarry vhosts limit shop --pending 1000000 --queues 50', 'tarry vhosts limit shop --pending default'],
      load: async () => (await import('./vhosts.ts')).limitVhost,
    },
    {
      usage: 'tracing <name> <on-or-off>',
      summary: 'switch the history that "tarry trace" reads',
      flags: [{ usage: '--retention <duration>', help: 'how long it is kept (default: as before, or 24h)' }],
      examples: ['tarry vhosts tracing / on --retention 7d', 'tarry vhosts tracing / off'],
      load: async () => (await import('./vhosts.ts')).switchTracing,
    },
    {
      usage: 'delete <name>',
      summary: 'delete a vhost and all that it holds',
      flags: [YES_FLAG],
      examples: ['tarry vhosts delete shop'],
      load: async () => (await import('./vhosts.ts')).deleteVhost,
    },
  ],
};

const POLICY_LIST = {
  examples: ['tarry policies list'],
  load: async () => (await import('./policies.ts')).listPolicies,
};

export const POLICIES: CommandSpec = {
  usage: 'policies',
  summary: 'list, set and delete rules for existing queues and exchanges',
  examples: ['tarry policies', "tarry policies set mail --pattern '^mail' 'retry-delays=1s 10s 5m'"],
  load: POLICY_LIST.load,
  subcommands: [
    { usage: 'list', summary: 'list the policies (the default)', ...POLICY_LIST },
    {
      usage: 'show <name>',
      summary: 'show a policy and the queues that it applies to',
      examples: ['tarry policies show mail'],
      load: async () => (await import('./policies.ts')).showPolicy,
    },
    {
      usage: 'set <name> <key=value...>',
      summary: 'add a policy, or replace the one of that name',
      flags: [
        { usage: '--pattern <pattern>', help: 'a regular expression for the names that it applies to' },
        {
          usage: '--apply-to <kind>',
          help: 'all unless set',
          choices: ['all', 'queues', 'classic_queues', 'quorum_queues', 'exchanges'],
        },
        { usage: '--priority <number>', help: 'of the policies that match, only the highest counts (default: 0)' },
      ],
      notes: `The keys are RabbitMQ's, such as message-ttl, max-length, dead-letter-exchange and
delivery-limit, and also retry-delays. A length limit trims existing queues at once.`,
      examples: [
        "tarry policies set mail --pattern '^mail' 'retry-delays=1s 10s 5m' dead-letter-exchange=dead",
        "tarry policies set ticks --pattern '^tick' --apply-to queues --priority 5 message-ttl=1h max-length=1000",
      ],
      load: async () => (await import('./policies.ts')).setPolicy,
    },
    {
      usage: 'delete <name>',
      summary: 'delete a policy',
      examples: ['tarry policies delete mail'],
      load: async () => (await import('./policies.ts')).deletePolicy,
    },
  ],
};

const LANES: readonly Flag[] = [...LANE_FLAGS, { usage: '--all', help: 'every lane of the vhost' }];
const RULE_LIST = { examples: ['tarry release list'], load: async () => (await import('./release.ts')).listRules };

export const RELEASE: CommandSpec = {
  usage: 'release',
  summary: 'pause, resume and slow down the release of what is due',
  notes: 'To release one message now, use: tarry reschedule KEY --now',
  examples: ['tarry release', 'tarry release pause --queue orders', 'tarry release rate 500 --all'],
  load: RULE_LIST.load,
  subcommands: [
    { usage: 'list', summary: 'list what is paused or limited (the default)', ...RULE_LIST },
    {
      usage: 'pause',
      summary: 'keep messages scheduled when they fall due',
      flags: LANES,
      examples: ['tarry release pause --queue orders', 'tarry release pause --all'],
      load: async () => (await import('./release.ts')).pause,
    },
    {
      usage: 'resume',
      summary: 'release again, starting with what is overdue',
      flags: LANES,
      notes: 'A lane that was paused by name must be resumed by name.',
      examples: ['tarry release resume --queue orders', 'tarry release resume --all'],
      load: async () => (await import('./release.ts')).resume,
    },
    {
      usage: 'rate <per-second>',
      summary: 'limit how many messages a lane releases in a second',
      flags: LANES,
      notes:
        'With --all it is the rate of each lane that has none of its own, not their sum.\nThe rate "default" takes it away.',
      examples: ['tarry release rate 500 --queue orders', 'tarry release rate default --all'],
      load: async () => (await import('./release.ts')).setRate,
    },
  ],
};

const SCOPE = 'It covers the whole broker, with users and password hashes, unless --vhost\nnames one vhost.';

export const DEFINITIONS: CommandSpec = {
  usage: 'definitions',
  summary: "import and export users, vhosts and topology in RabbitMQ's format",
  examples: ['tarry definitions import rabbit.json', 'tarry definitions export'],
  load: () => Promise.reject(usage('say which: tarry definitions import FILE, or tarry definitions export')),
  subcommands: [
    {
      usage: 'import <file>',
      summary: 'add what a definitions file holds, and list what cannot be honoured',
      flags: [{ usage: '--strict', help: 'exit with 1 if anything is listed; the rest is still imported' }],
      notes: `${SCOPE} The file "-" is stdin. It overwrites and never deletes, so it\ncan be run again.`,
      examples: ['tarry definitions import rabbit.json', 'tarry definitions import shop.json --vhost shop --strict'],
      load: async () => (await import('./definitions.ts')).importDefinitions,
    },
    {
      usage: 'export',
      summary: 'write the definitions to stdout',
      notes: SCOPE,
      examples: ['tarry definitions export', 'tarry definitions export --vhost shop'],
      load: async () => (await import('./definitions.ts')).exportDefinitions,
    },
  ],
};
