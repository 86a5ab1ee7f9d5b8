/* Every operation of `/v1`: its route, and the types of what it takes and gives. It loads no server code. */
import type * as A from './admin-types.ts';
import type * as P from './topic-types.ts';
import type * as G from './topology-types.ts';
import type * as X from './transaction-types.ts';
import type * as T from './types.ts';

export const ROUTES = {
  schedule: ['POST', '/v1/messages', 201],
  scheduleBatch: ['POST', '/v1/messages/batch', 201],
  list: ['GET', '/v1/messages', 200],
  count: ['GET', '/v1/messages/count', 200],
  getById: ['GET', '/v1/messages/{name}', 200],
  rescheduleById: ['PATCH', '/v1/messages/{name}', 200],
  cancelById: ['DELETE', '/v1/messages/{name}', 204],
  releaseById: ['POST', '/v1/messages/{name}/release', 200],
  getByKey: ['GET', '/v1/keys/{name}', 200],
  rescheduleByKey: ['PATCH', '/v1/keys/{name}', 200],
  cancelByKey: ['DELETE', '/v1/keys/{name}', 204],
  releaseByKey: ['POST', '/v1/keys/{name}/release', 200],
  export: ['GET', '/v1/export', 200],
  getImport: ['GET', '/v1/imports/{name}', 200],
  due: ['GET', '/v1/due', 200],
  listDelayLevels: ['GET', '/v1/levels', 200],

  commitById: ['POST', '/v1/messages/{name}/commit', 200],
  rollbackById: ['POST', '/v1/messages/{name}/rollback', 200],
  commitByKey: ['POST', '/v1/keys/{name}/commit', 200],
  rollbackByKey: ['POST', '/v1/keys/{name}/rollback', 200],
  takeCheckBacks: ['POST', '/v1/check-backs', 200],

  listQueues: ['GET', '/v1/queues', 200],
  declareQueue: ['PUT', '/v1/queues/{name}', 200],
  getQueue: ['GET', '/v1/queues/{name}', 200],
  deleteQueue: ['DELETE', '/v1/queues/{name}', 204],
  purgeQueue: ['POST', '/v1/queues/{name}/purge', 200],
  peek: ['GET', '/v1/queues/{name}/messages', 200],
  receive: ['POST', '/v1/queues/{name}/receive', 200],
  ack: ['POST', '/v1/queues/{name}/ack', 200],
  nack: ['POST', '/v1/queues/{name}/nack', 200],
  extend: ['POST', '/v1/queues/{name}/extend', 200],

  listTopics: ['GET', '/v1/topics', 200],
  putTopic: ['PUT', '/v1/topics/{name}', 200],
  getTopic: ['GET', '/v1/topics/{name}', 200],
  deleteTopic: ['DELETE', '/v1/topics/{name}', 204],
  listGroups: ['GET', '/v1/topics/{name}/groups', 200],
  putGroup: ['PUT', '/v1/topics/{name}/groups/{group}', 200],
  getGroup: ['GET', '/v1/topics/{name}/groups/{group}', 200],
  deleteGroup: ['DELETE', '/v1/topics/{name}/groups/{group}', 204],
  receiveInGroup: ['POST', '/v1/topics/{name}/groups/{group}/receive', 200],
  ackInGroup: ['POST', '/v1/topics/{name}/groups/{group}/ack', 200],
  nackInGroup: ['POST', '/v1/topics/{name}/groups/{group}/nack', 200],
  extendInGroup: ['POST', '/v1/topics/{name}/groups/{group}/extend', 200],

  topology: ['GET', '/v1/topology', 200],
  declareExchange: ['PUT', '/v1/exchanges/{name}', 204],
  deleteExchange: ['DELETE', '/v1/exchanges/{name}', 204],
  bind: ['POST', '/v1/exchanges/{name}/bind', 204],
  unbind: ['POST', '/v1/exchanges/{name}/unbind', 204],
  listConsumers: ['GET', '/v1/consumers', 200],
  listConnections: ['GET', '/v1/connections', 200],

  startJob: ['POST', '/v1/jobs', 202],
  listJobs: ['GET', '/v1/jobs', 200],
  getJob: ['GET', '/v1/jobs/{name}', 200],
  stopJob: ['POST', '/v1/jobs/{name}/stop', 200],

  listSchedules: ['GET', '/v1/schedules', 200],
  putSchedule: ['PUT', '/v1/schedules/{name}', 200],
  getSchedule: ['GET', '/v1/schedules/{name}', 200],
  deleteSchedule: ['DELETE', '/v1/schedules/{name}', 204],
  pauseSchedule: ['POST', '/v1/schedules/{name}/pause', 200],
  resumeSchedule: ['POST', '/v1/schedules/{name}/resume', 200],

  stats: ['GET', '/v1/stats', 200],
  listLanes: ['GET', '/v1/lanes', 200],
  listVhosts: ['GET', '/v1/vhosts', 200],

  whoami: ['GET', '/v1/whoami', 200],
  listUsers: ['GET', '/v1/users', 200],
  putUser: ['PUT', '/v1/users/{name}', 200],
  getUser: ['GET', '/v1/users/{name}', 200],
  deleteUser: ['DELETE', '/v1/users/{name}', 204],
  listPermissions: ['GET', '/v1/permissions', 200],
  putPermission: ['PUT', '/v1/permissions/{name}', 200],
  deletePermission: ['DELETE', '/v1/permissions/{name}', 204],
  listTokens: ['GET', '/v1/tokens', 200],
  createToken: ['POST', '/v1/tokens', 201],
  revokeToken: ['DELETE', '/v1/tokens/{name}', 204],
  listAccessKeys: ['GET', '/v1/access-keys', 200],
  createAccessKey: ['POST', '/v1/access-keys', 201],
  deleteAccessKey: ['DELETE', '/v1/access-keys/{name}', 204],
  putVhost: ['PUT', '/v1/vhosts/{name}', 204],
  deleteVhost: ['DELETE', '/v1/vhosts/{name}', 204],

  getLimits: ['GET', '/v1/limits', 200],
  changeLimits: ['PATCH', '/v1/limits', 200],
  getTracing: ['GET', '/v1/tracing', 200],
  putTracing: ['PUT', '/v1/tracing', 200],
  listPolicies: ['GET', '/v1/policies', 200],
  putPolicy: ['PUT', '/v1/policies/{name}', 200],
  getPolicy: ['GET', '/v1/policies/{name}', 200],
  deletePolicy: ['DELETE', '/v1/policies/{name}', 204],
  listReleaseRules: ['GET', '/v1/release', 200],
  pauseRelease: ['POST', '/v1/release/pause', 200],
  resumeRelease: ['POST', '/v1/release/resume', 200],
  setReleaseRate: ['POST', '/v1/release/rate', 200],

  exportDefinitions: ['GET', '/v1/definitions', 200],
  importDefinitions: ['POST', '/v1/definitions', 200],
  exportVhostDefinitions: ['GET', '/v1/definitions/{name}', 200],
  importVhostDefinitions: ['POST', '/v1/definitions/{name}', 200],

  timeline: ['GET', '/v1/timeline', 200],
  trace: ['GET', '/v1/trace/{name}', 200],
  listAdvisories: ['GET', '/v1/advisories', 200],
  activity: ['GET', '/v1/activity', 200],
  listNodes: ['GET', '/v1/nodes', 200],
  listBridges: ['GET', '/v1/bridges', 200],
} as const satisfies Record<Operation, readonly [method: string, path: string, status: number]>;

/** `[input, result]`. The input is the query of a GET, and otherwise the body. */
export interface Operations {
  schedule: [T.MessageInput, T.Accepted];
  scheduleBatch: [T.BatchInput, { messages: T.Accepted[] }];
  /** By due time, or by key if there is a `keyPrefix`. */
  list: [T.Filter & T.Paging & T.BodyLimit, T.Page<T.PendingMessage>];
  /** It scans only if the filter has a key prefix or a due range. */
  count: [T.Filter, { count: number }];
  getById: [T.BodyLimit, T.PendingMessage];
  rescheduleById: [T.When & T.BodyLimit, T.PendingMessage];
  cancelById: [undefined, undefined];
  /** Makes it due now. For a parked message that is a replay. */
  releaseById: [T.BodyLimit, T.PendingMessage];
  getByKey: [T.BodyLimit, T.PendingMessage];
  rescheduleByKey: [T.When & T.BodyLimit, T.PendingMessage];
  cancelByKey: [undefined, undefined];
  releaseByKey: [T.BodyLimit, T.PendingMessage];
  /** As `list`, in the form that `scheduleBatch` restores exactly. */
  export: [T.Filter & T.Paging, T.Page<T.MessageInput>];
  /** 0 for an import that has not begun. The count is the user's in this vhost, and is kept for ever. */
  getImport: [undefined, { done: number }];
  due: [T.When, { dueAt: T.Timestamp }];
  /** Milliseconds, from level 1 on. */
  listDelayLevels: [undefined, { levels: number[] }];

  commitById: [undefined, X.Resolved];
  rollbackById: [undefined, X.Resolved];
  commitByKey: [undefined, X.Resolved];
  rollbackByKey: [undefined, X.Resolved];
  /** Each goes to one caller. To leave it unanswered is to say "not yet known". */
  takeCheckBacks: [X.CheckBackInput, { messages: T.PendingMessage[] }];

  listQueues: [undefined, { queues: T.QueueInfo[] }];
  declareQueue: [T.QueueInput, T.QueueInfo];
  getQueue: [undefined, T.QueueInfo];
  deleteQueue: [undefined, undefined];
  purgeQueue: [undefined, { count: number }];
  peek: [T.PeekInput, { messages: T.PeekedMessage[] }];
  receive: [T.ReceiveInput, { messages: T.ReceivedMessage[] }];
  ack: [T.Receipts, T.Settled];
  nack: [T.NackInput, T.Settled];
  extend: [T.ExtendInput, T.Settled];

  listTopics: [undefined, { topics: P.Topic[] }];
  putTopic: [P.TopicInput, P.TopicPut];
  getTopic: [undefined, P.Topic];
  deleteTopic: [undefined, undefined];
  listGroups: [undefined, { groups: P.ConsumerGroup[] }];
  putGroup: [P.ConsumerGroupInput, P.ConsumerGroupPut];
  getGroup: [undefined, P.ConsumerGroup];
  deleteGroup: [undefined, undefined];
  /** As on the group's queue, but this counts as a use, which creates the topic and the group. */
  receiveInGroup: Operations['receive'];
  ackInGroup: Operations['ack'];
  nackInGroup: Operations['nack'];
  extendInGroup: Operations['extend'];

  topology: [undefined, G.Topology];
  declareExchange: [G.ExchangeInput, undefined];
  deleteExchange: [undefined, undefined];
  bind: [G.BindingInput, undefined];
  unbind: [G.BindingInput, undefined];
  listConsumers: [undefined, { consumers: G.Consumer[] }];
  listConnections: [undefined, { connections: G.Connection[] }];

  startJob: [T.JobInput, T.Job];
  /** Jobs are remembered for a day after they end. */
  listJobs: [undefined, { jobs: T.Job[] }];
  getJob: [undefined, T.Job];
  stopJob: [undefined, T.Job];

  listSchedules: [T.Paging, { schedules: T.Schedule[]; next?: string }];
  /** Putting the same timing again keeps the schedule's place and its pause. */
  putSchedule: [T.ScheduleInput, T.Schedule];
  getSchedule: [undefined, T.Schedule];
  deleteSchedule: [undefined, undefined];
  pauseSchedule: [undefined, T.Schedule];
  resumeSchedule: [undefined, T.Schedule];

  stats: [undefined, T.Stats];
  listLanes: [undefined, { lanes: T.LaneInfo[] }];
  listVhosts: [undefined, { vhosts: string[] }];

  whoami: [undefined, A.Identity];
  listUsers: [undefined, { users: A.User[] }];
  putUser: [A.UserInput, A.User];
  getUser: [undefined, A.User];
  deleteUser: [undefined, undefined];
  listPermissions: [undefined, { permissions: A.Permission[] }];
  putPermission: [A.PermissionInput, A.Permission];
  deletePermission: [undefined, undefined];
  listTokens: [undefined, { tokens: A.Token[] }];
  createToken: [A.TokenInput, A.NewToken];
  revokeToken: [undefined, undefined];
  listAccessKeys: [undefined, { accessKeys: A.AccessKey[] }];
  createAccessKey: [A.AccessKeyInput, A.NewAccessKey];
  deleteAccessKey: [undefined, undefined];
  putVhost: [undefined, undefined];
  deleteVhost: [undefined, undefined];

  getLimits: [undefined, A.Limits];
  changeLimits: [A.LimitsInput, A.Limits];
  getTracing: [undefined, A.Tracing];
  putTracing: [A.TracingInput, A.Tracing];
  listPolicies: [undefined, { policies: A.Policy[] }];
  putPolicy: [A.PolicyInput, A.Policy];
  getPolicy: [undefined, A.Policy];
  deletePolicy: [undefined, undefined];
  listReleaseRules: [undefined, A.ReleaseRules];
  pauseRelease: [A.LaneChoice, A.ReleaseRules];
  resumeRelease: [A.LaneChoice, A.ReleaseRules];
  setReleaseRate: [A.RateInput, A.ReleaseRules];

  exportDefinitions: [undefined, A.Definitions];
  importDefinitions: [A.Definitions, A.DefinitionsReport];
  exportVhostDefinitions: [undefined, A.Definitions];
  importVhostDefinitions: [A.Definitions, A.DefinitionsReport];

  timeline: [A.TimelineInput, A.Timeline];
  trace: [undefined, A.Trace];
  listAdvisories: [undefined, { advisories: A.Advisory[] }];
  activity: [undefined, A.Activity];
  listNodes: [undefined, { nodes: A.NodeInfo[] }];
  listBridges: [undefined, { bridges: A.Bridge[] }];
}

export type Operation = keyof Operations;
export type InputOf<O extends Operation> = Operations[O][0];
export type ResultOf<O extends Operation> = Operations[O][1];

export interface Call<O extends Operation = Operation> {
  readonly operation: O;
  readonly vhost: string;
  /** What stands for `{name}` in the path. */
  readonly name?: string | undefined;
  /** What stands for `{group}`. */
  readonly group?: string | undefined;
  readonly input: InputOf<O>;
  /** For `schedule` and `scheduleBatch`: a repeat within a day gets the first answer, and changes nothing. */
  readonly idempotencyKey?: string | undefined;
  readonly signal?: AbortSignal | undefined;
}

export function isReceive(operation: Operation): boolean {
  return operation === 'receive' || operation === 'receiveInGroup';
}

/** These take a `wait`, and heed their signal while they do. */
export function isPoll(operation: Operation): boolean {
  return isReceive(operation) || operation === 'takeCheckBacks';
}

/** What the user knows a route's `{name}` as. */
export function fieldInPath(path: string): string {
  if (/^\/v1\/(keys|trace)\//.test(path)) return 'key';
  return /^\/v1\/(messages|jobs|imports|tokens|access-keys)\//.test(path) ? 'id' : 'name';
}

/** A route's path as the manual and the OpenAPI document write it. */
export const publicPath = (path: string): string => path.replace('{name}', `{${fieldInPath(path)}}`);
