import { nowMs } from '../clock.ts';
import { requireEqual } from '../control/subject.ts';
import type { Route } from '../delay-methods.ts';
import { Ledger, WHOLE_MILLISECOND_MS } from '../ledger.ts';
import { figure } from '../report.ts';
import { DAY_MS, distantDueMs, load } from './load.ts';
import { settle } from './rest.ts';
import { Rig, type ScaleContext } from './rig.ts';

const SURVIVOR_EVERY = 1000;
/** Space has come back when no more than this share is still taken. */
export const LEFT_SHARE_MAX = 0.1;
const SURVIVOR_DELAY_MS = 100 * DAY_MS;
/** After all the others, and before the survivors. */
const CANCEL_WITHIN_MS = 50 * DAY_MS;
/** Long enough that a message is stored in its lane before it is due. */
const DRAIN_DELAY_MS = 1000;
const POLL_MS = 250;

export interface Reclaim {
  readonly name: 'Drain' | 'Mass cancel';
  fullMiB?: number;
  removalSeconds?: number;
  /** From the end of the removal. Missing if it did not come back within the wait. */
  backSeconds?: number;
  leftMiB?: number;
}

/** Fills a lane, and returns the way to be rid of all but its survivors. */
type Filler = (rig: Rig, route: Route) => Promise<() => Promise<void>>;

export async function runSpace(context: ScaleContext, reclaims: Reclaim[]): Promise<void> {
  const fillers: [Reclaim['name'], Filler][] = [
    ['Drain', fillToDrain],
    ['Mass cancel', fillToCancel],
  ];
  for (const [name, fill] of fillers) {
    const site = { name: `space, ${name.toLowerCase()}`, messages: context.settings.spaceCount };
    await Rig.with(context, site, async (rig) => {
      const reclaim: Reclaim = { name };
      reclaims.push(reclaim);
      const remove = await fill(rig, await rig.declare('backlog'));
      reclaim.fullMiB = await rig.diskMiB();
      rig.note(`${figure(reclaim.fullMiB)} MiB when full; measuring begins`);
      const startMs = nowMs();
      await remove();
      reclaim.removalSeconds = (nowMs() - startMs) / 1000;
      rig.note(`removed in ${figure(reclaim.removalSeconds)} s, with ${figure(await rig.diskMiB())} MiB still on disk`);
      await awaitSpace(rig, reclaim, reclaim.fullMiB * LEFT_SHARE_MAX);
      await rig.checkStock('count of the survivors');
      rig.note(`${figure(reclaim.leftMiB)} MiB left; measuring ends`);
    });
  }
}

async function awaitSpace(rig: Rig, reclaim: Reclaim, backMiB: number): Promise<void> {
  const startMs = nowMs();
  const deadlineMs = startMs + rig.settings.settle * 1000;
  for (reclaim.leftMiB = await rig.diskMiB(); reclaim.leftMiB > backMiB; reclaim.leftMiB = await rig.diskMiB()) {
    if (nowMs() >= deadlineMs) return;
    await rig.sleep(POLL_MS);
  }
  reclaim.backSeconds = (nowMs() - startMs) / 1000;
  rig.note(`space came back in ${figure(reclaim.backSeconds)} s`);
  await settle(rig, deadlineMs);
  reclaim.leftMiB = await rig.diskMiB();
}

async function fillToDrain(rig: Rig, route: Route): ReturnType<Filler> {
  const ledger = new Ledger({ capacity: rig.settings.spaceCount, allowanceMs: WHOLE_MILLISECOND_MS });
  await fillWithSurvivors(rig, route, (slotMs) => slotMs + DRAIN_DELAY_MS, ledger);
  return async () => {
    await rig.consuming(route, ledger, (consumer) => consumer.drain());
    rig.recorder('drain')(ledger.audit());
  };
}

async function fillToCancel(rig: Rig, route: Route): ReturnType<Filler> {
  const { spaceCount } = rig.settings;
  await fillWithSurvivors(rig, route, distantDueMs);
  await rig.checkStock('count when full');
  return async () => {
    type Job = { id: string; state: string; done: number };
    const http = rig.http();
    const filter = { queue: route.queue.name, dueBefore: new Date(nowMs() + CANCEL_WITHIN_MS).toISOString() };
    let job = (await http.call<Job>('POST', '/v1/jobs', { action: 'cancel', filter })).result;
    while (job.state === 'running') {
      await rig.sleep(POLL_MS);
      job = (await http.call<Job>('GET', `/v1/jobs/${job.id}`)).result;
    }
    requireEqual('the number cancelled', job.done, spaceCount - Math.ceil(spaceCount / SURVIVOR_EVERY));
    rig.stock.remove(job.done);
  };
}

function fillWithSurvivors(
  rig: Rig,
  route: Route,
  dueMs: (slotMs: number) => number,
  ledger?: Ledger,
): Promise<number> {
  return load(rig, {
    address: route.byDelay,
    count: rig.settings.spaceCount,
    dueMs: (slotMs, index) => (index % SURVIVOR_EVERY === 0 ? slotMs + SURVIVOR_DELAY_MS : dueMs(slotMs)),
    ledgerOf: (index) => (index % SURVIVOR_EVERY === 0 ? undefined : ledger),
    progressFrom: 0,
  });
}
