import Type from 'typebox';
import { choice, duration, flag, name, object, optional, shortText, text, timestamp } from './parts.ts';

const Role = choice(['administrator', 'monitoring', 'policymaker', 'management'], 'An administrator has every role.');
const Roles = Type.Array(text('A role, or a tag from RabbitMQ that means nothing here.'));
const UserName = text("The user's name.");

export const UserInput = object(
  {
    password: optional(text('A new password.', { minLength: 1, format: 'password', writeOnly: true })),
    roles: optional(Type.Array(Role)),
  },
  {
    title: 'UserInput',
    description: 'What is left out stays as it is. A new user has no role and no password unless they are given.',
    examples: [{ roles: ['monitoring'] }],
  },
);

export const User = object(
  { name: UserName, roles: Roles, hasPassword: flag('Without one, it logs in by token or certificate.') },
  { title: 'User' },
);

const PATTERNS = {
  configure: text('What it may declare and delete.'),
  write: text('What it may send to, and cancel in.'),
  read: text('What it may see and consume.'),
};

export const PermissionInput = object(PATTERNS, {
  title: 'PermissionInput',
  description: 'Regular expressions for the names of queues and exchanges. An empty one matches nothing.',
  examples: [{ configure: '', write: '^orders$', read: '^orders$' }],
});

export const Identity = object(
  {
    user: UserName,
    roles: Roles,
    permission: optional(object(PATTERNS, { description: 'In the vhost. Absent if the user has none there.' })),
  },
  { title: 'Identity' },
);

export const Permission = object({ user: UserName, vhost: text('The vhost.'), ...PATTERNS }, { title: 'Permission' });

const Description = shortText('What it is for.');

export const TokenInput = object(
  {
    user: optional(name('Whom it logs in as: the caller unless set.')),
    description: optional(Description),
    expiresIn: optional(duration('It lasts until it is revoked, unless this is set.')),
  },
  { title: 'TokenInput', examples: [{ description: 'checkout service', expiresIn: '90d' }] },
);

const TOKEN = {
  id: text('Names it, to revoke it by.'),
  user: UserName,
  description: Description,
  createdAt: timestamp('When it was made.'),
  expiresAt: optional(timestamp('When it stops working.')),
};

export const Token = object(TOKEN, { title: 'Token' });

export const NewToken = object(
  { ...TOKEN, token: text('The secret. The broker keeps only its hash, so it is shown this once.') },
  { title: 'NewToken' },
);

export const AccessKeyInput = object(
  {
    user: optional(name("Whose permissions it has: the caller's unless set.")),
    description: optional(Description),
    id: optional(name('For a key that programs have already. It is made up unless set.')),
    secret: optional(text('Likewise.', { minLength: 1, format: 'password', writeOnly: true })),
  },
  { title: 'AccessKeyInput', examples: [{ description: 'checkout service' }] },
);

const ACCESS_KEY = {
  id: text('What clients call the access key, or its id.'),
  user: UserName,
  vhost: text('Where its clients work.'),
  description: Description,
  createdAt: TOKEN.createdAt,
};

export const AccessKey = object(ACCESS_KEY, { title: 'AccessKey' });

export const NewAccessKey = object(
  { ...ACCESS_KEY, secret: text('It is shown this once.') },
  { title: 'NewAccessKey' },
);
