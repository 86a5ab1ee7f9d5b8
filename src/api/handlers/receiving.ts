import type { Disposal } from '../../core/control/types.ts';
import { groupQueueOf } from '../../core/topics/names.ts';
import { invalid } from '../fields.ts';
import { LEASE_MS_DEFAULT, LEASE_MS_MAX, WAIT_MS_MAX } from '../limits.ts';
import type { Call, ResultOf } from '../operations.ts';
import { problem } from '../problem.ts';
import { durationOf } from '../times.ts';
import type * as T from '../types.ts';
import { receivedView } from '../views.ts';
import { longPoll } from '../waiting.ts';
import type { Handlers, Request } from './request.ts';

const ack: Handlers['ack'] = (request) => dispose(request, { action: 'ack' });
const nack: Handlers['nack'] = (request) => dispose(request, disposalOf(request.input));
const extend: Handlers['extend'] = (request) => dispose(request, { action: 'extend', leaseMs: leaseOf(request.input) });

export const receiving = {
  ...{ receive, ack, nack, extend },
  ...{ receiveInGroup: receive, ackInGroup: ack, nackInGroup: nack, extendInGroup: extend },
} satisfies Partial<Handlers>;

/** The one that the path names, or that of the consumer group that it names. */
export function queueOf({ name = '', group }: Pick<Call, 'name' | 'group'>): string {
  return group ? groupQueueOf(name, group) : name;
}

async function receive(request: Request<T.ReceiveInput>): Promise<ResultOf<'receive'>> {
  const { session, name, group, input, signal } = request;
  const queue = queueOf(request);
  const options = { max: input.max ?? 1, leaseMs: leaseOf(input) };
  const waitMs = waitOf(input);
  if (group) await session.topics.useGroup(name, group);
  const messages = await longPoll(request, waitMs, (until) => session.control.receive(queue, { ...options, until }));
  if (signal?.aborted && messages.length > 0) {
    const receipts = messages.map(({ receipt }) => receipt);
    await session.control.dispose(queue, receipts, { action: 'unsent' });
  }
  signal?.throwIfAborted();
  return { messages: messages.map((message) => receivedView(message, session)) };
}

export function waitOf({ wait = 0 }: { wait?: T.Duration }): number {
  return durationOf('wait', wait, WAIT_MS_MAX);
}

function leaseOf({ lease = LEASE_MS_DEFAULT }: { lease?: T.Duration }): number {
  const leaseMs = durationOf('lease', lease, LEASE_MS_MAX);
  if (leaseMs === 0) throw invalid('lease', 'must be more than 0; to give a message back, nack it');
  return leaseMs;
}

function disposalOf({ delay, deadLetter }: T.NackInput): Disposal {
  if (delay === undefined) return { action: deadLetter ? 'dead-letter' : 'nack' };
  if (deadLetter) throw invalid('deadLetter', 'cannot stand with delay; either retry the message or give it up');
  return { action: 'retry', delayMs: durationOf('delay', delay) };
}

async function dispose(request: Request<T.Receipts>, disposal: Disposal): Promise<T.Settled> {
  const receipts = [...new Set(request.input.receipts)];
  const { stale } = await request.session.control.dispose(queueOf(request), receipts, disposal);
  // An empty list is good, so that the result of any receive can be passed on.
  if (stale.length === 0 || stale.length < receipts.length) return { count: receipts.length - stale.length, stale };
  throw problem('lease-lost', 'no receipt is good: each lease has run out, has been settled, or is not of this queue');
}
