/* What goes over the routes of `/v1` that are for operators. */
import type { Duration, Instant, LaneName, Timestamp } from './types.ts';

export type Role = 'administrator' | 'monitoring' | 'policymaker' | 'management';

export interface Identity {
  user: string;
  roles: string[];
  /** In the vhost of the call. Absent if the user has none there. */
  permission?: PermissionInput;
}

/** What is left out stays as it is. A new user has no role and no password unless they are given. */
export interface UserInput {
  password?: string;
  roles?: Role[];
}

export interface User {
  name: string;
  /** One that is no `Role` is a tag from RabbitMQ, and means nothing. */
  roles: string[];
  /** Without one, it logs in by token or certificate. */
  hasPassword: boolean;
}

/** Regular expressions for the names of queues and exchanges. An empty one matches nothing. */
export interface PermissionInput {
  configure: string;
  write: string;
  read: string;
}

export interface Permission extends PermissionInput {
  user: string;
  vhost: string;
}

export interface TokenInput {
  /** Whom it logs in as: the caller unless set. */
  user?: string;
  /** What it is for. */
  description?: string;
  /** It lasts until it is revoked, unless this is set. */
  expiresIn?: Duration;
}

export interface Token {
  id: string;
  user: string;
  description: string;
  createdAt: Timestamp;
  expiresAt?: Timestamp;
}

export interface NewToken extends Token {
  /** The secret. The broker keeps only its hash, so it is shown this once. */
  token: string;
}

/** Its clients work in the vhost of the call. */
export interface AccessKeyInput {
  /** Whose permissions it has: the caller's unless set. */
  user?: string;
  /** What it is for. */
  description?: string;
  /** For a key that programs have already. Each is made up unless it is set. */
  id?: string;
  secret?: string;
}

/** What RocketMQ's and Alibaba's clients sign their requests with. */
export interface AccessKey {
  id: string;
  user: string;
  vhost: string;
  description: string;
  createdAt: Timestamp;
}

export interface NewAccessKey extends AccessKey {
  /** It is shown this once. */
  secret: string;
}

/** Each node counts its own AMQP connections and channels. */
export interface Limits {
  connections: number;
  channels: number;
  queues: number;
  /** Those that have a pending message. */
  lanes: number;
  /** Absent if there is no limit. */
  pending?: number;
}

/** What is left out stays as it is. */
export type LimitsInput = { [Name in keyof Limits]?: number | 'default' };

export interface TracingInput {
  enabled: boolean;
  /** How long history is kept: as before, or else a day. */
  retention?: Duration;
}

export interface Tracing {
  enabled: boolean;
  /** Milliseconds. */
  retention?: number;
}

export type PolicyTarget = 'all' | 'queues' | 'classic_queues' | 'quorum_queues' | 'exchanges';
export type PolicyValue = string | number | (string | number)[];

export interface PolicyInput {
  /** A regular expression for names. */
  pattern: string;
  /** `all` unless set. */
  applyTo?: PolicyTarget;
  /** Of the policies that match, only the highest counts. 0 unless set. */
  priority?: number;
  /** As in RabbitMQ: `message-ttl`, `dead-letter-exchange` and so on. */
  definition: Record<string, PolicyValue>;
}

export interface Policy extends Required<PolicyInput> {
  name: string;
}

/** The lane of a queue, or that of an exchange. With neither, every lane of the vhost. */
export interface LaneChoice {
  queue?: string;
  exchange?: string;
}

export interface RateInput extends LaneChoice {
  perSecond: number | 'default';
}

export interface ReleaseRule {
  paused: boolean;
  /** Absent if there is no limit. */
  perSecond?: number;
}

export interface ReleaseRules {
  /** For each lane that has no rule of its own. The rate is each lane's, and not their sum. */
  vhost: ReleaseRule;
  /** Those that have a rule of their own, as it holds together with the vhost's. */
  lanes: (LaneName & ReleaseRule)[];
}

export interface TimelineInput extends LaneChoice {
  /** Now unless set. It is rounded down to a minute. */
  from?: Instant;
  timezone?: string;
  /** The length of each bucket, in whole minutes: an hour unless set. */
  bucket?: Duration;
  /** 24 unless set, and at most 1,440. */
  buckets?: number;
}

export interface Timeline {
  from: Timestamp;
  /** Milliseconds. */
  bucket: number;
  /** How many scheduled messages fall due in each bucket. */
  counts: number[];
}

export type TraceEventType =
  | 'scheduled'
  | 'rescheduled'
  | 'replaced'
  | 'cancelled'
  | 'released'
  | 'delivered'
  | 'acked'
  | 'requeued'
  | 'retried'
  | 'dead-lettered'
  | 'dropped'
  | 'parked'
  | 'held'
  | 'checked'
  | 'committed'
  | 'rolled-back';

/** What the node that answers has done in the last five minutes, in all vhosts. */
export interface Activity {
  from: Timestamp;
  /** Milliseconds. */
  bucket: number;
  /** Messages a second in each bucket, oldest first. The bucket that is still filling is left out. */
  rates: Record<TraceEventType | 'published', number[]>;
  /** Absent if nothing was released. */
  lateness?: Lateness;
}

/** Milliseconds from the due time until the release was on disk. A percentile is at most an eighth too high. */
export interface Lateness {
  /** How many releases these are of. */
  count: number;
  p50: number;
  p99: number;
  max: number;
}

/** A live node of the vhost's store. */
export interface NodeInfo {
  /** Names one run of one process. */
  id: string;
  /** Its AMQP and RocketMQ consumers, in all vhosts of that store. */
  consumers: number;
  /** Only for the node that answers, since nodes do not talk to each other. */
  self?: {
    host: string;
    version: string;
    startedAt: Timestamp;
    memoryBytes: number;
    connections: number;
    /** Why it cannot take messages for now, if that is so. */
    notReady?: string;
  };
}

/** The front, a sink or a source, as the node that answers sees it. Role, vhost and name tell one from another. */
export interface Bridge {
  role: 'front' | 'sink' | 'source';
  /** What is on the far side, such as `rabbitmq`. */
  kind: string;
  /** A sink's is also that of its queue. */
  name: string;
  /** Absent for the front, which serves all. */
  vhost?: string;
  /** Of the far side, with no secret in it. */
  address: string;
  /** `standby`: another node does the work. `blocked`: the far side has asked for a pause. `failing`: it is being retried. */
  state: 'starting' | 'running' | 'standby' | 'blocked' | 'failing';
  since: Timestamp;
  /** It stays after the bridge has recovered. */
  lastError?: { message: string; at: Timestamp };
  /** Since this node started. `messages` were confirmed by a sink's far side, or stored from a source or through the front. */
  counts: { messages: number; parked: number; errors: number };
  /** What waits in a sink's queue or at a source's far side, and for how long the first has. Absent where it is not known. */
  lag: { messages?: number; ms?: number };
}

export interface TraceEvent {
  type: TraceEventType;
  at: Timestamp;
  /** The lane that it was pending in, or its queue. */
  place: LaneName;
  /** The user who asked for it, where one did. */
  by?: string;
  /** For `scheduled`, `rescheduled`, `held`, `committed` and `retried`. */
  dueAt?: Timestamp;
  /** For `released`. */
  lateMs?: number;
  /** For `delivered` and `checked`, from 1. */
  attempt?: number;
  /** For `dead-lettered`, `dropped` and `parked`. */
  reason?: string;
  /** For `replaced`: the id of the message that took its key. */
  replacedBy?: string;
}

export interface TracedMessage {
  id: string;
  key?: string;
  /** Oldest first. */
  events: TraceEvent[];
  /** It had more events than are kept, and some in the middle are missing. */
  truncated: boolean;
}

export interface Trace {
  tracing: Tracing;
  /** Oldest first. A key may have named several, one after another. */
  messages: TracedMessage[];
}

/** A warning about a set-up that is legal but probably a mistake. */
export interface Advisory {
  /** Stable. More may be added. */
  code: string;
  subject: { kind: 'queue' | 'exchange' | 'user' | 'node'; name: string };
  explanation: string;
  remedy: string;
  /** For one that was seen in traffic: when it last was. */
  seenAt?: Timestamp;
}

/** In RabbitMQ's format. */
export type Definitions = Record<string, unknown>;

export interface UnsupportedDefinition {
  /** Such as `queue` or `policy`. */
  kind: string;
  vhost?: string;
  name: string;
  /** With `partial` it was imported, but for what the reason says. */
  outcome: 'skipped' | 'partial';
  reason: string;
}

export interface DefinitionsReport {
  /** Counting those that were there already. */
  imported: Record<
    'vhosts' | 'users' | 'permissions' | 'policies' | 'exchanges' | 'queues' | 'bindings' | 'limits',
    number
  >;
  unsupported: UnsupportedDefinition[];
}
