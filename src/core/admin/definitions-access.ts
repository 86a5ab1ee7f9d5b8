/* What a definitions file says of vhosts, users and their permissions. */
import type { UserChange } from '../access/directory.ts';
import type { PasswordHash } from '../access/passwords.ts';
import { ROLES } from '../access/rights.ts';
import { quote } from '../time/typed.ts';
import { HASH_NAMES, type Item, isEmpty, listed } from './definitions-file.ts';
import { type Context, noUseFor, present, type Task } from './definitions-task.ts';
import { limitChangesOf } from './definitions-topology.ts';

export function readVhost(item: Item, { directory, session }: Context): Task {
  const name = item.name('name');
  const { description, caveats } = readMetadata(item);
  const limits = item.object('limits');
  const run = async (): Promise<void> => {
    const changes = limitChangesOf(limits);
    await directory.putVhost(name, { description });
    if (!isEmpty(changes)) await session(name).admin.setLimits(changes);
  };
  return { subject: { kind: 'vhost', name }, caveats, run };
}

/** Of a vhost, or of the file of one vhost. RabbitMQ's versions and tools differ in which of two places they fill. */
export function readMetadata(item: Item): { description: string | undefined; caveats: string[] } {
  const metadata = item.child('metadata');
  const texts = (key: string): string[] => [item, metadata].flatMap((place) => place.optionalText(key) || []);
  const [description] = texts('description');
  const tags = new Set([...item.words('tags'), ...metadata.words('tags')]);
  const queueType = texts('default_queue_type').find((type) => type !== 'classic' && type !== 'undefined');
  const caveats = present(
    queueType && `its default queue type is not kept: clients must declare x-queue-type ${quote(queueType)} themselves`,
    tags.size > 0 && `its tags (${listed([...tags])}) are not kept`,
    item.flag('tracing', false) && "RabbitMQ's firehose is not supported",
    noUseFor(metadata),
  );
  return { description, caveats };
}

export function readUser(item: Item, { directory, file }: Context): Task {
  const subject = { kind: 'user', name: item.name('name') } as const;
  const roles = item.words('tags');
  const [hash, password] = [item.optionalText('password_hash'), item.optionalText('password')];
  // Files named no algorithm before 3.6, when there was only MD5.
  const isOld = /^(?:[12]\.|3\.[0-5]\.)/.test(file.text('rabbit_version', ''));
  const hashName = item.text('hashing_algorithm', HASH_NAMES[isOld ? 'md5' : 'sha256']);
  const algorithm = (Object.keys(HASH_NAMES) as PasswordHash['algorithm'][]).find(
    (key) => HASH_NAMES[key] === hashName,
  );
  const limits = Object.keys(item.object('limits'));
  const idle = roles.filter((role) => !ROLES.some((known) => known === role));
  const caveats = present(
    hash && !algorithm && `its password is hashed with ${quote(hashName)}, which Tarry cannot check: set a new one`,
    limits.length > 0 && `its limits (${listed(limits)}) are not kept: Tarry has limits for each vhost`,
    idle.length > 0 && `some of its tags (${listed(idle)}) grant nothing`,
  );

  let secret: UserChange = {};
  if (hash && algorithm) secret = { passwordHash: { algorithm, hash } };
  else if (password) secret = { password };
  else if (hash === '') secret = { password: null };
  return { subject, caveats, run: () => directory.putUser(subject.name, { roles, ...secret }) };
}

export function readPermission(item: Item, { directory }: Context): Task {
  const subject = { kind: 'permission', vhost: item.name('vhost'), name: item.name('user') } as const;
  const patterns = { configure: item.text('configure'), write: item.text('write'), read: item.text('read') };
  return { subject, caveats: [], run: () => directory.putPermission(subject.vhost, subject.name, patterns) };
}

export function readTopicPermission(item: Item): Task {
  return {
    subject: { kind: 'topic-permission', vhost: item.name('vhost'), name: item.name('user') },
    skip: `Tarry does not check routing keys, so on ${quote(item.name('exchange'))} this user is held only by its permission`,
  };
}
