/* The commands for users, permissions, tokens and access keys, and their help. */
import type { CommandSpec, Flag } from '../command.ts';
import { TIMEZONE_FLAG, YES_FLAG } from '../flags.ts';

const ROLES = ['administrator', 'monitoring', 'policymaker', 'management'];
const ROLE_FLAG: Flag = { usage: '--role <role>', help: 'repeatable', choices: ROLES, repeats: true };
const PASSWORD_FLAG: Flag = { usage: '--password-env <name>', help: 'take the password from this variable' };
const PASSWORD_SOURCES = 'The password is asked for on a terminal, and is otherwise read from stdin.';

export const WHOAMI: CommandSpec = {
  usage: 'whoami',
  summary: 'show who is logged in, with their roles and vhosts',
  examples: ['tarry whoami'],
  load: async () => (await import('./users.ts')).whoami,
};

const USER_LIST = { examples: ['tarry users list'], load: async () => (await import('./users.ts')).listUsers };

export const USERS: CommandSpec = {
  usage: 'users',
  summary: 'list, add, change and delete users',
  examples: ['tarry users', 'tarry users add ann --role administrator --grant-all', 'tarry users password ann'],
  load: USER_LIST.load,
  subcommands: [
    { usage: 'list', summary: 'list the users (the default)', ...USER_LIST },
    {
      usage: 'add <name>',
      summary: 'add a user',
      flags: [
        ROLE_FLAG,
        { usage: '--grant-all', help: 'let it do everything in the vhost' },
        PASSWORD_FLAG,
        { usage: '--no-password', help: 'it will log in by token or certificate' },
      ],
      notes: `${PASSWORD_SOURCES}\nAn application needs no role, only permissions.`,
      examples: [
        'tarry users add ann --role administrator --grant-all',
        'tarry users add shop --password-env SHOP_PASSWORD --grant-all --vhost shop',
        'tarry users add prometheus --role monitoring --no-password',
      ],
      load: async () => (await import('./users.ts')).addUser,
    },
    {
      usage: 'password <name>',
      summary: "change a user's password",
      flags: [PASSWORD_FLAG],
      notes: PASSWORD_SOURCES,
      examples: ['tarry users password ann'],
      load: async () => (await import('./users.ts')).changePassword,
    },
    {
      usage: 'roles <name>',
      summary: "replace a user's roles",
      flags: [ROLE_FLAG, { usage: '--none', help: 'take all its roles away' }],
      examples: ['tarry users roles ann --role monitoring --role policymaker', 'tarry users roles ann --none'],
      load: async () => (await import('./users.ts')).changeRoles,
    },
    {
      usage: 'delete <name>',
      summary: 'delete a user with its permissions, tokens and keys, and end its connections',
      flags: [YES_FLAG],
      examples: ['tarry users delete ann'],
      load: async () => (await import('./users.ts')).deleteUser,
    },
  ],
};

const PERMISSION_LIST = {
  notes: 'The list covers every vhost unless --vhost names one.',
  examples: ['tarry permissions list'],
  load: async () => (await import('./permissions.ts')).listPermissions,
};

export const PERMISSIONS: CommandSpec = {
  usage: 'permissions',
  summary: 'list, set and delete what users may do in a vhost',
  ...PERMISSION_LIST,
  examples: ['tarry permissions', 'tarry permissions set shop --all --vhost shop'],
  subcommands: [
    { usage: 'list', summary: 'list the permissions (the default)', ...PERMISSION_LIST },
    {
      usage: 'set <user>',
      summary: "replace a user's permissions in the vhost",
      flags: [
        { usage: '--configure <pattern>', help: 'what it may declare and delete', mayBeEmpty: true },
        { usage: '--write <pattern>', help: 'what it may send to, and cancel in', mayBeEmpty: true },
        { usage: '--read <pattern>', help: 'what it may see and consume', mayBeEmpty: true },
        { usage: '--all', help: 'everything, where no pattern is given' },
      ],
      notes: `A pattern is a regular expression for the names of queues and exchanges. It
matches anywhere in a name unless it has ^ and $. One left out matches nothing.`,
      examples: [
        'tarry permissions set shop --all --vhost shop',
        "tarry permissions set mailer --write '^mail$' --read '^mail$'",
      ],
      load: async () => (await import('./permissions.ts')).setPermission,
    },
    {
      usage: 'delete <user>',
      summary: 'shut a user out of the vhost',
      examples: ['tarry permissions delete mailer'],
      load: async () => (await import('./permissions.ts')).deletePermission,
    },
  ],
};

const TOKEN_LIST = {
  flags: [TIMEZONE_FLAG],
  examples: ['tarry tokens list'],
  load: async () => (await import('./tokens.ts')).listTokens,
};

export const TOKENS: CommandSpec = {
  usage: 'tokens',
  summary: 'list, create and revoke bearer tokens',
  ...TOKEN_LIST,
  examples: ['tarry tokens', 'tarry tokens create prometheus --expires-in 90d'],
  subcommands: [
    { usage: 'list', summary: 'list your tokens, or all for an administrator (the default)', ...TOKEN_LIST },
    {
      usage: 'create [user]',
      summary: 'make a token that logs in as this user, or as you',
      flags: [
        { usage: '--description <text>', help: 'what it is for' },
        { usage: '--expires-in <duration>', help: 'such as 90d (default: never)' },
      ],
      notes: 'Only the token goes to stdout, and it is never shown again. Commands take it\nfrom TARRY_TOKEN.',
      examples: ['tarry tokens create', 'tarry tokens create prometheus --description metrics --expires-in 90d'],
      load: async () => (await import('./tokens.ts')).createToken,
    },
    {
      usage: 'revoke <id-or-token>',
      summary: 'stop a token from working',
      examples: ['tarry tokens revoke ID'],
      load: async () => (await import('./tokens.ts')).revokeToken,
    },
  ],
};

const KEY_LIST = {
  flags: [TIMEZONE_FLAG],
  notes: 'The list covers every vhost unless --vhost names one.',
  examples: ['tarry access-keys list'],
  load: async () => (await import('./access-keys.ts')).listAccessKeys,
};

export const ACCESS_KEYS: CommandSpec = {
  usage: 'access-keys',
  summary: "list, create and delete keys for RocketMQ's and Alibaba's clients",
  ...KEY_LIST,
  examples: ['tarry access-keys', 'tarry access-keys create shop'],
  subcommands: [
    { usage: 'list', summary: 'list your keys, or all for an administrator (the default)', ...KEY_LIST },
    {
      usage: 'create [user]',
      summary: 'make a key that signs as this user, or as you, in the vhost',
      flags: [
        { usage: '--description <text>', help: 'what it is for' },
        { usage: '--id <id>', help: 'an id that your programs have already (default: a new one)' },
        { usage: '--secret-env <name>', help: 'take the secret from this variable (default: a new one)' },
      ],
      notes: 'The secret is never shown again.',
      examples: [
        'tarry access-keys create shop --vhost shop',
        'tarry access-keys create shop --id ID --secret-env SECRET',
      ],
      load: async () => (await import('./access-keys.ts')).createAccessKey,
    },
    {
      usage: 'delete <id>',
      summary: 'stop a key from working, and end its connections',
      examples: ['tarry access-keys delete ID'],
      load: async () => (await import('./access-keys.ts')).deleteAccessKey,
    },
  ],
};
