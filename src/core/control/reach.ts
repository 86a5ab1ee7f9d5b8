/* What a caller may do with one pending message or recurring schedule, which goes by its lane. */
import type { Resource, Rights } from '../access/rights.ts';
import type { Refusal } from '../errors.ts';
import type { ContentParts } from '../message/content.ts';
import { Properties } from '../message/properties.ts';

/** What the caller may neither read nor write is answered as if it were not there. */
export function requireReach(rights: Rights, lane: Resource, to: 'show' | 'change', absent: () => Refusal): void {
  if (!rights.may('read', lane) && !rights.maySchedule(lane)) throw absent();
  if (to === 'show') rights.require('read', lane);
  else rights.requireSchedule(lane);
}

/** Stands for the message in the answer to someone who may change it, but not read it. */
export function withheldContent({ kind, name }: Resource): ContentParts {
  const [exchange, routingKey] = kind === 'queue' ? ['', name] : [name, ''];
  return { exchange, routingKey, properties: Properties.NONE, body: Buffer.alloc(0) };
}

/** A change to many tells how many there were, so it takes both rights. */
export function mayChangeMany(rights: Rights, lane: Resource): boolean {
  return rights.may('read', lane) && rights.maySchedule(lane);
}
