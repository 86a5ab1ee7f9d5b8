/* The end of a run: all that is due must drain, the counts must match a scan, and then the rest is released. */
import type { PendingMessage, Tarry } from '../../src/client/index.ts';
import { SOON_MS_MAX, type Visit } from './client.ts';
import { PREFIX } from './topology.ts';

/** What is due later than this is not waited for. */
const HORIZON_MS = 10 * SOON_MS_MAX;

const isOurs = ({ name }: { name: string }): boolean => name.startsWith(PREFIX);

/**
 * Names what is still on its way. Its calls see different moments, so a message that moves may be missed: look until
 * nothing has moved meanwhile.
 */
export async function underWay({ tarry, ledger, cut: signal }: Visit): Promise<string[]> {
  const dueBefore = Math.floor(ledger.now()) + HORIZON_MS;
  const found: string[] = [];
  const note = (name: string, counts: Record<string, number>): void => {
    for (const [state, count] of Object.entries(counts)) if (count !== 0) found.push(`${count} ${state} in ${name}`);
  };
  // In the order in which messages move.
  for (const { kind, name, held, scheduled } of (await tarry.lanes({ signal })).filter(isOurs)) {
    const due = scheduled === 0 ? 0 : await tarry.count({ [kind]: name, state: 'scheduled', dueBefore }, { signal });
    note(name, { held, due });
  }
  for (const { name, ready, leased } of (await tarry.queues.list({ signal })).filter(isOurs))
    note(name, { ready, leased });
  return found;
}

/** For a broker in which nothing of the traffic moves. Returns what is pending. */
export async function audit({ tarry, ledger, cut: signal }: Visit): Promise<PendingMessage[]> {
  const pending: PendingMessage[] = [];
  for await (const message of tarry.list({}, { pageSize: 1000, signal }))
    if (isOurs(message.lane)) pending.push(message);
  const lanes = (await tarry.lanes({ signal })).filter(isOurs);
  for (const name of new Set([...lanes, ...pending.map(({ lane }) => lane)].map((lane) => lane.name))) {
    for (const state of ['scheduled', 'held', 'parked'] as const) {
      const counted = lanes.find((lane) => lane.name === name)?.[state] ?? 0;
      const scanned = pending.filter((message) => message.lane.name === name && message.state === state).length;
      if (counted !== scanned) ledger.report('miscounted', `${name} counts ${counted} ${state}, and has ${scanned}`);
    }
  }
  for (const { name, ready } of (await tarry.queues.list({ signal })).filter(isOurs)) {
    const { length } = await tarry.queues.peek(name, { limit: 1000, bodyBytesMax: 0, signal });
    if (length > ready) ledger.report('miscounted', `${name} counts ${ready} ready, and has ${length}`);
  }
  return pending;
}

export async function releaseAll(tarry: Tarry, signal: AbortSignal): Promise<void> {
  for (const { kind, name, scheduled } of (await tarry.lanes({ signal })).filter(isOurs)) {
    if (scheduled === 0) continue;
    const job = await tarry.jobs.start({ action: 'release', filter: { [kind]: name, state: 'scheduled' } }, { signal });
    await tarry.jobs.wait(job.id, { signal });
  }
}
