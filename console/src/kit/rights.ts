import type { Identity, LaneName, Role } from '../../../src/client/index.ts';
import {
  DEFAULT_EXCHANGE,
  grantsNothing,
  NOTHING,
  patternsOf,
  type Right,
} from '../../../src/core/access/permission.ts';

/** This only decides what is offered. The broker decides what is done. */
export interface Rights extends Identity {
  hasRole(role: Role): boolean;
  /** With no name: whether there is any name for which they may. */
  may(right: Right, name?: string): boolean;
  /** Write on the default exchange covers every queue's lane. */
  maySchedule(lane: LaneName): boolean;
}

export function rightsOf(identity: Identity): Rights {
  const { roles, permission = NOTHING } = identity;
  const may: Rights['may'] = (right, name) =>
    name === undefined
      ? !grantsNothing(permission[right])
      : patternsOf(permission)[right].test(name || DEFAULT_EXCHANGE);
  return {
    ...identity,
    hasRole: (role) => roles.includes(role) || roles.includes('administrator'),
    may,
    maySchedule: ({ kind, name }) => may('write', name) || (kind === 'queue' && may('write', '')),
  };
}
