/* What will happen, what has happened, and what looks wrong. */
import { hostname } from 'node:os';
import type { TraceEvent } from '../../core/history/types.ts';
import { dueTimeFor } from '../../core/message/timing.ts';
import { MINUTE_MS } from '../../core/time/units.ts';
import type * as A from '../admin-types.ts';
import { defined, invalid } from '../fields.ts';
import { durationOf, instantReader, requireWhen, timestampOf } from '../times.ts';
import { laneOf } from './pending.ts';
import type { Handlers, Request } from './request.ts';
import { tracingOf } from './rules.ts';

export const watching = {
  async due({ session, input, clock }) {
    const when = requireWhen(input, clock.now());
    return { dueAt: timestampOf(dueTimeFor(when, await session.control.time())) };
  },
  listDelayLevels: async ({ session }) => ({ levels: [...(await session.control.time()).delayLevelsMs] }),

  async timeline({ session, input, clock }) {
    const { bucket = '1h', buckets = 24 } = input;
    const bucketMs = durationOf('bucket', bucket);
    if (bucketMs === 0 || bucketMs % MINUTE_MS !== 0) {
      throw invalid('bucket', 'must be a whole number of minutes, such as 1m or 6h, as counts are kept by the minute');
    }
    const now = clock.now();
    const from = Math.floor((instantReader(input, now, '')('from', input.from) ?? now) / MINUTE_MS) * MINUTE_MS;
    const counts = await session.control.timeline({ lane: laneOf(input), from, bucketMs, buckets });
    return { from: timestampOf(from), bucket: bucketMs, counts };
  },

  async trace({ session, name }) {
    const { retentionMs, messages } = await session.history.trace(name);
    return {
      tracing: tracingOf(retentionMs),
      messages: messages.map(({ id, key, events, truncated }) =>
        defined({ id, key, events: events.map(eventOf), truncated }),
      ),
    };
  },

  listAdvisories: async ({ session }) => ({
    advisories: (await session.doctor.advisories()).map(({ code, subject, explanation, remedy, seenAt }) =>
      defined({ code, subject, explanation, remedy, seenAt: timestampOf(seenAt) }),
    ),
  }),

  async activity({ broker, login }) {
    const { from, bucketMs, rates, lateness } = broker.activity(login);
    return defined({ from: timestampOf(from), bucket: bucketMs, rates, lateness });
  },

  listNodes: async (request) => ({
    nodes: (await request.session.admin.nodes()).map(({ id, consumers, isSelf }) =>
      defined({ id, consumers, self: isSelf ? selfOf(request) : undefined }),
    ),
  }),
} satisfies Partial<Handlers>;

function selfOf({ broker, login, clock, version }: Request): A.NodeInfo['self'] {
  return defined({
    host: hostname(),
    version,
    startedAt: timestampOf(clock.now() - process.uptime() * 1000),
    memoryBytes: process.memoryUsage.rss(),
    connections: broker.connections(login).length,
    notReady: broker.notReady,
  });
}

function eventOf({ type, at, place, by, dueAt, lateMs, attempt, reason, replacedBy }: TraceEvent): A.TraceEvent {
  return defined({
    type,
    at: timestampOf(at),
    place: { kind: place.kind, name: place.name },
    by,
    dueAt: timestampOf(dueAt),
    lateMs: lateMs && Math.round(lateMs),
    attempt,
    reason,
    replacedBy,
  });
}
