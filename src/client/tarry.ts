import type { InputOf, ResultOf } from '../api/operations.ts';
import { admin } from './admin.ts';
import { checking } from './checker.ts';
import type { Connection } from './connection.ts';
import { hasCode, invalid, refuseUnknown, TarryError } from './errors.ts';
import { type Duty, Loop, type LoopOptions } from './loop.ts';
import type { Parts, Send } from './send.ts';
import { sourceParts, topics } from './topics.ts';
import type {
  CallOptions,
  Deliveries,
  Exchanges,
  Jobs,
  ListOptions,
  Queues,
  Schedules,
  Source,
  Target,
  Tarry,
  Worker,
} from './types.ts';
import { base64Of, pathName, toJson } from './values.ts';
import { sleep } from './waiting.ts';
import { Consuming } from './worker.ts';

const JOB_POLL_MS = { first: 10, last: 250 };

/** Every method that calls the broker is async, so that bad arguments reject like any other failure. */
export function createTarry(connection: Connection, vhost: string): Tarry {
  if (typeof vhost !== 'string' || vhost === '') throw invalid('vhost', 'must be text, and not empty');
  const send: Send = (operation, { input, ...parts }, { signal, ...others } = {}) => {
    refuseUnknown(others, 'this call');
    const json = (input === undefined ? undefined : toJson(input)) as InputOf<typeof operation>;
    return connection.send({ operation, vhost, ...parts, input: json, signal });
  };
  const start = <Item>(duty: Duty<Item>, options: LoopOptions): Worker => {
    connection.refuseIfClosing();
    const worker = new Loop(duty, options);
    connection.workers.add(worker);
    void worker.stopped.then(() => connection.workers.delete(worker));
    return { stop: (options) => worker.stop(options) };
  };
  const tarry: Tarry = {
    vhost,
    queues: queues(send),
    exchanges: exchanges(send),
    topics: topics(send),
    jobs: jobs(send),
    schedules: schedules(send),
    admin: admin(send),
    ...watching(send),
    ...pending(send),
    due: async (when, options) => (await send('due', { input: when ?? {} }, options)).dueAt,
    delayLevels: async (options) => (await send('listDelayLevels', {}, options)).levels,
    ...overview(send),
    ...consuming(send),
    work: (source, handler, options = {}) =>
      start(new Consuming({ tarry, source, handler, options, leaseTimer: connection.leaseTimer }), options),
    checkBacks: async ({ signal, ...input } = {}) => (await send('takeCheckBacks', { input }, { signal })).messages,
    answerCheckBacks: (choice, checker, options = {}) => start(checking(tarry, choice, checker, options), options),
    withVhost: (name) => createTarry(connection, name),
    close: (options) => connection.close(options),
  };
  return tarry;
}

type Verb = 'get' | 'cancel' | 'reschedule' | 'release' | 'commit' | 'rollback';

function pending(send: Send): Pick<Tarry, 'schedule' | 'scheduleBatch' | Verb> {
  const on = async <V extends Verb>(
    verb: V,
    target: Target,
    input: unknown,
    options: CallOptions | undefined,
  ): Promise<ResultOf<`${V}By${'Key' | 'Id'}`>> => {
    const { key, id } = target ?? {};
    if ((key === undefined) === (id === undefined)) throw invalid('target', 'must be either { key } or { id }');
    if (key !== undefined) return send(`${verb}ByKey`, { name: pathName('key', key), input }, options);
    // These are routes of their own, and no message has such an id.
    if (id === 'count' || id === 'batch') {
      throw new TarryError('not-pending', `no message with the id '${id}' is pending`, { status: 404 });
    }
    return send(`${verb}ById`, { name: pathName('id', id), input }, options);
  };
  return {
    schedule: async (message, { idempotencyKey, ...options } = {}) =>
      send('schedule', { input: message, idempotencyKey: keyOrRandom(idempotencyKey) }, options),
    async scheduleBatch(messages, { idempotencyKey, import: progress, ...options } = {}) {
      const parts = { input: { messages, import: progress }, idempotencyKey: keyOrRandom(idempotencyKey) };
      return (await send('scheduleBatch', parts, options)).messages;
    },
    cancel: (target, options) => on('cancel', target, undefined, options).then(() => true, ifNotPending(false)),
    get: async (target, { bodyBytesMax, ...options } = {}) =>
      on('get', target, { bodyBytesMax }, options).catch(ifNotPending(undefined)),
    reschedule: async (target, when, { bodyBytesMax, ...options } = {}) =>
      on('reschedule', target, { bodyBytesMax, ...when }, options),
    release: async (target, { bodyBytesMax, ...options } = {}) => on('release', target, { bodyBytesMax }, options),
    commit: (target, options) => on('commit', target, undefined, options),
    rollback: (target, options) => on('rollback', target, undefined, options),
  };
}

function overview(
  send: Send,
): Pick<Tarry, 'list' | 'page' | 'export' | 'count' | 'stats' | 'lanes' | 'vhosts' | 'importProgress'> {
  return {
    async *list(filter, options) {
      for await (const page of pages(send, 'list', filter, options)) yield* page.messages;
    },
    async *export(filter, options) {
      for await (const page of pages(send, 'export', filter, options)) yield* page.messages;
    },
    page: async (input = {}, options) => send('list', { input }, options),
    count: async (input = {}, options) => (await send('count', { input }, options)).count,
    stats: async (options) => send('stats', {}, options),
    lanes: async (options) => (await send('listLanes', {}, options)).lanes,
    vhosts: async (options) => (await send('listVhosts', {}, options)).vhosts,
    importProgress: async (id, options) => (await send('getImport', { name: pathName('id', id) }, options)).done,
  };
}

function watching(
  send: Send,
): Pick<
  Tarry,
  | 'whoami'
  | 'timeline'
  | 'trace'
  | 'advisories'
  | 'topology'
  | 'consumers'
  | 'connections'
  | 'nodes'
  | 'activity'
  | 'bridges'
> {
  return {
    whoami: async (options) => send('whoami', {}, options),
    timeline: async (input = {}, options) => send('timeline', { input }, options),
    trace: async (keyOrId, options) => send('trace', { name: pathName('key', keyOrId) }, options),
    advisories: async (options) => (await send('listAdvisories', {}, options)).advisories,
    topology: async (options) => send('topology', {}, options),
    consumers: async (options) => (await send('listConsumers', {}, options)).consumers,
    connections: async (options) => (await send('listConnections', {}, options)).connections,
    nodes: async (options) => (await send('listNodes', {}, options)).nodes,
    bridges: async (options) => (await send('listBridges', {}, options)).bridges,
    activity: async (options) => send('activity', {}, options),
  };
}

function consuming(send: Send): Pick<Tarry, 'receive' | 'ack' | 'nack' | 'extend'> {
  const on = <V extends 'receive' | 'ack' | 'nack' | 'extend'>(
    verb: V,
    source: Source,
    input: object,
    options: CallOptions,
  ): Promise<ResultOf<V | `${V}InGroup`>> => {
    const parts = sourceParts(source);
    return send(parts.group === undefined ? verb : (`${verb}InGroup` as const), { ...parts, input }, options);
  };
  const settle =
    (operation: 'ack' | 'nack' | 'extend') =>
    async (source: Source, deliveries: Deliveries, { signal, ...rest }: CallOptions = {}) => {
      const receipts = [deliveries].flat().map((each) => (typeof each === 'string' ? each : each?.receipt));
      // So that the result of any receive can be passed on.
      if (receipts.length === 0) return { count: 0, stale: [] };
      return on(operation, source, { ...rest, receipts }, { signal });
    };
  return {
    receive: async (source, { signal, ...input } = {}) => (await on('receive', source, input, { signal })).messages,
    ack: settle('ack'),
    nack: settle('nack'),
    extend: settle('extend'),
  };
}

function queues(send: Send): Queues {
  const named = (name: string): Parts => ({ name: pathName('queue', name) });
  return {
    declare: async (name, input = {}, options) => send('declareQueue', { ...named(name), input }, options),
    get: async (name, options) => send('getQueue', named(name), options),
    list: async (options) => (await send('listQueues', {}, options)).queues,
    peek: async (name, { signal, ...input } = {}) =>
      (await send('peek', { ...named(name), input }, { signal })).messages,
    purge: async (name, options) => (await send('purgeQueue', named(name), options)).count,
    delete: async (name, options) => send('deleteQueue', named(name), options),
  };
}

function exchanges(send: Send): Exchanges {
  const named = (name: string, input?: unknown): Parts => ({ name: pathName('exchange', name), input });
  return {
    declare: async (name, input = {}, options) => send('declareExchange', named(name, input), options),
    delete: async (name, options) => send('deleteExchange', named(name), options),
    bind: async (source, input, options) => send('bind', named(source, input), options),
    unbind: async (source, input, options) => send('unbind', named(source, input), options),
  };
}

/** A name that is undefined by mistake must not turn "cancel these" into "cancel all". */
function meant<Input extends object>(job: Input): Input {
  const filter: Record<string, unknown> = (job as { filter?: Record<string, unknown> } | undefined)?.filter ?? {};
  const [unset] = Object.entries(filter).find(([, value]) => value === undefined) ?? [];
  if (unset) throw invalid(`filter.${unset}`, 'is undefined; leave it out to choose messages whatever it is');
  return job;
}

function jobs(send: Send): Jobs {
  const named = (id: string): Parts => ({ name: pathName('id', id) });
  return {
    start: async (input, options) => send('startJob', { input: meant(input) }, options),
    get: async (id, options) => send('getJob', named(id), options),
    list: async (options) => (await send('listJobs', {}, options)).jobs,
    stop: async (id, options) => send('stopJob', named(id), options),
    async wait(id, { onProgress, ...options } = {}) {
      for (let pauseMs = JOB_POLL_MS.first; ; pauseMs = Math.min(pauseMs * 2, JOB_POLL_MS.last)) {
        const job = await send('getJob', named(id), options);
        onProgress?.(job);
        if (job.state !== 'running') return job;
        await sleep(pauseMs, options.signal);
      }
    },
  };
}

function schedules(send: Send): Schedules {
  const named = (name: string): Parts => ({ name: pathName('name', name) });
  return {
    put: async (name, input, options) => send('putSchedule', { ...named(name), input }, options),
    get: async (name, options) => send('getSchedule', named(name), options),
    async *list(options) {
      for await (const page of pages(send, 'listSchedules', {}, options)) yield* page.schedules;
    },
    pause: async (name, options) => send('pauseSchedule', named(name), options),
    resume: async (name, options) => send('resumeSchedule', named(name), options),
    delete: async (name, options) => send('deleteSchedule', named(name), options),
  };
}

async function* pages<O extends 'list' | 'export' | 'listSchedules'>(
  send: Send,
  operation: O,
  filter: object = {},
  { pageSize, ...options }: ListOptions = {},
): AsyncGenerator<ResultOf<O>> {
  let input: object = { limit: pageSize, ...filter };
  for (;;) {
    const page = await send(operation, { input }, options);
    yield page;
    if (page.next === undefined) return;
    input = { ...input, cursor: page.next };
  }
}

function ifNotPending<T>(answer: T): (error: unknown) => T {
  return (error) => {
    if (hasCode(error, 'not-pending')) return answer;
    throw error;
  };
}

/** `randomUUID` is missing from pages that are served without TLS. */
function keyOrRandom(key: string | undefined): string {
  if (key === undefined) return base64Of(crypto.getRandomValues(new Uint8Array(18)));
  if (typeof key === 'string' && /^[!-~]([ -~]*[!-~])?$/.test(key)) return key;
  throw invalid('idempotencyKey', 'must be printable ASCII with no space at either end, as it travels in a header');
}
