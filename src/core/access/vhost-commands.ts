/*
 *   exists ─ one commit takes its topology and permissions ─► deleted ─ its messages and memos are cleared ─► gone
 *
 * The record stays until the end, so that a node that starts goes on with the clearing.
 */

import { MESSAGES_PER_STEP } from '../control/job-steps.ts';
import { Scan } from '../control/scan.ts';
import type { Scope } from '../engine/scope.ts';
import { STEP, type Wants } from '../engine/step.ts';
import { Refusal } from '../errors.ts';
import { formatId, idOf } from '../message/id.ts';
import { scopedKey } from '../message/labels.ts';
import type { Services } from '../services.ts';
import type { Edit } from '../topology/edit.ts';
import type { Topology } from '../topology/topology.ts';
import { ACCESS_KEYS, type Accounts, VHOSTS } from './accounts.ts';
import { noVhost } from './login.ts';

const VHOSTS_MAX = 10_000;
/** Memos can be large. */
const MEMOS_PER_STEP = 128;

export function isBeingCleared({ registry }: Pick<Topology, 'registry'>, name: string): boolean {
  return registry.get(VHOSTS, '', name)?.deleted === true;
}

export function putVhost(edit: Edit, accounts: Accounts, name: string, description?: string): { created: boolean } {
  const created = !accounts.hasVhost(name);
  if (created && isBeingCleared(accounts, name))
    throw new Refusal('conflict', `vhost '${name}' is still being deleted: try again when that is done`);
  if (created && accounts.registry.inVhost(VHOSTS, '').size >= VHOSTS_MAX)
    throw new Refusal('limit-exceeded', `there may be at most ${VHOSTS_MAX} vhosts`);
  if (created || description !== undefined) edit.put(VHOSTS.entry('', name, { description: description ?? '' }));
  return { created };
}

export function deleteVhost(edit: Edit, accounts: Accounts, name: string): void {
  if (accounts.configured.has(name))
    throw new Refusal('conflict', `vhost '${name}' comes from the settings, and so always exists`);
  if (!accounts.hasVhost(name)) throw noVhost(name);
  dropTopology(edit, name);
  for (const key of accounts.registry.all(ACCESS_KEYS)) if (key.value.vhost === name) edit.drop(key);
  edit.put(VHOSTS.entry('', name, { description: '', deleted: true }));
}

/** Several nodes may do this at once. */
export async function clearVhost({ engine, store }: Services, name: string): Promise<void> {
  /** Another node may have finished, and the name may belong to a new vhost by now. Says whether to go on. */
  const clear = (prepare: (wants: Wants) => void, remove: (scope: Scope) => void): Promise<boolean> =>
    engine.operate({
      bytes: STEP.requestBytes / 4,
      prepare,
      decide(scope) {
        const goesOn = isBeingCleared(scope.topology, name);
        if (goesOn) remove(scope);
        return () => goesOn;
      },
    });

  // Memos go first, because a recurring schedule makes messages.
  for await (const names of memosOf(store, name)) {
    const prepare = (wants: Wants): void => {
      for (const memo of names) wants.memos.add(memo);
    };
    const remove = ({ attempt }: Scope): void => {
      for (const memo of names) attempt.setMemo(memo, undefined);
    };
    if (!(await clear(prepare, remove))) return;
  }
  for (;;) {
    const { items } = await new Scan(store, name, {}, () => true).page({ limit: MESSAGES_PER_STEP });
    if (items.length === 0) break;
    const ids = items.map((entry) => formatId(idOf(entry)));
    const prepare = (wants: Wants): void => {
      for (const id of ids) wants.ids.add(id);
    };
    const remove = ({ lanes }: Scope): void => {
      for (const entry of ids.map((id) => lanes.byId(id))) if (entry) lanes.cancel(entry);
    };
    if (!(await clear(prepare, remove))) return;
  }
  await engine.command((edit) => {
    if (!isBeingCleared(edit.topology, name)) return;
    dropTopology(edit, name);
    edit.drop(VHOSTS.entry('', name, { description: '' }));
  });
}

function dropTopology(edit: Edit, name: string): void {
  const { queues, exchanges } = edit.topology.vhost(name);
  for (const queue of queues.values()) edit.dropQueue(queue);
  for (const exchange of exchanges.values()) edit.dropExchange(exchange);
  for (const registration of edit.topology.registry.allInVhost(name)) edit.drop(registration);
}

/**
 * The kinds of memo are found in the store, so that none can be forgotten. Those that are named after a queue's id,
 * which is never used again, go with that queue or its leases.
 */
async function* memosOf(store: Services['store'], vhost: string): AsyncGenerator<string[]> {
  for (let past: string | undefined; ; ) {
    const [first] = await store.pageMemos({ prefix: '', after: past, limit: 1 });
    if (!first) return;
    const kind = first.name.slice(0, first.name.indexOf(':') + 1);
    past = kind ? `${kind}\u{10ffff}` : first.name;
    for (let after: string | undefined; ; ) {
      const memos = await store.pageMemos({ prefix: kind + scopedKey(vhost, ''), after, limit: MEMOS_PER_STEP });
      if (memos.length === 0) break;
      yield memos.map((memo) => memo.name);
      after = memos.at(-1)?.name;
    }
  }
}
