import type { Login } from '../access/login.ts';
import type { Broker } from '../broker.ts';
import { Refusal } from '../errors.ts';
import type { Session } from '../session.ts';
import * as access from './definitions-access.ts';
import { Item, malformed, type TableJson } from './definitions-file.ts';
import { type Context, type Kind, noUseFor, present, type Task } from './definitions-task.ts';
import * as topology from './definitions-topology.ts';

/** Something in the file that Tarry does not do as RabbitMQ would. */
export interface Unsupported {
  readonly kind: Kind;
  readonly vhost?: string;
  readonly name: string;
  /** `partial`: it was imported, but for what the reason says. */
  readonly outcome: 'skipped' | 'partial';
  readonly reason: string;
}

export interface DefinitionsReport {
  /** Counting those that were there already, and those that are partial. */
  readonly imported: Record<(typeof COUNTED)[keyof typeof COUNTED], number>;
  readonly unsupported: Unsupported[];
}

export interface ImportOptions {
  /** Puts the file's policies, exchanges, queues and bindings in this vhost. Without it, each names its own. */
  readonly vhost?: string | undefined;
  readonly json: TableJson;
}

/** In the order in which they are imported. */
const SECTIONS: Record<string, (item: Item, context: Context) => Task> = {
  vhosts: access.readVhost,
  users: access.readUser,
  permissions: access.readPermission,
  topic_permissions: access.readTopicPermission,
  policies: topology.readPolicy,
  exchanges: topology.readExchange,
  queues: topology.readQueue,
  bindings: topology.readBinding,
  parameters: topology.readParameter,
  global_parameters: topology.readGlobalParameter,
};

const BROKER_WIDE: readonly Kind[] = ['vhost', 'user', 'permission'];

const COUNTED = {
  vhost: 'vhosts',
  user: 'users',
  permission: 'permissions',
  policy: 'policies',
  exchange: 'exchanges',
  queue: 'queues',
  binding: 'bindings',
  limits: 'limits',
} as const;

/** These say where the file is from, and define nothing. */
const PREAMBLE = [
  'rabbit_version',
  'rabbitmq_version',
  'product_name',
  'product_version',
  'rabbitmq_definition_format',
  'original_cluster_name',
  'original_vhost_name',
  'explanation',
  // Those of a file's one vhost, which are among its parameters too.
  'limits',
];

const ITEMS_MAX = 500_000;
/** Enough to share syncs, and few enough that messages wait little behind them. */
const AT_ONCE = 32;

/**
 * Adds and overwrites, and deletes nothing, so an import that was cut short can be run again. Each definition is a
 * step of its own. One that is refused is listed, and the others go on.
 */
export async function importDefinitions(
  broker: Broker,
  login: Login,
  file: unknown,
  options: ImportOptions,
): Promise<DefinitionsReport> {
  login.requireRole('administrator');
  // The file may change the very user who imports it.
  const importer = broker.internalLogin(login.user);
  const directory = broker.directory(importer);
  const sessions = new Map<string, Session>();
  const session = (vhost: string): Session => {
    if (!sessions.has(vhost)) sessions.set(vhost, broker.openSession(importer, vhost));
    return sessions.get(vhost) as Session;
  };
  if (options.vhost !== undefined) session(options.vhost);
  const phases = plan(new Item(file, ''), options, { directory, session });

  const imported = Object.fromEntries(Object.values(COUNTED).map((name) => [name, 0])) as DefinitionsReport['imported'];
  const unsupported: Unsupported[] = [];
  for (const tasks of phases) {
    for (let start = 0; start < tasks.length; start += AT_ONCE) {
      for (const { subject, done, reasons } of await Promise.all(tasks.slice(start, start + AT_ONCE).map(carryOut))) {
        const outcome = done ? 'partial' : 'skipped';
        if (done) imported[COUNTED[subject.kind as keyof typeof COUNTED]]++;
        if (reasons.length > 0) unsupported.push({ ...subject, outcome, reason: reasons.join('; ') });
      }
    }
  }
  return { imported, unsupported };
}

/** Reads all of the file, and changes nothing. */
function plan(
  file: Item,
  { vhost: target, json }: ImportOptions,
  parts: Pick<Context, 'directory' | 'session'>,
): Task[][] {
  const sections = Object.keys(SECTIONS);
  if (sections.every((name) => file.any(name) === undefined)) {
    throw malformed('the file', `has none of the sections ${sections.join(', ')}`);
  }
  let origin: string | undefined;
  const vhostOf = (item: Item): string => {
    const named = item.optionalText('vhost');
    origin ??= named;
    if (target !== undefined && named !== undefined && named !== origin) {
      throw item.wrong('vhost', 'is a second vhost; import such a file without naming one');
    }
    if ((target ?? named) === undefined) throw item.wrong('vhost', 'is missing; name the vhost to import into');
    return target ?? item.name('vhost');
  };
  const context: Context = { ...parts, json, vhostOf, file };

  let count = 0;
  const phases = Object.entries(SECTIONS).map(([name, read]) => {
    const items = file.items(name);
    count += items.length;
    if (count > ITEMS_MAX) throw new Refusal('limit-exceeded', `a file may hold ${ITEMS_MAX} definitions: split it`);
    return items.map((item) => finish(read(item, context), item, target));
  });
  for (const name of PREAMBLE) file.any(name);
  const section = (name: string, skip: string): Task => ({ subject: { kind: 'section', name }, skip });
  const metadata = access.readMetadata(file).caveats.map((caveat) => section('metadata', caveat));
  return [...phases, metadata, file.unread.map((name) => section(name, 'Tarry does not know this part of the file'))];
}

function finish(task: Task, item: Item, target: string | undefined): Task {
  if ('skip' in task) return task;
  if (target !== undefined && BROKER_WIDE.includes(task.subject.kind)) {
    return { subject: task.subject, skip: 'it is imported only when no vhost is named' };
  }
  return { ...task, caveats: present(...task.caveats, noUseFor(item)) };
}

async function carryOut(task: Task): Promise<Pick<Task, 'subject'> & { done: boolean; reasons: readonly string[] }> {
  const { subject } = task;
  if ('skip' in task) return { subject, done: false, reasons: [task.skip] };
  try {
    await task.run();
    return { subject, done: true, reasons: task.caveats };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { subject, done: false, reasons: [error.message] };
  }
}
