/* Counts what a store holds, by asking the store and not the copier. */
import type { Entry } from '../core/message/entry.ts';
import { laneOf } from '../core/topology/lane.ts';
import { holdsRetained } from '../core/topology/topic-rules.ts';
import type { Side } from '../maintenance/side.ts';
import type { Counts } from '../store/store.ts';
import { pageOfMemos } from './source.ts';

const KEYS_PER_PAGE = 4096;

export type Totals = Record<Entry['state'] | 'retained' | 'keys' | 'memos' | 'definitions', number>;

export interface Census {
  readonly totals: Totals;
  /** The totals and the count of each lane and queue, by a name that people can read. */
  readonly counts: ReadonlyMap<string, number>;
}

export function messagesIn({ lanes, queues }: Counts): number {
  return [...lanes.values(), ...queues.values()].flatMap(Object.values).reduce((sum, count) => sum + count, 0);
}

/** Keys and memos have no counter, so they are read through. `onPage` may throw to stop that. */
export async function takeCensus(side: Side, onPage: () => void): Promise<Census> {
  const { store } = side;
  const definitions = await side.look({}, ({ topology }) => topology.definitions.size);
  const totals: Totals = {
    scheduled: 0,
    held: 0,
    parked: 0,
    ready: 0,
    leased: 0,
    retained: 0,
    keys: 0,
    memos: 0,
    definitions,
  };
  const counts = new Map<string, number>();
  const note = (owner: string, states: Partial<Totals>): void => {
    for (const [state, count] of Object.entries(states)) {
      totals[state as keyof Totals] += count;
      counts.set(`${state} for ${owner}`, count);
    }
  };
  const { lanes, queues, abandoned } = await store.counts();
  for (const [lane, states] of lanes) {
    const { vhost, kind, name } = laneOf(lane);
    note(`${kind} ${JSON.stringify(name)} in ${JSON.stringify(vhost)}`, states);
  }
  for (const [id, states] of queues) {
    if (holdsRetained(id)) note(`the topic with id ${id}`, { retained: states.ready });
    else note(`the queue with id ${id}`, states);
  }

  let after: string | undefined;
  do {
    onPage();
    const page = await store.pageByKey({ prefix: '', after, limit: KEYS_PER_PAGE });
    totals.keys += page.length;
    after = page[KEYS_PER_PAGE - 1]?.key;
  } while (after !== undefined);
  do {
    onPage();
    const { memos, last } = await pageOfMemos(store, after);
    totals.memos += memos.length;
    after = last;
  } while (after !== undefined);
  return { totals, counts: new Map([...Object.entries(totals), ['leases of ended nodes', abandoned], ...counts]) };
}

export function differences(source: Census, target: Census): string[] {
  return [...new Set([...source.counts.keys(), ...target.counts.keys()])].flatMap((name) => {
    const [before, after] = [source, target].map(({ counts }) => counts.get(name) ?? 0);
    return before === after ? [] : [`${name}: ${before} in the source, ${after} in the target`];
  });
}
