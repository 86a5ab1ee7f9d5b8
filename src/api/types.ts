/* What goes over `/v1`, as JSON. The client, the embedded broker and the server all speak in these terms. */
import type { Hold, HoldInput } from './transaction-types.ts';

/** Milliseconds, or text such as `30m`, `1h30m` or `PT30M`. */
export type Duration = number | string;
/** Epoch milliseconds, RFC 3339, or a local time that comes with a zone. */
export type Instant = number | string;
/** RFC 3339 in UTC, with milliseconds. */
export type Timestamp = string;

/**
 * What JSON has no type for. Bytes are base64, a timestamp is in seconds, and a float is text such as `NaN`.
 * Numbers beyond 2^53 are strings of digits. `table` wraps an object that would be taken for one of these.
 */
export type TypedValue =
  | { $type: 'bytes' | 'float' | 'integer'; value: string }
  | { $type: 'timestamp'; value: number | string }
  | { $type: 'table'; value: { [name: string]: HeaderValue } }
  | { $type: 'decimal'; value: number; places: number };
export type HeaderValue =
  string | number | boolean | null | TypedValue | HeaderValue[] | { [name: string]: HeaderValue };
export type Headers = Record<string, HeaderValue>;

/** At most one of `delay`, `at` and `level`. */
export interface When {
  delay?: Duration;
  at?: Instant;
  level?: number;
  /** For an `at` that is a local time. */
  timezone?: string;
}

export interface MessageProperties {
  headers?: Headers;
  /** Messages of a group are consumed one at a time, in order. */
  group?: string;
  contentType?: string;
  contentEncoding?: string;
  priority?: number;
  correlationId?: string;
  replyTo?: string;
  messageId?: string;
  type?: string;
  appId?: string;
  userId?: string;
  /** Epoch seconds, as in AMQP. Beyond 2^53 it is a string of digits. */
  timestamp?: number | string;
  /** How long it may wait in a queue. It comes back in milliseconds. */
  ttl?: Duration;
}

/** At most one of the two. A body comes back as `body` if it is UTF-8. */
export interface Body {
  body?: string;
  bodyBase64?: string;
}

export interface BodyLimit {
  /** Bodies are cut to this many bytes, and text at the end of a character. Each message then has `bodyBytes`. */
  bodyBytesMax?: number;
}

/** A body that a `BodyLimit` may have cut. */
export interface ShownBody extends Body {
  /** The length of the whole body. Set if `bodyBytesMax` was. */
  bodyBytes?: number;
}

/** A topic is an exchange, and a tag is a routing key. A message that is shown has these too if it is a topic's. */
export interface TopicAddress {
  topic?: string;
  tag?: string;
}

/** A message for a `queue`, for an `exchange` with a `routingKey`, or for a `topic` with a `tag`. */
export interface Payload extends Body, MessageProperties, TopicAddress {
  queue?: string;
  exchange?: string;
  routingKey?: string;
}

/** With no time it is due now. */
export interface MessageInput extends Payload, When {
  /** The sender's name for it while it is pending. It needs a time or a `hold`. */
  key?: string;
  /** What to do if the key is pending. The default is `replace`. */
  mode?: 'replace' | 'keep';
  /** Refuse it if it has no route now. Otherwise it is accepted, and parked if it still has none when due. */
  mandatory?: boolean;
  /** Holds it until it is committed or rolled back. Its time still counts from now. */
  hold?: HoldInput;
  /** Written by export: the id, state and exact properties that the other fields cannot hold. Pass it on unread. */
  restore?: Record<string, unknown>;
}

export interface Accepted {
  id: string;
  dueAt: Timestamp;
  /** With `kept`, `id` and `dueAt` are those of the message that was pending already. */
  outcome: 'scheduled' | 'replaced' | 'kept';
  /** Set if it has no route at present. */
  warning?: string;
}

export interface BatchInput {
  messages: MessageInput[];
  /** Makes a long import resumable. The batch is refused with `import-moved` unless exactly `offset` rows are done. */
  import?: { id: string; offset: number };
}

export type PendingState = 'scheduled' | 'held' | 'parked';

export type ParkReason =
  | 'no-route'
  | 'no-exchange'
  | 'cycle'
  | 'queue-full'
  | 'delivery-limit'
  | 'bad-delay'
  | 'corrupt'
  | 'refused'
  | 'unusable'
  | 'unresolved';

export interface LaneName {
  kind: 'queue' | 'exchange';
  name: string;
}

export interface PendingMessage extends ShownBody, MessageProperties, TopicAddress {
  id: string;
  key?: string;
  state: PendingState;
  dueAt: Timestamp;
  lane: LaneName;
  /** Set if it is for this queue alone. */
  queue?: string;
  exchange: string;
  routingKey: string;
  /** Set if it was scheduled through the front. Its queue or exchange is then one of the upstream RabbitMQ. */
  front?: true;
  /** Set if it is held. `dueAt` is then the earliest that a commit releases it. */
  hold?: Hold;
  /** Why it is parked. More reasons may be added. */
  reason?: ParkReason;
  /** For `refused`, the words of the sink's far side. For `unusable` and some `no-route`, what is wrong. */
  detail?: string;
  /** For `unusable`: where the source found it. */
  origin?: string;
  /** For a retry, the number that its next delivery will have. */
  attempt?: number;
  headers: Headers;
  /** Whether the caller may cancel, reschedule and release it. */
  mayChange: boolean;
}

/** Chooses pending messages. With nothing set, all of the vhost's. */
export interface Filter {
  state?: PendingState;
  /** Only what is parked for this reason. */
  reason?: ParkReason;
  /** The lane of a queue, an exchange or a topic. */
  queue?: string;
  exchange?: string;
  topic?: string;
  keyPrefix?: string;
  /** Due at or after this. */
  dueFrom?: Instant;
  /** Due before this. */
  dueBefore?: Instant;
  timezone?: string;
}

export interface Paging {
  /** 100 unless set, and at most 1,000. A page may be shorter, even empty, and still have a `next`. */
  limit?: number;
  /** The `next` of the page before. */
  cursor?: string;
}

export interface Page<T> {
  messages: T[];
  /** Absent on the last page. */
  next?: string;
}

export interface ReceivedMessage extends Body, MessageProperties, TopicAddress {
  id: string;
  /** Names this delivery to `ack`, `nack` and `extend`. It stays the same when the lease is extended. */
  receipt: string;
  /** 1 at the first delivery from this queue. */
  attempt: number;
  leaseUntil: Timestamp;
  /** Absent if it was never scheduled. */
  dueAt?: Timestamp;
  /** The key that it had while it was pending. */
  key?: string;
  exchange: string;
  routingKey: string;
  headers: Headers;
}

export interface PeekInput extends BodyLimit {
  /** 10 unless set, and at most 1,000. There are fewer if their contents pass 16 MiB together. */
  limit?: number;
}

/** The last time that a message was dead-lettered. */
export interface Death {
  /** Where it died, and where a redrive sends it. */
  queue: string;
  reason: 'rejected' | 'expired' | 'maxlen' | 'delivery_limit';
  /** How often it has died in that queue for that reason. */
  count: number;
  /** The first of those times, to the second. */
  firstAt: Timestamp;
}

/** A ready message, as a consumer would get it. */
export interface PeekedMessage extends ShownBody, MessageProperties, TopicAddress {
  id: string;
  /** How often this queue has delivered it. */
  deliveries: number;
  /** Absent if it was never scheduled. */
  dueAt?: Timestamp;
  expiresAt?: Timestamp;
  /** The key that it had while it was pending. */
  key?: string;
  /** Set for a dead letter. */
  death?: Death;
  exchange: string;
  routingKey: string;
  headers: Headers;
}

export interface ReceiveInput {
  /** 1 unless set, and at most 1,000. */
  max?: number;
  /** How long to wait for the first message: 0 unless set, and at most 60 s. */
  wait?: Duration;
  /** 30 s unless set, and at most 12 hours. */
  lease?: Duration;
}

export interface Receipts {
  /** At most 1,000. */
  receipts: string[];
}

/** With neither option, the message follows the queue's retry delays, or is ready again at once if it has none. */
export interface NackInput extends Receipts {
  /** Retry after this long, whatever the queue says. */
  delay?: Duration;
  /** Give up: dead-letter it now, or drop it if the queue has no dead-letter exchange. */
  deadLetter?: boolean;
}

export interface ExtendInput extends Receipts {
  /** Counted from now. 30 s unless set. */
  lease?: Duration;
}

/** If every receipt is stale, the answer is the problem `lease-lost` instead. */
export interface Settled {
  count: number;
  /** Receipts whose lease has run out or has been settled. */
  stale: string[];
}

export interface QueueInput {
  /** True unless set. */
  durable?: boolean;
  /** As in AMQP: `x-retry-delays`, `x-dead-letter-exchange`, `x-message-ttl` and so on. */
  arguments?: Headers;
}

export interface PendingCounts {
  scheduled: number;
  held: number;
  parked: number;
}

export interface Counts extends PendingCounts {
  ready: number;
  leased: number;
}

/** `scheduled`, `held` and `parked` are those of the queue's own lane. */
export interface QueueInfo extends Counts {
  name: string;
  durable: boolean;
  exclusive: boolean;
  autoDelete: boolean;
  arguments: Headers;
  /** The name of the policy that applies to it. */
  policy?: string;
  /** Set if it is a consumer group's. */
  consumerGroup?: { topic: string; name: string };
  /** Whether a plain nack brings a message back only after a delay, by its arguments, policy or consumer group. */
  delaysRetries: boolean;
  consumers: number;
}

export interface LaneInfo extends LaneName, PendingCounts {
  /** Only the reasons that some message has. */
  parkedByReason: Partial<Record<ParkReason, number>>;
  /** Whether the caller may list its messages. */
  mayRead: boolean;
  /** Whether the caller may cancel, reschedule and release them. A job takes both. */
  mayChange: boolean;
}

export interface Stats extends Counts {
  queues: number;
  consumers: number;
  /** The broker's clock. */
  now: Timestamp;
}

/** A change to many messages. It touches only those that were there when it began. */
export type JobInput =
  /** `cancel` discards what is parked, and `release` replays it. */
  | { action: 'cancel' | 'release'; filter: Filter }
  | ({ action: 'reschedule'; filter: Filter } & When)
  /** Sends a dead-letter queue's messages back to the queues that they died in, or all of them `to` one. */
  | { action: 'redrive'; queue: string; to?: string };

export interface Job {
  id: string;
  action: JobInput['action'];
  state: 'running' | 'finished' | 'stopped';
  /** Messages changed so far. */
  done: number;
  /** Messages left as they were: for a redrive, those with nowhere to go back to. */
  skipped: number;
  /** How many there were at the start, if that is known without a scan. */
  total?: number;
  startedAt: Timestamp;
  endedAt?: Timestamp;
}

/** One of `cron` and `every`. */
export interface ScheduleInput {
  /** Five fields, or six with seconds first. */
  cron?: string;
  every?: Duration;
  /** For `cron`, where it is required, and for a local `start` or `end`. */
  timezone?: string;
  /** No run comes before this. With `every`, it is the first run. */
  start?: Instant;
  /** No run comes after this. */
  end?: Instant;
  /** Which of the runs that were missed while the broker was down are made up. The default is `all`. */
  missed?: 'all' | 'latest' | 'none';
  message: Payload;
}

export interface Schedule {
  name: string;
  cron?: string;
  /** Milliseconds. */
  every?: number;
  timezone?: string;
  start?: Timestamp;
  end?: Timestamp;
  missed: 'all' | 'latest' | 'none';
  message: Payload;
  state: 'active' | 'paused' | 'ended';
  lastRunAt?: Timestamp;
  /** Up to five. */
  nextRuns: Timestamp[];
}

export type ProblemCode =
  | 'bad-request'
  | 'invalid-argument'
  | 'invalid-time'
  | 'unauthorized'
  | 'access-refused'
  | 'not-found'
  | 'not-pending'
  | 'no-route'
  | 'conflict'
  | 'locked'
  | 'lease-lost'
  | 'idempotency-mismatch'
  | 'import-moved'
  | 'limit-exceeded'
  | 'throttled'
  | 'timeout'
  | 'not-ready'
  | 'internal';

/** RFC 9457. */
export interface Problem {
  type?: string;
  title?: string;
  status: number;
  code: ProblemCode;
  detail: string;
  /** The field at fault, such as `messages[3].delay`. */
  field?: string;
}
