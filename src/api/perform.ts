/* Carries out the operations of `/v1`, for the HTTP server and for the embedded broker alike. */

import type { Login } from '../core/access/login.ts';
import type { Broker } from '../core/broker.ts';
import type { Clock } from '../core/clock.ts';
import { Refusal, Unavailable } from '../core/errors.ts';
import type { Session } from '../core/session.ts';
import { access } from './handlers/access.ts';
import { bridges } from './handlers/bridges.ts';
import { definitions } from './handlers/definitions.ts';
import { jobs } from './handlers/jobs.ts';
import { pending } from './handlers/pending.ts';
import { queues } from './handlers/queues.ts';
import { queueOf, receiving } from './handlers/receiving.ts';
import { type Handlers, type Request, requireStore } from './handlers/request.ts';
import { rules } from './handlers/rules.ts';
import { schedules } from './handlers/schedules.ts';
import { scheduling } from './handlers/scheduling.ts';
import { topics } from './handlers/topics.ts';
import { topology } from './handlers/topology.ts';
import { transactions } from './handlers/transactions.ts';
import { watching } from './handlers/watching.ts';
import { type Call, fieldInPath, type Operation, type ResultOf, ROUTES } from './operations.ts';
import { problem } from './problem.ts';
import { SCHEMAS } from './schemas/operations.ts';
import { name, object } from './schemas/parts.ts';
import { problemOf } from './times.ts';
import type { When } from './types.ts';
import { validate } from './validate.ts';

export interface Context {
  readonly broker: Broker;
  readonly login: Login;
  /** For reading times, and for the end of a long poll. */
  readonly clock: Clock;
  readonly version: string;
}

const HANDLERS: Handlers = {
  ...scheduling,
  ...pending,
  ...transactions,
  ...queues,
  ...topics,
  ...topology,
  ...receiving,
  ...jobs,
  ...schedules,
  ...access,
  ...rules,
  ...definitions,
  ...watching,
  ...bridges,
};
const Name = name('A name, key or id.');
const Nothing = object({});

/** Rejects with a `ProblemError`, or with the signal's reason. Anything else is a bug. */
export async function perform<O extends Operation>(context: Context, call: Call<O>): Promise<ResultOf<O>> {
  const { broker, login, clock, version } = context;
  const { operation, vhost, idempotencyKey, signal } = call;
  signal?.throwIfAborted();
  const input: unknown = call.input === undefined ? {} : call.input;
  validate(Name, vhost, 'vhost');
  const [, path] = ROUTES[operation];
  if (path.includes('{name}')) validate(Name, call.name, fieldInPath(path));
  if (path.includes('{group}')) validate(Name, call.group, 'group');
  if (idempotencyKey !== undefined) validate(Name, idempotencyKey, 'Idempotency-Key');
  validate(SCHEMAS[operation].input ?? Nothing, input);
  let session: Session | undefined;
  const request: Request = {
    broker,
    login,
    clock,
    version,
    vhost,
    name: call.name ?? '',
    group: call.group ?? '',
    input,
    idempotencyKey,
    signal,
    get session() {
      if (session) return session;
      session = broker.openSession(login, vhost);
      requireStore(session.gate);
      return session;
    },
  };
  try {
    return await (HANDLERS[operation] as (request: Request) => Promise<ResultOf<O>>)(request);
  } catch (error) {
    if (error instanceof Refusal) throw problemOf(error, input as When);
    throw error instanceof Unavailable ? problem('not-ready', error.message) : error;
  }
}

/** For the result of a `receive` that never reached its receiver. The delivery does not count as an attempt. */
export async function giveBack(
  { broker, login }: Context,
  call: Call,
  { messages }: ResultOf<'receive'>,
): Promise<void> {
  if (messages.length === 0) return;
  const receipts = messages.map(({ receipt }) => receipt);
  try {
    await broker.openSession(login, call.vhost).control.dispose(queueOf(call), receipts, { action: 'unsent' });
  } catch (error) {
    // The queue has gone. Or the user has, or the broker is stopping, and the leases will run out by themselves.
    if (!(error instanceof Refusal || error instanceof Unavailable)) throw error;
  }
}
