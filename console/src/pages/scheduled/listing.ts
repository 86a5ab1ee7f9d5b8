/* From a URL to a filter, and from a filter to rows and counts. */
import type { LaneInfo, Page, ParkReason, PendingMessage, Tarry } from '../../../../src/client/index.ts';
import type { Params } from '../../kit/index.ts';
import { PREVIEW_BYTES_MAX } from '../message/body.ts';
import type { ListFilter } from '../message/ChangeDialog.tsx';
import { choiceOf, laneOf } from '../message/lane.ts';

export const NO_FILTERS: Params = {
  ...choiceOf(undefined),
  prefix: undefined,
  from: undefined,
  before: undefined,
  reason: undefined,
};

export function filterOf(state: ListFilter['state'], params: Params): ListFilter {
  return {
    state,
    ...choiceOf(laneOf(params)),
    reason: state === 'parked' ? (params.reason as ParkReason) || undefined : undefined,
    keyPrefix: params.prefix || undefined,
    dueFrom: params.from || undefined,
    dueBefore: params.before || undefined,
  };
}

export function isNarrowed({ state, ...rest }: ListFilter): boolean {
  return Object.values(rest).some((value) => value !== undefined);
}

export function lanesIn(lanes: readonly LaneInfo[], filter: ListFilter): LaneInfo[] {
  const chosen = laneOf(filter);
  return lanes.filter(
    (lane) => countIn(lane, filter) > 0 && (!chosen || (lane.kind === chosen.kind && lane.name === chosen.name)),
  );
}

/** Whatever the filter's keys and times. */
export function countIn(lane: LaneInfo, { state, reason }: ListFilter): number {
  return reason ? (lane.parkedByReason[reason] ?? 0) : lane[state];
}

/** Undefined if only a scan could tell. */
export function knownCount(lanes: readonly LaneInfo[], filter: ListFilter): number | undefined {
  if (filter.keyPrefix || filter.dueFrom || filter.dueBefore) return undefined;
  return lanes.reduce((sum, lane) => sum + countIn(lane, filter), 0);
}

const ROWS = 50;
const ROUNDS_MAX = 10;
const SPARSE_LIMIT = 400;
export const ROWS_MAX: number = ROWS + SPARSE_LIMIT;
/** The broker reads whole bodies to cut them. */
const BODIES_BYTES_MAX = 16 * 1024 * 1024;

/** The broker looks at only so many messages for a page. Where few of them match, this reads on for a while. */
export async function loadRows(
  tarry: Tarry,
  filter: ListFilter,
  start: string | undefined,
  signal: AbortSignal,
): Promise<Page<PendingMessage>> {
  const messages: PendingMessage[] = [];
  let cursor = start;
  let limit = ROWS;
  for (let round = 0; round < ROUNDS_MAX; round++) {
    const page = await tarry.page({ ...filter, cursor, limit, bodyBytesMax: PREVIEW_BYTES_MAX }, { signal });
    messages.push(...page.messages);
    cursor = page.next;
    const bytes = messages.reduce((sum, { bodyBytes = 0 }) => sum + bodyBytes, 0);
    if (cursor === undefined || messages.length >= ROWS / 2 || bytes >= BODIES_BYTES_MAX) break;
    limit = page.messages.length === 0 ? SPARSE_LIMIT : ROWS;
  }
  return { messages, next: cursor };
}
