/* The client's public types. Those of the API are widened to take a `Date` for an instant, and bytes for a body. */
import type * as Operating from '../api/admin-types.ts';
import type * as Publishing from '../api/topic-types.ts';
import type * as Routing from '../api/topology-types.ts';
import type * as Holding from '../api/transaction-types.ts';
import type * as Api from '../api/types.ts';
import type { Admin } from './admin-types.ts';

type WithDates<T, K extends keyof T> = Omit<T, K> & { [P in K]?: Api.Instant | Date };
type WithBytes<T> = Omit<T, 'body' | 'headers'> & { body?: string | Uint8Array; headers?: HeadersInput };

type HeaderInput = Api.HeaderValue | Uint8Array | HeaderInput[] | { [name: string]: HeaderInput };
type HeadersInput = Record<string, HeaderInput>;

export type When = WithDates<Api.When, 'at'>;
export type Message = WithBytes<WithDates<Api.MessageInput, 'at'>>;
export type Filter = WithDates<Api.Filter, 'dueFrom' | 'dueBefore'>;
export type TimelineInput = WithDates<Operating.TimelineInput, 'from'>;
export type ScheduleInput = Omit<WithDates<Api.ScheduleInput, 'start' | 'end'>, 'message'> & {
  message: WithBytes<Api.Payload>;
};
export type JobInput =
  | { action: 'cancel' | 'release'; filter: Filter }
  | ({ action: 'reschedule'; filter: Filter } & When)
  | Extract<Api.JobInput, { action: 'redrive' }>;

/** One pending message. */
export type Target = { key: string; id?: undefined } | { id: string; key?: undefined };
/** A queue, or a consumer group of a topic. A receive creates the topic and the group, unless that is switched off. */
export type Source = string | { topic: string; group: string };
/** Received messages, or their receipts. */
export type Deliveries = string | { receipt: string } | readonly (string | { receipt: string })[];

export interface ConnectOptions {
  /** `/` unless set. */
  vhost?: string | undefined;
  /** Milliseconds for each attempt, on top of a receive's `wait`. 30,000 unless set. */
  timeoutMs?: number | undefined;
  /** How many times a failed call is repeated, where that is safe. 3 unless set. */
  retries?: number | undefined;
  /** A bearer token, in place of a user and password in the URL. */
  token?: string | undefined;
  /** Makes the requests in place of the global `fetch`: for a private CA, a client certificate or a proxy. */
  fetch?: Fetch | undefined;
}

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

export interface CallOptions {
  /** The call rejects with the signal's reason. A change that was already sent may still take effect. */
  signal?: AbortSignal | undefined;
}

export interface ScheduleOptions extends CallOptions {
  /** A repeat within a day gets the first answer, and changes nothing. Each call has a random one unless set. */
  idempotencyKey?: string | undefined;
}

export interface BatchOptions extends ScheduleOptions {
  import?: Api.BatchInput['import'];
}

export interface ListOptions extends CallOptions {
  /** How many to fetch at a time: 100 unless set, and at most 1,000. */
  pageSize?: number | undefined;
}

export interface ShowOptions extends CallOptions {
  /** Cuts the body in the answer to this many bytes. The message then has `bodyBytes`, its whole length. */
  bodyBytesMax?: number | undefined;
}

export interface WaitOptions extends CallOptions {
  /** Called at each look at the job, the last included. */
  onProgress?: ((job: Api.Job) => void) | undefined;
}

export interface Queues {
  /** Makes a durable queue, unless it is there already. */
  declare(name: string, queue?: Api.QueueInput, options?: CallOptions): Promise<Api.QueueInfo>;
  get(name: string, options?: CallOptions): Promise<Api.QueueInfo>;
  list(options?: CallOptions): Promise<Api.QueueInfo[]>;
  /** The first ready messages. It leases nothing, and is no delivery. */
  peek(name: string, options?: Api.PeekInput & CallOptions): Promise<Api.PeekedMessage[]>;
  /** Drops the ready messages, and returns how many there were. */
  purge(name: string, options?: CallOptions): Promise<number>;
  delete(name: string, options?: CallOptions): Promise<void>;
}

export interface Topics {
  readonly groups: ConsumerGroups;
  /** Creates or changes one. What is left out stays as it is. */
  put(name: string, topic?: Publishing.TopicInput, options?: CallOptions): Promise<Publishing.TopicPut>;
  get(name: string, options?: CallOptions): Promise<Publishing.Topic>;
  list(options?: CallOptions): Promise<Publishing.Topic[]>;
  /** Its consumer groups and their messages go too. What is pending in its lane stays. */
  delete(name: string, options?: CallOptions): Promise<void>;
}

export interface ConsumerGroups {
  /** Creates or changes one. What is left out stays as it is. */
  put(
    topic: string,
    name: string,
    group?: Publishing.ConsumerGroupInput,
    options?: CallOptions,
  ): Promise<Publishing.ConsumerGroupPut>;
  get(topic: string, name: string, options?: CallOptions): Promise<Publishing.ConsumerGroup>;
  list(topic: string, options?: CallOptions): Promise<Publishing.ConsumerGroup[]>;
  /** Its backlog and its dead letters go too. */
  delete(topic: string, name: string, options?: CallOptions): Promise<void>;
}

export interface Exchanges {
  /** Makes a durable direct exchange, unless it is there already or `exchange` says otherwise. */
  declare(name: string, exchange?: Routing.ExchangeInput, options?: CallOptions): Promise<void>;
  /** Its bindings go too. What is pending in its lane stays. */
  delete(name: string, options?: CallOptions): Promise<void>;
  bind(source: string, binding: Routing.BindingInput, options?: CallOptions): Promise<void>;
  /** It is no error if there is no such binding. */
  unbind(source: string, binding: Routing.BindingInput, options?: CallOptions): Promise<void>;
}

export interface Jobs {
  start(job: JobInput, options?: CallOptions): Promise<Api.Job>;
  get(id: string, options?: CallOptions): Promise<Api.Job>;
  list(options?: CallOptions): Promise<Api.Job[]>;
  stop(id: string, options?: CallOptions): Promise<Api.Job>;
  /** Resolves when it has finished or been stopped. Aborting the wait leaves the job running. */
  wait(id: string, options?: WaitOptions): Promise<Api.Job>;
}

export interface Schedules {
  put(name: string, schedule: ScheduleInput, options?: CallOptions): Promise<Api.Schedule>;
  get(name: string, options?: CallOptions): Promise<Api.Schedule>;
  list(options?: ListOptions): AsyncIterableIterator<Api.Schedule>;
  pause(name: string, options?: CallOptions): Promise<Api.Schedule>;
  resume(name: string, options?: CallOptions): Promise<Api.Schedule>;
  delete(name: string, options?: CallOptions): Promise<void>;
}

/** Returning acks the message, and throwing nacks it. The signal fires if the message is no longer this handler's. */
export type Handler = (message: Api.ReceivedMessage, context: { signal: AbortSignal }) => unknown;

export interface WorkOptions {
  /** How many handlers may run at once: 1 unless set, and at most 1,000. */
  concurrency?: number | undefined;
  /** How soon a dead worker's messages come back: 30,000 unless set. It is renewed while the handler runs. */
  leaseMs?: number | undefined;
  /** The delay before the next attempt, in place of the queue's. `undefined` leaves it to the queue. */
  retryDelay?: ((message: Api.ReceivedMessage, error: unknown) => Api.Duration | undefined) | undefined;
  /** True dead-letters the message that failed, or drops it if the queue has no dead-letter exchange. */
  giveUp?: ((message: Api.ReceivedMessage, error: unknown) => boolean) | undefined;
  /** Hears of what handlers throw, lost leases and failed calls. Unless set, they go to `console.error`. */
  onError?: ((error: unknown, message: Api.ReceivedMessage | undefined) => void) | undefined;
  /** Stops the worker, as `stop()` does. */
  signal?: AbortSignal | undefined;
}

/** Says what became of a held message's transaction. After `unknown`, or a throw, the broker asks again later. */
export type Checker = (
  message: Api.PendingMessage,
  context: { signal: AbortSignal },
) => CheckBackAnswer | Promise<CheckBackAnswer>;
export type CheckBackAnswer = 'commit' | 'rollback' | 'unknown';

export interface CheckerOptions extends Pick<WorkOptions, 'concurrency' | 'signal'> {
  /** Hears of what the checker throws, and of failed calls. Unless set, they go to `console.error`. */
  onError?: ((error: unknown, message: Api.PendingMessage | undefined) => void) | undefined;
}

export interface StopOptions {
  /** How long running handlers may take: 30,000 unless set. Then their signals fire, and their messages go back. */
  deadlineMs?: number | undefined;
}

export interface Worker {
  /** Takes no more messages, and waits for the handlers. `unfinished` is how many missed the deadline. */
  stop(options?: StopOptions): Promise<{ unfinished: number }>;
}

/** One vhost of a broker, over HTTP or embedded. */
export interface Tarry {
  readonly vhost: string;
  readonly queues: Queues;
  readonly exchanges: Exchanges;
  readonly topics: Topics;
  /** Changes to many messages, which run in the background. */
  readonly jobs: Jobs;
  /** Recurring schedules. */
  readonly schedules: Schedules;
  /** Users, vhosts, policies and the like. */
  readonly admin: Admin;

  /** Resolves once the message is on disk. */
  schedule(message: Message, options?: ScheduleOptions): Promise<Api.Accepted>;
  /** All or nothing. */
  scheduleBatch(messages: readonly Message[], options?: BatchOptions): Promise<Api.Accepted[]>;
  /** True if it will never be delivered, and false if it was not pending. When in doubt it rejects. */
  cancel(target: Target, options?: CallOptions): Promise<boolean>;
  /** Undefined if it is not pending. */
  get(target: Target, options?: ShowOptions): Promise<Api.PendingMessage | undefined>;
  /** Rejects with `not-pending` if it is too late. */
  reschedule(target: Target, when: When, options?: ShowOptions): Promise<Api.PendingMessage>;
  /** Makes it due now, or replays it if it is parked. Rejects with `not-pending` if it is too late. */
  release(target: Target, options?: ShowOptions): Promise<Api.PendingMessage>;
  /** Lets a held message go, at its time or now. For an hour a repeat by id succeeds, and a rollback is a `conflict`. */
  commit(target: Target, options?: CallOptions): Promise<Holding.Resolved>;
  /** A held message will never be delivered. It may be repeated as a commit may. */
  rollback(target: Target, options?: CallOptions): Promise<Holding.Resolved>;
  /** Takes the held messages that the broker asks about. Answer with `commit` or `rollback`, or not at all. */
  checkBacks(options?: Holding.CheckBackInput & CallOptions): Promise<Api.PendingMessage[]>;
  /** Answers check-backs with `checker` until it is stopped. */
  answerCheckBacks(choice: Holding.CheckBackChoice, checker: Checker, options?: CheckerOptions): Worker;
  /** When a message would be due, by the broker's clock. It schedules nothing. */
  due(when: When, options?: CallOptions): Promise<Api.Timestamp>;
  /** Milliseconds, from level 1 on. */
  delayLevels(options?: CallOptions): Promise<number[]>;

  /** By due time, or by key if there is a `keyPrefix`. */
  list(filter?: Filter & Api.BodyLimit, options?: ListOptions): AsyncIterableIterator<Api.PendingMessage>;
  /** One page of `list`, for a screen that keeps the cursor itself. */
  page(filter?: Filter & Api.Paging & Api.BodyLimit, options?: CallOptions): Promise<Api.Page<Api.PendingMessage>>;
  /** As `list`, in the form that `scheduleBatch` restores exactly. */
  export(filter?: Filter, options?: ListOptions): AsyncIterableIterator<Api.MessageInput>;
  count(filter?: Filter, options?: CallOptions): Promise<number>;
  stats(options?: CallOptions): Promise<Api.Stats>;
  lanes(options?: CallOptions): Promise<Api.LaneInfo[]>;
  /** Those that the user may open. */
  vhosts(options?: CallOptions): Promise<string[]>;
  whoami(options?: CallOptions): Promise<Operating.Identity>;
  /** How many messages fall due when. It needs no scan. */
  timeline(range?: TimelineInput, options?: CallOptions): Promise<Operating.Timeline>;
  /** What happened to the messages that had this key or id, if the vhost keeps history. */
  trace(keyOrId: string, options?: CallOptions): Promise<Operating.Trace>;
  /** What is legal in this vhost, but probably a mistake. */
  advisories(options?: CallOptions): Promise<Operating.Advisory[]>;
  /** Exchanges, queues and bindings, with their counts and the rules that hold for them. */
  topology(options?: CallOptions): Promise<Routing.Topology>;
  /** The AMQP and RocketMQ consumers of every node. */
  consumers(options?: CallOptions): Promise<Routing.Consumer[]>;
  /** Those to this vhost on the node that answers: all with the monitoring role, or else the user's own. */
  connections(options?: CallOptions): Promise<Routing.Connection[]>;
  /** These two take the monitoring role. */
  nodes(options?: CallOptions): Promise<Operating.NodeInfo[]>;
  activity(options?: CallOptions): Promise<Operating.Activity>;
  /** The front, sinks and sources of the node that answers, in all vhosts. It takes the monitoring role. */
  bridges(options?: CallOptions): Promise<Operating.Bridge[]>;
  /** How many rows of an import are done. */
  importProgress(id: string, options?: CallOptions): Promise<number>;

  receive(source: Source, options?: Api.ReceiveInput & CallOptions): Promise<Api.ReceivedMessage[]>;
  ack(source: Source, deliveries: Deliveries, options?: CallOptions): Promise<Api.Settled>;
  nack(
    source: Source,
    deliveries: Deliveries,
    options?: Omit<Api.NackInput, 'receipts'> & CallOptions,
  ): Promise<Api.Settled>;
  extend(
    source: Source,
    deliveries: Deliveries,
    options?: Omit<Api.ExtendInput, 'receipts'> & CallOptions,
  ): Promise<Api.Settled>;
  /** Runs `handler` on the source's messages until it is stopped. */
  work(source: Source, handler: Handler, options?: WorkOptions): Worker;

  /** Another vhost on the same connection. Closing either closes both. */
  withVhost(name: string): Tarry;
  /** Stops the workers, ends waiting receives, and lets other calls finish. */
  close(options?: StopOptions): Promise<void>;
}
