import type { LaneName } from '../../../../src/client/index.ts';

/** As a filter, a message and a URL name a lane. */
export interface LaneChoice {
  queue?: string | undefined;
  exchange?: string | undefined;
}

export function laneOf({ queue, exchange }: LaneChoice): LaneName | undefined {
  if (queue !== undefined) return { kind: 'queue', name: queue };
  return exchange === undefined ? undefined : { kind: 'exchange', name: exchange };
}

export function choiceOf(lane: LaneName | undefined): LaneChoice {
  return { queue: undefined, exchange: undefined, ...(lane && { [lane.kind]: lane.name }) };
}
