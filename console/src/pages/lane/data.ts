import type { UseQueryResult } from '@tanstack/react-query';
import { useState } from 'react';
import type { Topology } from '../../../../src/client/index.ts';
import { useBrokerQuery } from '../../kit/index.ts';

/** A topology of more parts than this takes the broker long to describe, and is asked for less often. */
const LARGE = 1000;

export function useTopology(): UseQueryResult<Topology> {
  const [isLarge, setLarge] = useState(false);
  return useBrokerQuery(
    ['topology'],
    async (tarry, signal) => {
      const topology = await tarry.topology({ signal });
      setLarge(topology.queues.length + topology.exchanges.length + topology.bindings.length > LARGE);
      return topology;
    },
    { refetchMs: isLarge ? 60_000 : 5000 },
  );
}

export function containing<T>(rows: readonly T[], part: string | undefined, textOf: (row: T) => string): T[] {
  const wanted = part?.trim().toLowerCase() ?? '';
  return rows.filter((row) => textOf(row).toLowerCase().includes(wanted));
}
