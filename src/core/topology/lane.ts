import type { LaneId } from '../message/entry.ts';

/** The schedule of one destination: an exchange, or a queue addressed through the default exchange. */
export interface Lane {
  readonly vhost: string;
  readonly kind: 'exchange' | 'queue';
  readonly name: string;
}

/** Made of names alone, so that a lane outlives its exchange. */
export function laneId({ vhost, kind, name }: Lane): LaneId {
  return JSON.stringify([vhost, kind, name]);
}

/** What the ids of a vhost's lanes begin with. */
export const lanePrefixOf = (vhost: string): string => `[${JSON.stringify(vhost)},`;

export function laneOf(id: LaneId): Lane {
  const [vhost, kind, name] = JSON.parse(id);
  return { vhost, kind, name };
}

export function laneFor(vhost: string, exchange: string, routingKey: string): LaneId {
  return laneId(
    exchange === '' ? { vhost, kind: 'queue', name: routingKey } : { vhost, kind: 'exchange', name: exchange },
  );
}
