/* What an operator sets for a vhost: limits, tracing, policies and release rules. */

import type { Session } from '../../core/session.ts';
import type { ReleaseChange } from '../../core/topology/vhost-commands.ts';
import { DEFAULT_LIMITS } from '../../core/topology/vhost-rules.ts';
import type * as A from '../admin-types.ts';
import { defined, invalid } from '../fields.ts';
import { durationOf } from '../times.ts';
import { laneOf } from './pending.ts';
import type { Handlers } from './request.ts';

export const rules = {
  getLimits: ({ session }) => limitsOf(session),
  async changeLimits({ session, input }) {
    const changes = Object.entries(input).map(([name, value]) => [name, orNull(value)]);
    await session.admin.setLimits(Object.fromEntries(changes));
    return limitsOf(session);
  },

  getTracing: ({ session }) => tracingIn(session),
  async putTracing({ session, input: { enabled, retention } }) {
    if (!enabled && retention !== undefined) throw invalid('retention', 'is of no use when tracing is off; drop it');
    const retentionMs = retention === undefined ? undefined : durationOf('retention', retention);
    await session.admin.setTracing({ on: enabled, retentionMs });
    return tracingIn(session);
  },

  // The core's policies differ only in being read-only.
  listPolicies: async ({ session }) => ({ policies: (await session.admin.policies()) as A.Policy[] }),
  getPolicy: async ({ session, name }) => (await session.admin.policy(name)) as A.Policy,
  async putPolicy({ session, name, input }) {
    await session.admin.putPolicy(name, input);
    return (await session.admin.policy(name)) as A.Policy;
  },
  deletePolicy: async ({ session, name }) => void (await session.admin.deletePolicy(name)),

  listReleaseRules: ({ session }) => releaseRulesOf(session),
  pauseRelease: ({ session, input }) => setRelease(session, input, { paused: true }),
  resumeRelease: ({ session, input }) => setRelease(session, input, { paused: false }),
  setReleaseRate: ({ session, input }) => setRelease(session, input, { perSecond: orNull(input.perSecond) }),
} satisfies Partial<Handlers>;

function orNull(value: number | 'default'): number | null {
  return value === 'default' ? null : value;
}

async function limitsOf({ admin }: Session): Promise<A.Limits> {
  const { pending, ...others } = (await admin.settings()).limits;
  return pending === DEFAULT_LIMITS.pending ? others : { ...others, pending };
}

async function tracingIn({ admin }: Session): Promise<A.Tracing> {
  return tracingOf((await admin.settings()).tracing?.retentionMs);
}

export function tracingOf(retention: number | undefined): A.Tracing {
  return defined({ enabled: retention !== undefined, retention });
}

async function setRelease(session: Session, choice: A.LaneChoice, change: ReleaseChange): Promise<A.ReleaseRules> {
  await session.admin.setRelease(laneOf(choice), change);
  return releaseRulesOf(session);
}

async function releaseRulesOf({ admin }: Session): Promise<A.ReleaseRules> {
  const { vhost, lanes } = await admin.releaseRules();
  return { vhost: defined(vhost), lanes: lanes.map(defined) };
}
