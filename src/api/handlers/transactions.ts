import type { Resolution, Target } from '../../core/control/types.ts';
import { timestampOf } from '../times.ts';
import type * as X from '../transaction-types.ts';
import { pendingView } from '../views.ts';
import { longPoll } from '../waiting.ts';
import { laneOf } from './pending.ts';
import { waitOf } from './receiving.ts';
import type { Handlers, Request } from './request.ts';

export const transactions = {
  commitById: (request) => resolve(request, { id: request.name }, 'commit'),
  rollbackById: (request) => resolve(request, { id: request.name }, 'rollback'),
  commitByKey: (request) => resolve(request, { key: request.name }, 'commit'),
  rollbackByKey: (request) => resolve(request, { key: request.name }, 'rollback'),

  /** One that never reaches its taker needs no giving back: it is asked again, like any that gets no answer. */
  async takeCheckBacks(request) {
    const { session, input, signal } = request;
    const options = { producerGroup: input.producerGroup, lane: laneOf(input), max: input.max ?? 1 };
    const messages = await longPoll(request, waitOf(input), (until) =>
      session.control.checkBacks({ ...options, until }),
    );
    signal?.throwIfAborted();
    return { messages: messages.map((message) => pendingView(message, session, {})) };
  },
} satisfies Partial<Handlers>;

async function resolve({ session }: Request, target: Target, resolution: Resolution): Promise<X.Resolved> {
  const { id, dueAt, repeated } = await session.control.resolve(target, resolution);
  if (resolution === 'rollback') return { id, outcome: 'rolled-back', repeated };
  return { id, outcome: 'committed', dueAt: timestampOf(dueAt), repeated };
}
