/* What an operator sets for a vhost. */
import Type from 'typebox';
import { POLICY_TARGETS } from '../../core/topology/policy.ts';
import type * as A from '../admin-types.ts';
import { FILTER, LANE } from './messages.ts';
import { choice, duration, flag, object, optional, record, text, whole } from './parts.ts';

function wholeOrDefault(description: string, minimum: number): Type.TUnsafe<number | 'default'> {
  const choices = [whole('A limit.', minimum), choice(['default'], 'Takes away the one that was set.')];
  const expected = `a whole number of ${minimum} or more, or "default"`;
  return Type.Unsafe(Type.Union(choices, { description, 'x-expected': expected }));
}

const LIMITS = {
  connections: 'AMQP connections on each node.',
  channels: 'AMQP channels on each node.',
  queues: 'Queues.',
  lanes: 'Lanes that hold a scheduled or parked message.',
  pending: 'Scheduled and parked messages. By default there is no limit.',
};

export const Limits = object(
  {
    connections: whole(LIMITS.connections),
    channels: whole(LIMITS.channels),
    queues: whole(LIMITS.queues),
    lanes: whole(LIMITS.lanes),
    pending: optional(whole(LIMITS.pending)),
  },
  { title: 'Limits' },
);

export const LimitsInput = object(
  {
    connections: optional(wholeOrDefault(LIMITS.connections, 0)),
    channels: optional(wholeOrDefault(LIMITS.channels, 0)),
    queues: optional(wholeOrDefault(LIMITS.queues, 0)),
    lanes: optional(wholeOrDefault(LIMITS.lanes, 0)),
    pending: optional(wholeOrDefault(LIMITS.pending, 0)),
  },
  { title: 'LimitsInput', description: 'What is left out stays as it is.', examples: [{ pending: 10_000_000 }] },
);

const Enabled = flag('Whether history is recorded.');

export const TracingInput = object(
  { enabled: Enabled, retention: optional(duration('How long history is kept: as before, or else a day.')) },
  { title: 'TracingInput', examples: [{ enabled: true, retention: '7d' }] },
);

export const Tracing = object(
  { enabled: Enabled, retention: optional(whole('How long history is kept, in milliseconds.')) },
  { title: 'Tracing' },
);

const POLICY = {
  pattern: text('A regular expression for names.'),
  applyTo: choice(POLICY_TARGETS, 'What it applies to: `all` unless set.'),
  priority: whole('Of the policies that match, only the highest counts. 0 unless set.', Number.MIN_SAFE_INTEGER),
  definition: record<A.PolicyValue>('As in RabbitMQ: `message-ttl`, `dead-letter-exchange` and so on.'),
};

export const PolicyInput = object(
  { ...POLICY, applyTo: optional(POLICY.applyTo), priority: optional(POLICY.priority) },
  { title: 'PolicyInput', examples: [{ pattern: '^mail\\.', definition: { 'retry-delays': '1s 10s 5m' } }] },
);

export const Policy = object({ name: text("The policy's name."), ...POLICY }, { title: 'Policy' });

export const LANE_CHOICE = { queue: FILTER.queue, exchange: FILTER.exchange };
const ONE_OR_ALL = 'With neither `queue` nor `exchange`, it is for every lane of the vhost.';

export const LaneChoice = object(LANE_CHOICE, {
  title: 'LaneChoice',
  description: ONE_OR_ALL,
  examples: [{ queue: 'timeouts' }],
});

export const RateInput = object(
  { ...LANE_CHOICE, perSecond: wholeOrDefault('How many messages a lane may release in a second.', 1) },
  { title: 'RateInput', description: ONE_OR_ALL, examples: [{ queue: 'timeouts', perSecond: 500 }] },
);

export const RULE = {
  paused: flag('What falls due stays scheduled.'),
  perSecond: optional(whole('How many messages a lane may release in a second. Absent if there is no limit.')),
};

export const ReleaseRules = object(
  {
    vhost: object(RULE, { description: 'For each lane that has no rule of its own.' }),
    lanes: Type.Array(object({ ...LANE, ...RULE }), { description: 'Those that have a rule of their own.' }),
  },
  { title: 'ReleaseRules' },
);

export const Definitions = record<unknown>("A definitions file in RabbitMQ's format.");

const Imported = whole('Counting those that were there already.');

export const DefinitionsReport = object(
  {
    imported: object({
      vhosts: Imported,
      users: Imported,
      permissions: Imported,
      policies: Imported,
      exchanges: Imported,
      queues: Imported,
      bindings: Imported,
      limits: Imported,
    }),
    unsupported: Type.Array(
      object({
        kind: text('Such as `queue` or `policy`.'),
        vhost: optional(text('Its vhost.')),
        name: text('Its name.'),
        outcome: choice(['skipped', 'partial'], 'With `partial` it was imported, but for what the reason says.'),
        reason: text('What Tarry cannot honour.'),
      }),
    ),
  },
  { title: 'DefinitionsReport' },
);
