/* The package's main export. It uses only web APIs, so it runs in a browser too. */
import { parseAddress } from './address.ts';
import { Connection } from './connection.ts';
import { refuseUnknown, wholeNumber } from './errors.ts';
import { HttpTransport } from './http.ts';
import { withRetries } from './retry.ts';
import { createTarry } from './tarry.ts';
import type { ConnectOptions, Tarry } from './types.ts';

export type {
  AccessKey,
  AccessKeyInput,
  Activity,
  Advisory,
  Bridge,
  Definitions,
  DefinitionsReport,
  Identity,
  Lateness,
  Limits,
  LimitsInput,
  NewAccessKey,
  NewToken,
  NodeInfo,
  Permission,
  PermissionInput,
  Policy,
  PolicyInput,
  ReleaseRule,
  ReleaseRules,
  Role,
  Timeline,
  Token,
  TokenInput,
  Trace,
  TracedMessage,
  TraceEvent,
  TraceEventType,
  Tracing,
  TracingInput,
  User,
  UserInput,
} from '../api/admin-types.ts';
export type * from '../api/topic-types.ts';
export type * from '../api/topology-types.ts';
export type * from '../api/transaction-types.ts';
export type {
  Accepted,
  Body,
  Death,
  Duration,
  Headers,
  HeaderValue,
  Instant,
  Job,
  LaneInfo,
  LaneName,
  MessageInput,
  MessageProperties,
  Page,
  ParkReason,
  Payload,
  PeekedMessage,
  PeekInput,
  PendingCounts,
  PendingMessage,
  PendingState,
  QueueInfo,
  QueueInput,
  ReceivedMessage,
  ReceiveInput,
  Schedule,
  Settled,
  Stats,
  Timestamp,
} from '../api/types.ts';
export type * from './admin-types.ts';
export { type ErrorCode, TarryError } from './errors.ts';
export type * from './types.ts';
export { bytesOf } from './values.ts';

/** Returns at once: the first call makes the connection. */
export function connect(
  url: string | URL = 'http://guest:guest@127.0.0.1:15672',
  { vhost = '/', timeoutMs = 30_000, retries = 3, token, fetch, ...others }: ConnectOptions = {},
): Tarry {
  refuseUnknown(others, 'connect');
  const http = new HttpTransport(parseAddress(url, token), wholeNumber('timeoutMs', timeoutMs, 1), fetch);
  return createTarry(new Connection(withRetries(http, wholeNumber('retries', retries, 0, 1000))), vhost);
}
