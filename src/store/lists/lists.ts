import { hash, randomInt } from 'node:crypto';
import type { Cancel, Clock } from '../../core/clock.ts';
import { invariant } from '../../core/errors.ts';
import { type ContentRef, LOST_ADDRESS } from '../../core/message/content.ts';
import { type Entry, NEVER, NO_NODE, type NodeId, UNNUMBERED } from '../../core/message/entry.ts';
import type { Changes, Needs, View } from '../store.ts';
import { Catalog } from './catalog.ts';
import { Claim } from './claim.ts';
import { keys, namesFrom } from './keys.ts';
import type { List } from './list.ts';
import { type Contents, type Counters, type Medium, pagesOf, readJson } from './medium.ts';
import { Memos } from './memos.ts';
import { PendingIndex } from './pending-index.ts';

/** After these the time stands still, or a step whose needs depend on it could ask for more without end. */
const TIMED_ATTEMPTS_MAX = 4;

const CLEARED_PER_COMMIT = 2048;

/** Each store numbers from a start of its own, so that ids which are imported from another do not meet its own. */
export function newCounters(): Counters {
  return { topologyVersion: 0, nextSeq: randomInt(2 ** 32, 2 ** 46), nextList: 1, revision: 0 };
}

export interface Decided {
  readonly claim: Claim;
  readonly changes: Changes;
  /** Upkeep that rides on the step, because with other nodes about only a step may rewrite a record. */
  readonly upkeep: (() => void) | undefined;
}

/** All that a store holds, as lists and named records in a medium. It serves steps, and leaves committing to the store. */
export class Lists {
  readonly catalog: Catalog;
  readonly memos: Memos;
  readonly pending: PendingIndex;
  readonly definitions = new Map<string, string>();
  readonly medium: Medium;
  readonly #clock: Clock;
  #onDue: (() => void) | undefined;
  #alarm: { readonly at: number; readonly cancel: Cancel } | undefined;

  constructor(medium: Medium, node: NodeId, clock: Clock) {
    const { records, commits } = medium;
    this.medium = medium;
    this.#clock = clock;
    this.catalog = new Catalog(records, commits, node);
    this.memos = new Memos(records, commits, this.catalog);
    this.pending = new PendingIndex(records, commits, this.catalog);
  }

  async loadDefinitions(): Promise<void> {
    for await (const rows of pagesOf(this.medium.records, namesFrom('d', '', undefined))) {
      for (const { value } of rows) this.definitions.set(...readJson<[string, string]>(value));
    }
  }

  /** Undefined stops the alarm. */
  watch(onDue: (() => void) | undefined): void {
    this.#onDue = onDue;
    this.#alarm?.cancel();
    this.#alarm = undefined;
    this.review();
  }

  /** Changes nothing. */
  async decide(needs: Needs, decide: (view: View) => Changes | undefined): Promise<Decided> {
    const upkeep = this.catalog.toFold.size > 0 ? await this.#prepareFold() : undefined;
    const contents: Contents = new Map([[LOST_ADDRESS, undefined]]);
    let now = 0;
    for (let attempt = 1; ; attempt++) {
      const timeRuns = attempt <= TIMED_ATTEMPTS_MAX;
      const claim = new Claim(this, timeRuns ? this.#clock.now() : now, contents);
      await claim.load(needs);
      // Reading may have taken a while, and delays count from here.
      if (timeRuns) claim.now = Math.max(claim.now, this.#clock.now());
      now = claim.now;
      const changes = decide(claim);
      if (changes) return { claim, changes, upkeep };
    }
  }

  /** Adds a step to the commit that is gathering, and says whether it changed anything. If it throws, that commit is ruined. */
  apply({ claim, changes, upkeep }: Decided): boolean {
    const { topology, purged, removed, added, memos, floor } = changes;
    const { batch, head } = this.medium.commits;
    if (floor) {
      head.topologyVersion = Math.max(head.topologyVersion, floor.topologyVersion);
      head.nextSeq = Math.max(head.nextSeq, floor.nextSeq);
    }
    if (topology.size > 0) head.topologyVersion++;
    this.define(topology);
    for (const [key, text] of topology) {
      // Hashed, because names with escapes in them can pass the longest key that PostgreSQL will index.
      const recordKey = keys.named('d', hash('sha256', key, 'base64url'));
      if (text === undefined) batch.delete(recordKey);
      else batch.put(recordKey, (value) => value.text(JSON.stringify([key, text])));
    }
    const discarded = purged.flatMap((id) =>
      (['ready', 'blocked', 'expiring'] as const).flatMap((kind) => this.catalog.find(kind, id) ?? []),
    );
    for (const list of discarded) this.catalog.discard(list);
    upkeep?.();
    this.#move(changes);
    for (const [name, memo] of memos) {
      invariant(claim.memos.has(name), 'a memo is read before it is changed');
      this.memos.replace(name, claim.memos.get(name), memo);
    }
    for (const [lane, until] of changes.deferred) this.catalog.defer(lane, until);
    for (const list of claim.served) {
      this.catalog.agenda.served(list);
      this.catalog.touch(list);
    }
    this.review();
    const size =
      topology.size + discarded.length + changes.contents.length + removed.length + added.length + memos.size;
    if (size === 0 && !floor) return upkeep !== undefined;
    head.revision++;
    return true;
  }

  define(changes: Iterable<readonly [string, string | null | undefined]>): void {
    for (const [key, text] of changes) {
      if (typeof text === 'string') this.definitions.set(key, text);
      else this.definitions.delete(key);
      this.catalog.endDeferrals();
    }
  }

  /** Adds the removal of some of a purged list's items to the commit that is gathering. */
  async clearSome(list: List): Promise<void> {
    await list.load(CLEARED_PER_COMMIT);
    for (let item = list.at(0), n = 0; item && n < CLEARED_PER_COMMIT; item = list.at(0), n++) {
      list.remove(item);
      if (list.kind !== 'expiring' && 'ref' in item) this.#reference(item.ref, -1);
    }
    this.catalog.save(list);
  }

  /** One timer serves everything that can fall due, and nothing polls. */
  review(): void {
    this.catalog.review(this.#clock.now());
    const at = this.catalog.agenda.next;
    if (at <= this.#clock.now()) this.#onDue?.();
    else if (at !== this.#alarm?.at && this.#onDue) {
      this.#alarm?.cancel();
      const ring = (): void => {
        this.#alarm = undefined;
        this.#onDue?.();
      };
      this.#alarm = at === NEVER ? undefined : { at, cancel: this.#clock.at(at, ring) };
    }
  }

  /** Reads now see the commit whose number is `readable`. */
  committed(): void {
    this.memos.records.committed();
    this.pending.committed();
  }

  async #prepareFold(): Promise<Decided['upkeep']> {
    const list = this.catalog.toFold.values().next().value as List;
    const fold = await list.timeline?.prepareFold();
    return (
      fold &&
      (() => {
        fold();
        this.catalog.toFold.delete(list);
        this.catalog.save(list);
      })
    );
  }

  #move({ contents, removed, added, withdrawn }: Changes): void {
    const { bodies, commits } = this.medium;
    bodies.append(contents);
    for (const entry of removed) this.#file(entry, 'remove');
    for (const entry of added) if (entry.seq === UNNUMBERED) entry.seq = commits.head.nextSeq++;
    const stored = withdrawn.size === 0 ? added : added.filter((entry) => !withdrawn.has(entry));
    for (const entry of stored) this.#file(entry, 'add');
    netReferences([...removed, ...contents], stored, (ref, change) => this.#reference(ref, change));
  }

  #reference(ref: ContentRef, change: number): void {
    if (ref.address !== LOST_ADDRESS) this.medium.bodies.reference(ref, change);
  }

  #file(entry: Entry, action: 'add' | 'remove'): void {
    const { catalog } = this;
    switch (entry.state) {
      case 'scheduled':
      case 'parked':
        catalog.change(entry.state, entry.lane)[action](entry);
        this.pending[action](entry);
        break;
      case 'held':
        catalog.change('held', entry.lane)[action](entry);
        catalog.change('checks', entry.lane)[action](entry);
        if (entry.offered) catalog.change('offered', entry.lane)[action](entry);
        this.pending[action](entry);
        break;
      case 'leased':
        if (entry.node !== NO_NODE) catalog.change('leased', entry.queue, entry.node)[action](entry);
        else catalog.change('lent', entry.queue)[action](entry);
        if (entry.extended) catalog.change('extended', entry.queue)[action](entry);
        break;
      case 'ready':
        catalog.change(entry.blocked ? 'blocked' : 'ready', entry.queue)[action](entry);
        if (entry.expiresAt !== NEVER) catalog.change('expiring', entry.queue)[action](entry);
    }
  }
}

type Holder = { readonly ref: ContentRef };

/** Reports the references that were lost or gained in all, so that a move from one list to another reports nothing. */
function netReferences(
  lost: readonly Holder[],
  gained: readonly Holder[],
  report: (ref: ContentRef, change: number) => void,
): void {
  // Most moves come in the same order on both sides, and pairing them off from the end spares the map.
  let [lostLeft, gainedLeft] = [lost.length, gained.length];
  while (lostLeft > 0 && lost[lostLeft - 1]?.ref === gained[gainedLeft - 1]?.ref) {
    lostLeft--;
    gainedLeft--;
  }
  const changes = new Map<ContentRef, number>();
  for (const { ref } of gained.slice(0, gainedLeft)) changes.set(ref, (changes.get(ref) ?? 0) + 1);
  for (const { ref } of lost.slice(0, lostLeft)) {
    const change = changes.get(ref);
    if (change) changes.set(ref, change - 1);
    else report(ref, -1);
  }
  for (const [ref, change] of changes) if (change > 0) report(ref, change);
}
