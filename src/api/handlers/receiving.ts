import type { Disposal, ReceivedMessage } from '../../core/control/types.ts';
import { invalid } from '../fields.ts';
import { LEASE_MS_DEFAULT, LEASE_MS_MAX, WAIT_MS_MAX } from '../limits.ts';
import { problem } from '../problem.ts';
import { durationOf } from '../times.ts';
import type * as T from '../types.ts';
import { receivedView } from '../views.ts';
import type { Handlers, Request } from './request.ts';

export const receiving: Pick<Handlers, 'receive' | 'ack' | 'nack' | 'extend'> = {
  async receive(request) {
    const { session, name, signal } = request;
    const messages = await poll(request);
    if (signal?.aborted && messages.length > 0) {
      const receipts = messages.map(({ receipt }) => receipt);
      await session.control.dispose(name, receipts, { action: 'unsent' });
    }
    signal?.throwIfAborted();
    return { messages: messages.map(receivedView) };
  },
  ack: (request) => dispose(request, { action: 'ack' }),
  nack: (request) => dispose(request, disposalOf(request.input)),
  extend: (request) => dispose(request, { action: 'extend', leaseMs: leaseOf(request.input) }),
};

async function poll({ session, name, input, clock, signal }: Request<T.ReceiveInput>): Promise<ReceivedMessage[]> {
  const options = { max: input.max ?? 1, leaseMs: leaseOf(input) };
  const waitMs = durationOf('wait', input.wait ?? 0, WAIT_MS_MAX);
  if (waitMs === 0) return session.control.receive(name, options);
  const until = new AbortController();
  const end = (): void => until.abort();
  const cancel = clock.after(waitMs, end);
  signal?.addEventListener('abort', end);
  try {
    return await session.control.receive(name, { ...options, until: until.signal });
  } finally {
    cancel();
    signal?.removeEventListener('abort', end);
  }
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

async function dispose({ session, name, input }: Request<T.Receipts>, disposal: Disposal): Promise<T.Settled> {
  const receipts = [...new Set(input.receipts)];
  const { stale } = await session.control.dispose(name, receipts, disposal);
  // An empty list is good, so that the result of any receive can be passed on.
  if (stale.length === 0 || stale.length < receipts.length) return { count: receipts.length - stale.length, stale };
  throw problem('lease-lost', 'no receipt is good: each lease has run out, has been settled, or is not of this queue');
}
