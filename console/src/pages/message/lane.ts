import type { LaneName } from '../../../../src/client/index.ts';

/** As a filter, a message and a URL name a lane. */
export interface LaneChoice {
  queue?: string | undefined;
  exchange?: string | undefined;
  /** Its lane is that of its exchange. */
  topic?: string | undefined;
}

export function laneOf({ queue, topic, exchange = topic }: LaneChoice): LaneName | undefined {
  if (queue !== undefined) return { kind: 'queue', name: queue };
  return exchange === undefined ? undefined : { kind: 'exchange', name: exchange };
}

export function choiceOf(lane: LaneName | undefined): LaneChoice {
  return { queue: undefined, exchange: undefined, topic: undefined, ...(lane && { [lane.kind]: lane.name }) };
}
