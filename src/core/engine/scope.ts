import type { TimeContext } from '../message/timing.ts';
import type { Topology } from '../topology/topology.ts';
import { Admission } from './admission.ts';
import { Forwarding } from './forwarding.ts';
import { Groups } from './groups.ts';
import { Lanes } from './lanes.ts';
import { Parking } from './parking.ts';
import { Publishing } from './publishing.ts';
import { type LocalNode, Queueing } from './queueing.ts';
import { Settling } from './settling.ts';
import type { Attempt } from './step.ts';

/** The rules, each with what it has decided so far in one attempt at a step. */
export interface Scope {
  readonly attempt: Attempt;
  readonly topology: Topology;
  readonly time: TimeContext;
  readonly lanes: Lanes;
  readonly parking: Parking;
  readonly queueing: Queueing;
  readonly settling: Settling;
  readonly forwarding: Forwarding;
  readonly admission: Admission;
  readonly publishing: Publishing;
}

export function newScope(
  attempt: Attempt,
  topology: Topology,
  node: LocalNode,
  delayLevelsMs: readonly number[],
): Scope {
  const time = { now: attempt.now, delayLevelsMs };
  const groups = new Groups(attempt);
  const lanes = new Lanes(attempt, groups);
  const parking = new Parking(attempt);
  const queueing = new Queueing({ attempt, node, parking, groups });
  const forwarding = new Forwarding({ attempt, topology, groups, lanes, parking, queueing });
  const settling = new Settling({ attempt, node, topology, time, groups, lanes, parking, queueing });
  const admission = new Admission(attempt, topology, lanes);
  const publishing = new Publishing({ admission, attempt, topology, time, lanes, queueing, forwarding });
  return { attempt, topology, time, lanes, parking, queueing, settling, forwarding, admission, publishing };
}
