/* The schemas of every operation. They check the input, and the OpenAPI document is made from them. */

import Type, { type Static, type TSchema } from 'typebox';
import type { InputOf, Operation, ResultOf } from '../operations.ts';
import { STATUS_OF } from '../problem.ts';
import * as Access from './access.ts';
import { Bridge } from './bridges.ts';
import { Job, JobInput } from './jobs.ts';
import * as M from './messages.ts';
import { choice, object, optional, text, timestamp, whole } from './parts.ts';
import * as Q from './queues.ts';
import * as R from './rules.ts';
import { Schedule, ScheduleInput } from './schedules.ts';
import * as P from './topics.ts';
import * as G from './topology.ts';
import { CheckBackInput, Resolved } from './transactions.ts';
import * as W from './watching.ts';

export interface OperationSchema {
  readonly summary: string;
  readonly input?: TSchema;
  readonly result?: TSchema;
}

const Count = object({ count: whole('How many messages.') });

const RECEIVE = { input: Q.ReceiveInput, result: object({ messages: Type.Array(M.ReceivedMessage) }) };
const ACK = { summary: 'Finish with messages', input: Q.Receipts, result: Q.Settled };
const NACK = { summary: 'Give messages back, to be retried or dead-lettered', input: Q.NackInput, result: Q.Settled };
const EXTEND = { summary: 'Renew leases', input: Q.ExtendInput, result: Q.Settled };

const DEFINITIONS = {
  schedule: { summary: 'Schedule a message', input: M.MessageInput, result: M.Accepted },
  scheduleBatch: {
    summary: 'Schedule up to 10,000 messages, all or nothing',
    input: M.BatchInput,
    result: object({ messages: Type.Array(M.Accepted) }),
  },
  list: {
    summary: 'List pending messages by due time, or by key if there is a keyPrefix',
    input: object({ ...M.FILTER, ...M.PAGING, ...M.BODY_LIMIT }),
    result: object({ messages: Type.Array(M.PendingMessage), next: M.Next }),
  },
  count: { summary: 'Count pending messages', input: M.Filter, result: Count },
  getById: { summary: 'Inspect a pending message', input: M.BodyLimit, result: M.PendingMessage },
  rescheduleById: { summary: 'Give a pending message a new time', input: M.RescheduleInput, result: M.PendingMessage },
  cancelById: { summary: 'Cancel a scheduled or held message, or discard a parked one' },
  releaseById: {
    summary: 'Make a scheduled message due now, or replay a parked one',
    input: M.BodyLimit,
    result: M.PendingMessage,
  },
  getByKey: { summary: 'Inspect the message that has this key', input: M.BodyLimit, result: M.PendingMessage },
  rescheduleByKey: {
    summary: 'Give the message that has this key a new time',
    input: M.RescheduleInput,
    result: M.PendingMessage,
  },
  cancelByKey: { summary: 'Cancel the message that has this key' },
  releaseByKey: { summary: 'Make the message that has this key due now', input: M.BodyLimit, result: M.PendingMessage },
  export: {
    summary: 'List pending messages in the form that a batch restores exactly',
    input: object({ ...M.FILTER, ...M.PAGING }),
    result: object({ messages: Type.Array(M.MessageInput), next: M.Next }),
  },
  getImport: {
    summary: 'See how far an import is',
    result: object({ done: whole('Rows done: 0 if it has not begun.') }),
  },
  due: {
    summary: 'See when a message would be due, and schedule nothing',
    input: object(M.WHEN),
    result: object({ dueAt: timestamp("By the broker's clock. The past comes back as now.") }),
  },
  listDelayLevels: {
    summary: 'List the delay levels',
    result: object({ levels: Type.Array(whole('Milliseconds, from level 1 on.')) }),
  },

  commitById: { summary: 'Commit a held message', result: Resolved },
  rollbackById: { summary: 'Roll a held message back', result: Resolved },
  commitByKey: { summary: 'Commit the held message that has this key', result: Resolved },
  rollbackByKey: { summary: 'Roll back the held message that has this key', result: Resolved },
  takeCheckBacks: {
    summary: 'Take the held messages that the broker asks about, and wait for them if asked to',
    input: CheckBackInput,
    result: object({ messages: Type.Array(M.PendingMessage) }),
  },

  listQueues: { summary: 'List queues', result: object({ queues: Type.Array(Q.QueueInfo) }) },
  declareQueue: { summary: 'Declare a queue', input: Q.QueueInput, result: Q.QueueInfo },
  getQueue: { summary: 'Inspect a queue', result: Q.QueueInfo },
  deleteQueue: { summary: 'Delete a queue and the messages in it' },
  purgeQueue: { summary: "Discard a queue's ready messages", result: Count },
  peek: {
    summary: "Look at a queue's first ready messages, and leave them as they are",
    input: M.PeekInput,
    result: object({ messages: Type.Array(M.PeekedMessage) }),
  },
  receive: { summary: 'Lease messages, and wait for them if asked to', ...RECEIVE },
  ack: ACK,
  nack: NACK,
  extend: EXTEND,

  listTopics: { summary: 'List topics with their consumer groups', result: object({ topics: Type.Array(P.Topic) }) },
  putTopic: { summary: 'Create or change a topic', input: P.TopicInput, result: P.TopicPut },
  getTopic: { summary: 'Inspect a topic', result: P.Topic },
  deleteTopic: { summary: 'Delete a topic, its consumer groups and their messages' },
  listGroups: {
    summary: "List a topic's consumer groups with their backlogs",
    result: object({ groups: Type.Array(P.ConsumerGroup) }),
  },
  putGroup: { summary: 'Create or change a consumer group', input: P.ConsumerGroupInput, result: P.ConsumerGroupPut },
  getGroup: { summary: 'Inspect a consumer group', result: P.ConsumerGroup },
  deleteGroup: { summary: 'Delete a consumer group, its backlog and its dead letters' },
  receiveInGroup: {
    summary: 'Lease messages as a member of a consumer group, which its first use creates',
    ...RECEIVE,
  },
  ackInGroup: ACK,
  nackInGroup: NACK,
  extendInGroup: EXTEND,

  topology: { summary: 'See exchanges, queues and bindings, with the rules that hold for them', result: G.Topology },
  declareExchange: { summary: 'Declare an exchange', input: G.ExchangeInput },
  deleteExchange: { summary: 'Delete an exchange and its bindings' },
  bind: { summary: 'Bind a queue or another exchange to this one', input: G.BindingInput },
  unbind: { summary: 'Remove a binding, if it exists', input: G.BindingInput },
  listConsumers: {
    summary: 'List the AMQP and RocketMQ consumers of every node',
    result: object({ consumers: Type.Array(G.Consumer) }),
  },
  listConnections: {
    summary: "List this node's AMQP and RocketMQ connections to the vhost",
    result: object({ connections: Type.Array(G.Connection) }),
  },

  startJob: { summary: 'Change many messages in the background', input: JobInput, result: Job },
  listJobs: { summary: 'List jobs that are running or ended within a day', result: object({ jobs: Type.Array(Job) }) },
  getJob: { summary: "See a job's progress", result: Job },
  stopJob: { summary: 'Stop a job, and keep what it has done', result: Job },

  listSchedules: {
    summary: 'List recurring schedules',
    input: object(M.PAGING),
    result: object({ schedules: Type.Array(Schedule), next: M.Next }),
  },
  putSchedule: { summary: 'Create or change a recurring schedule', input: ScheduleInput, result: Schedule },
  getSchedule: { summary: 'Inspect a recurring schedule', result: Schedule },
  deleteSchedule: { summary: 'Delete a recurring schedule' },
  pauseSchedule: { summary: 'Pause a recurring schedule', result: Schedule },
  resumeSchedule: { summary: 'Resume a recurring schedule', result: Schedule },

  stats: { summary: "Count the vhost's messages by state", result: Q.Stats },
  listLanes: { summary: 'List lanes with their counts', result: object({ lanes: Type.Array(Q.LaneInfo) }) },
  listVhosts: {
    summary: 'List the vhosts that the caller may open',
    result: object({ vhosts: Type.Array(Type.String()) }),
  },

  whoami: { summary: 'See who has logged in', result: Access.Identity },
  listUsers: { summary: 'List users', result: object({ users: Type.Array(Access.User) }) },
  putUser: { summary: 'Add or change a user', input: Access.UserInput, result: Access.User },
  getUser: { summary: 'Inspect a user', result: Access.User },
  deleteUser: { summary: 'Delete a user, and end its connections' },
  listPermissions: {
    summary: 'List the permissions in every vhost',
    result: object({ permissions: Type.Array(Access.Permission) }),
  },
  putPermission: {
    summary: "Set a user's permissions in the vhost",
    input: Access.PermissionInput,
    result: Access.Permission,
  },
  deletePermission: { summary: 'Shut a user out of the vhost' },
  listTokens: { summary: 'List bearer tokens', result: object({ tokens: Type.Array(Access.Token) }) },
  createToken: { summary: 'Make a bearer token', input: Access.TokenInput, result: Access.NewToken },
  revokeToken: { summary: 'Revoke a bearer token' },
  listAccessKeys: { summary: 'List access keys', result: object({ accessKeys: Type.Array(Access.AccessKey) }) },
  createAccessKey: {
    summary: "Make an access key, for RocketMQ's and Alibaba's clients",
    input: Access.AccessKeyInput,
    result: Access.NewAccessKey,
  },
  deleteAccessKey: { summary: 'Delete an access key, and end the connections that signed with it' },
  putVhost: { summary: 'Make a vhost, unless it exists' },
  deleteVhost: { summary: 'Delete a vhost and all that it holds' },

  getLimits: { summary: "See the vhost's limits", result: R.Limits },
  changeLimits: { summary: "Change the vhost's limits", input: R.LimitsInput, result: R.Limits },
  getTracing: { summary: 'See whether the vhost keeps history', result: R.Tracing },
  putTracing: { summary: "Switch the vhost's history on or off", input: R.TracingInput, result: R.Tracing },
  listPolicies: { summary: 'List policies', result: object({ policies: Type.Array(R.Policy) }) },
  putPolicy: { summary: 'Create or replace a policy', input: R.PolicyInput, result: R.Policy },
  getPolicy: { summary: 'Inspect a policy', result: R.Policy },
  deletePolicy: { summary: 'Delete a policy' },
  listReleaseRules: { summary: 'See which lanes are paused or limited', result: R.ReleaseRules },
  pauseRelease: { summary: 'Hold back what falls due', input: R.LaneChoice, result: R.ReleaseRules },
  resumeRelease: { summary: 'Release again what falls due', input: R.LaneChoice, result: R.ReleaseRules },
  setReleaseRate: { summary: 'Limit how fast lanes release', input: R.RateInput, result: R.ReleaseRules },

  exportDefinitions: { summary: "Export users, vhosts and topology in RabbitMQ's format", result: R.Definitions },
  importDefinitions: { summary: 'Import a definitions file', input: R.Definitions, result: R.DefinitionsReport },
  exportVhostDefinitions: { summary: "Export one vhost's topology", result: R.Definitions },
  importVhostDefinitions: {
    summary: 'Import topology into one vhost',
    input: R.Definitions,
    result: R.DefinitionsReport,
  },

  timeline: { summary: 'Count scheduled messages by when they fall due', input: W.TimelineInput, result: W.Timeline },
  trace: { summary: 'See what happened to a key or an id', result: W.Trace },
  listAdvisories: {
    summary: 'List what is probably a mistake',
    result: object({ advisories: Type.Array(W.Advisory) }),
  },
  activity: { summary: "See this node's rates and lateness in the last five minutes", result: W.Activity },
  listNodes: { summary: "List the live nodes of the vhost's store", result: object({ nodes: Type.Array(W.NodeInfo) }) },
  listBridges: {
    summary: "List this node's front, sinks and sources, in all vhosts",
    result: object({ bridges: Type.Array(Bridge) }),
  },
} satisfies Record<Operation, OperationSchema>;

type Described<O extends Operation, Part extends string> =
  (typeof DEFINITIONS)[O] extends Record<Part, infer S extends TSchema> ? Static<S> : undefined;
/** Assignability alone would pass over an optional field that only one side has. */
type Filled<T> = T extends object ? { [K in keyof T]-?: string extends K ? unknown : Filled<T[K]> } : T;
type Same<A, B> = [A, B, Filled<A>, Filled<B>] extends [B, A, Filled<B>, Filled<A>] ? unknown : never;

/** An operation whose schemas differ from its types fails to compile here. */
export const SCHEMAS: Readonly<Record<Operation, OperationSchema>> = DEFINITIONS satisfies {
  [O in Operation]: Same<Described<O, 'input'>, InputOf<O>> & Same<Described<O, 'result'>, ResultOf<O>>;
};

export const Problem = object(
  {
    type: text('Always `about:blank`.'),
    title: text('The name of the status.'),
    status: whole('The HTTP status.', 400, 599),
    code: choice(Object.keys(STATUS_OF), 'Stable: branch on this.'),
    detail: text('The cause and the remedy.'),
    field: optional(text('The field at fault, such as `messages[3].delay`.')),
  },
  { title: 'Problem', description: 'RFC 9457.' },
);
