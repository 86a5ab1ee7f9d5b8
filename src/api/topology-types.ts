/* What goes over the routes of `/v1` that show and change how messages travel. */
import type { ReleaseRule } from './admin-types.ts';
import type { Headers, LaneName, PendingCounts, QueueInfo, Timestamp } from './types.ts';

/** What the caller may do with one queue or exchange. */
export interface Allowed {
  /** Declare and delete it. */
  configure: boolean;
  /** Bind to it. */
  write: boolean;
  /** Bind from it, see its messages, receive and purge. */
  read: boolean;
  /** Send to it, and cancel or move what is pending in its lane. */
  schedule: boolean;
  /** Pause and resume its lane, and set its rate. */
  pause: boolean;
}

export type MatchType = 'direct' | 'fanout' | 'topic' | 'headers';

export interface ExchangeInput {
  /** `direct` unless set. `x-delayed-message` needs the argument `x-delayed-type`. */
  type?: MatchType | 'x-delayed-message';
  /** True unless set. */
  durable?: boolean;
  autoDelete?: boolean;
  /** Only other exchanges may route to it. */
  internal?: boolean;
  /** As in AMQP: `alternate-exchange`, `x-delayed-type`. */
  arguments?: Headers;
}

/** What an exchange's type, arguments and policy mean. */
export interface ExchangeRules {
  match: MatchType;
  /** It holds back messages that have an `x-delay`. */
  delayed: boolean;
  /** The exchange that gets what this one cannot route. */
  alternate?: string;
}

/** The counts and `release` are those of its lane. */
export interface TopologyExchange extends PendingCounts {
  /** Empty for the default exchange, which leads to every queue by its name. */
  name: string;
  type: string;
  durable: boolean;
  autoDelete: boolean;
  internal: boolean;
  /** The broker made it, and it cannot be deleted. */
  builtIn: boolean;
  arguments: Headers;
  policy?: string;
  /** Set if it is a topic's. */
  topic?: true;
  release: ReleaseRule;
  rules: ExchangeRules;
  may: Allowed;
}

/** What a queue's arguments and policy mean together. Times are milliseconds, and what does not apply is absent. */
export interface QueueRules {
  type: 'classic' | 'quorum';
  ttl?: number;
  /** How long the queue may go unused. */
  expires?: number;
  lengthMax?: number;
  lengthBytesMax?: number;
  /** What happens at either of those two limits. */
  overflow: 'drop-head' | 'reject-publish' | 'reject-publish-dlx';
  /** Without a `routingKey`, a message keeps its own. */
  deadLetter?: { exchange: string; routingKey?: string };
  /** The waits of a rejected message, in turn. */
  retryDelays?: number[];
  /** How many times a message may come back. */
  deliveryLimit?: number;
  priorityMax?: number;
  singleActiveConsumer: boolean;
}

export interface TopologyQueue extends QueueInfo {
  release: ReleaseRule;
  rules: QueueRules;
  /** The dead letters of some queue that the caller sees can arrive here. */
  deadLetterTarget: boolean;
  /** Set if a sink takes its messages to an outside destination. */
  sink?: true;
  may: Allowed;
}

/** One of `queue` and `exchange` is the destination. */
export interface BindingInput {
  queue?: string;
  exchange?: string;
  /** Empty unless set. */
  routingKey?: string;
  /** For a headers exchange: `x-match`, and the headers to match. */
  arguments?: Headers;
}

export interface Binding {
  /** An exchange. */
  source: string;
  destination: LaneName;
  routingKey: string;
  arguments: Headers;
}

/** An exchange of the upstream RabbitMQ that was declared through the front as delayed, with its lane's counts. */
export interface FrontExchange extends PendingCounts {
  name: string;
  /** Its `x-delayed-type`. */
  type: string;
}

/** As far as the caller may see it. */
export interface Topology {
  exchanges: TopologyExchange[];
  queues: TopologyQueue[];
  bindings: Binding[];
  /** Set once the front has been used in this vhost. What falls due passes through `queue` on its way upstream. */
  front?: { queue: string; exchanges: FrontExchange[] };
}

/** An AMQP or RocketMQ consumer, on any node. */
export interface Consumer {
  queue: string;
  tag: string;
  node: string;
  /** False while it waits behind a single active consumer. */
  active: boolean;
  exclusive: boolean;
  noAck: boolean;
  priority: number;
  /** 0 for no limit. */
  prefetch: number;
  /** These three are shown to that user, and to the monitoring role. */
  user?: string;
  connection?: string;
  channel?: number;
}

/** An AMQP or RocketMQ connection to the node that answers. */
export interface Connection {
  /** Made of both endpoints. */
  name: string;
  /** The `connection_name` that the client gave. */
  clientName?: string;
  user: string;
  peer: { address: string; port: number };
  connectedAt: Timestamp;
  channels: number;
  tls: boolean;
  /** Milliseconds, and 0 for none. */
  heartbeat: number;
  clientProperties: Headers;
}
