import type { UseQueryResult } from '@tanstack/react-query';
import {
  type LaneInfo,
  type PendingCounts,
  type QueueInfo,
  TarryError,
  type Topic,
  type Topology,
} from '../../../../src/client/index.ts';
import { MINUTE_MS, useBrokerQuery } from '../../kit/index.ts';

/** A topology of more parts than this takes the broker long to describe. */
const LARGE = 1000;

const partsOf = ({ queues, exchanges, bindings }: Topology): number =>
  queues.length + exchanges.length + bindings.length;

export const refetchMsFor = (parts: number): number => (parts > LARGE ? MINUTE_MS : 5000);

export const pendingIn = ({ scheduled, held, parked }: PendingCounts): number => scheduled + held + parked;

/** A large one is asked for once a minute, or only once where it `isAside`, and not what the page is about. */
export function useTopology({ isAside = false } = {}): UseQueryResult<Topology> {
  return useBrokerQuery(['topology'], (tarry, signal) => tarry.topology({ signal }), {
    refetchMs: (topology) => (isAside ? MINUTE_MS : refetchMsFor(partsOf(topology))),
    isFinal: (topology) => isAside && partsOf(topology) > LARGE,
  });
}

function nullIfMissing(error: unknown): null {
  if (error instanceof TarryError && error.code === 'not-found') return null;
  throw error;
}

/** One queue's counts as they are now, which those in a topology may not be. Null if there is no such queue. */
export function useQueue(name: string, enabled = true): UseQueryResult<QueueInfo | null> {
  return useBrokerQuery(['queue', name], (tarry, signal) => tarry.queues.get(name, { signal }).catch(nullIfMissing), {
    enabled,
  });
}

export function useTopic(name: string, enabled = true): UseQueryResult<Topic | null> {
  return useBrokerQuery(['topic', name], (tarry, signal) => tarry.topics.get(name, { signal }).catch(nullIfMissing), {
    enabled,
  });
}

export function useLanes(): UseQueryResult<LaneInfo[]> {
  return useBrokerQuery(['lanes'], (tarry, signal) => tarry.lanes({ signal }));
}

/** The default exchange and `tarry.cancel` route by rules of their own. */
export const isBindable = ({ name }: { name: string }): boolean => name !== '' && name !== 'tarry.cancel';

export function containing<T>(rows: readonly T[], part: string | undefined, textOf: (row: T) => string): T[] {
  const wanted = part?.trim().toLowerCase() ?? '';
  return rows.filter((row) => textOf(row).toLowerCase().includes(wanted));
}
