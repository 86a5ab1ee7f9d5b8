/* What an operator has set for a vhost and its lanes. */
import type { LaneId } from '../message/entry.ts';
import { Register, type Registry } from './registry.ts';

export interface VhostLimits {
  /** Each node counts its own AMQP connections and channels. */
  readonly connections: number;
  readonly channels: number;
  readonly queues: number;
  /** Those that hold a message. */
  readonly lanes: number;
  readonly pending: number;
}

export const DEFAULT_LIMITS: VhostLimits = {
  connections: 10_000,
  channels: 100_000,
  queues: 100_000,
  lanes: 200_000,
  pending: Number.MAX_SAFE_INTEGER,
};

export interface ReleaseRule {
  readonly paused: boolean;
  readonly perSecond?: number | undefined;
}

export const UNRULED: ReleaseRule = { paused: false };

/** These two have one entry for a vhost, with an empty name. */
export const LIMITS = new Register<Partial<VhostLimits>>('limits');
export const TRACING = new Register<{ readonly retentionMs: number }>('tracing');
/** By lane id. What a lane's entry leaves out is taken from the entry with an empty name. */
export const RELEASE_RULES = new Register<Partial<ReleaseRule>>('release');

export function limitOf(registry: Registry, vhost: string, what: keyof VhostLimits): number {
  return registry.get(LIMITS, vhost, '')?.[what] ?? DEFAULT_LIMITS[what];
}

export function releaseRuleOf(registry: Registry, vhost: string, lane: LaneId): ReleaseRule | undefined {
  const rules = registry.inVhost(RELEASE_RULES, vhost);
  const [own, common] = [rules.get(lane), rules.get('')];
  if (!own && !common) return undefined;
  return { paused: own?.paused ?? common?.paused ?? false, perSecond: own?.perSecond ?? common?.perSecond };
}
