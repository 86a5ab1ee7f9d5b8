/* Advisories that were seen in traffic. They are memos, so that every node shows them, and they lapse by themselves. */
import type { Store } from '../../store/store.ts';
import type { Broker } from '../broker.ts';
import { type Operation, operationOf } from '../engine/requests.ts';
import type { Scope } from '../engine/scope.ts';
import { Unavailable } from '../errors.ts';
import type { Log } from '../log.ts';
import { scopedKey } from '../message/labels.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../time/units.ts';
import { type Advisory, identityOfAdvisory } from './types.ts';

export const SIGHTING_LIFE_MS = HOUR_MS;
/** What a bridge has seen may not come by again until an application restarts. */
const RAISED_LIFE_MS = 30 * DAY_MS;
export const REFRESH_MS = MINUTE_MS;
/** A node's clock belongs to no vhost. */
export const NO_VHOST = '';

/** The prefix of all of a vhost's sightings. */
const advisoryMemosOf = (vhost: string): string => `advisory:${scopedKey(vhost, '')}`;
export const sightingMemoOf = (vhost: string, advisory: Pick<Advisory, 'code' | 'subject'>): string =>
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

export function tell(log: Log, vhost: string, { code, subject, explanation, remedy }: Advisory): void {
  const fields = { advisory: code, ...(vhost !== NO_VHOST && { vhost }), [subject.kind]: subject.name };
  log.warn(fields, `${explanation} ${remedy}`);
}

/** For what only a bridge can see. It is logged if it is new. */
export async function raiseAdvisory(broker: Broker, log: Log, vhost: string, advisory: Advisory): Promise<void> {
  const name = sightingMemoOf(vhost, advisory);
  const isNew = await ifAvailable(broker, vhost, ({ attempt }) => {
    const seenAt = Math.floor(attempt.now);
    const before = attempt.memo(name);
    const dueAt = seenAt + RAISED_LIFE_MS;
    if (!before || dueAt >= before.dueAt + REFRESH_MS)
      attempt.setMemo(name, { value: JSON.stringify({ ...advisory, seenAt }), dueAt });
    return !before;
  });
  if (isNew) tell(log, vhost, advisory);
}

async function ifAvailable<T>(broker: Broker, vhost: string, decide: (scope: Scope) => T): Promise<T | undefined> {
  try {
    return broker.hasVhost(vhost) ? await broker.servicesOf(vhost).engine.operate(operationOf(decide)) : undefined;
  } catch (error) {
    if (error instanceof Unavailable) return undefined;
    throw error;
  }
}

export async function sightingsIn(store: Store, vhost: string, limit: number): Promise<Advisory[]> {
  const memos = await store.pageMemos({ prefix: advisoryMemosOf(vhost), after: undefined, limit });
  return memos.map(({ value }) => JSON.parse(value));
}
