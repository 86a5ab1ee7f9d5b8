/* Advisories that were seen in traffic. They are memos, so that every node shows them, and they lapse by themselves. */
import type { Store } from '../../store/store.ts';
import type { Operation } from '../engine/requests.ts';
import { scopedKey } from '../message/labels.ts';
import { HOUR_MS } from '../time/units.ts';
import { type Advisory, identityOfAdvisory } from './types.ts';

export const SIGHTING_LIFE_MS = HOUR_MS;
/** A node's clock belongs to no vhost. */
export const NO_VHOST = '';

/** The prefix of all of a vhost's sightings. */
export const advisoryMemosOf = (vhost: string): string => `advisory:${scopedKey(vhost, '')}`;
export const sightingMemoOf = (vhost: string, advisory: Advisory): string =>
  advisoryMemosOf(vhost) + identityOfAdvisory(advisory);

export function recordSighting(vhost: string, advisory: Advisory, seenAt: number): Operation<void> {
  const name = sightingMemoOf(vhost, advisory);
  const value = JSON.stringify({ ...advisory, seenAt });
  return {
    bytes: value.length,
    prepare: (wants) => void wants.memos.add(name),
    decide({ attempt }) {
      attempt.setMemo(name, { value, dueAt: seenAt + SIGHTING_LIFE_MS });
      return () => {};
    },
  };
}

export async function sightingsIn(store: Store, vhost: string, limit: number): Promise<Advisory[]> {
  const memos = await store.pageMemos({ prefix: advisoryMemosOf(vhost), after: undefined, limit });
  return memos.map(({ value }) => JSON.parse(value));
}
