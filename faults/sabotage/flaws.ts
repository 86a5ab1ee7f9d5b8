import type { Kind } from '../ledger/findings.ts';

/** A change to the built broker that breaks a promise. */
export interface Flaw {
  readonly name: string;
  /** What the ledger must report. */
  readonly shows: Kind;
  /** In dist/. It must hold `find` exactly once. */
  readonly file: string;
  readonly find: string;
  readonly put: string;
}

const ENGINE = 'core/engine';

export const FLAWS: readonly Flaw[] = [
  {
    name: 'a confirm before the sync',
    shows: 'lost',
    file: `${ENGINE}/engine.js`,
    find: 'this.#whenDurable(durable, [...answered',
    put: 'this.#whenDurable(Promise.resolve(), [...answered',
  },
  {
    name: 'a skipped delete at an ack',
    shows: 'afterAck',
    file: `${ENGINE}/settling.js`,
    find: 'settle(lease, ending) {',
    put: "settle(lease, ending) { if (ending === 'ack' && lease.deadline < Infinity && Math.random() < 0.05) return;",
  },
  {
    name: 'an early release',
    shows: 'early',
    file: `${ENGINE}/lanes.js`,
    find: 'function newEntry(lane, dueAt, message) {',
    put: 'function newEntry(lane, dueAt, message) { dueAt -= 500;',
  },
  {
    name: 'a skipped delete at a release',
    shows: 'doubled',
    file: `${ENGINE}/forwarding.js`,
    find: 'attempt.changes.removed.push(entry);',
    put: `attempt.changes.removed.push(entry);
      if (!entry.key && !entry.id && !entry.seat && Math.random() < 0.05) attempt.changes.added.push({ ...entry, seq: Infinity });`,
  },
  {
    name: 'a cancel that is only acknowledged',
    shows: 'afterCancel',
    file: `${ENGINE}/lanes.js`,
    find: 'cancel(entry, by) {',
    put: 'cancel(entry, by) { return;',
  },
  {
    name: 'a repeat with no mark',
    shows: 'unmarked',
    file: `${ENGINE}/queueing.js`,
    find: 'redelivered: deliveries > 0',
    put: 'redelivered: false',
  },
  {
    name: 'a dead letter that is dropped',
    shows: 'lost',
    file: `${ENGINE}/queueing.js`,
    find: 'this.dying.push({ queue, entry, message: { content, journey: entry.journey }, reason });',
    put: ';',
  },
  {
    name: 'a lane released backwards',
    shows: 'outOfOrder',
    file: `${ENGINE}/plan.js`,
    find: 'for (const loaded of this.scope.attempt.view.due) {',
    put: "for (const loaded of state === 'scheduled' ? this.scope.attempt.view.due.toReversed() : this.scope.attempt.view.due) {",
  },
  {
    name: 'a group that is not locked',
    shows: 'outOfOrder',
    file: `${ENGINE}/groups.js`,
    find: 'isBusy(member) {',
    put: 'isBusy(member) { return false;',
  },
  {
    name: 'a held message that is not held',
    shows: 'uncommitted',
    file: `${ENGINE}/publishing.js`,
    find: 'this.#place(checked.lanes[0], checked, hold)',
    put: 'this.#place(checked.lanes[0], checked)',
  },
  {
    name: 'a key that is not found',
    shows: 'denied',
    file: `${ENGINE}/lanes.js`,
    find: 'byKey(scopedKey) {',
    put: 'byKey(scopedKey) { return undefined;',
  },
  {
    name: 'a replacement that says it changed nothing',
    shows: 'neverSent',
    file: `${ENGINE}/publishing.js`,
    find: 'return placed;',
    put: "return placed.outcome === 'replaced' ? { ...placed, outcome: 'kept' } : placed;",
  },
  {
    name: 'a body that loses a byte',
    shows: 'altered',
    file: 'core/message/present.js',
    find: 'body: content.body,',
    put: 'body: Math.random() < 0.05 ? content.body.subarray(0, -1) : content.body,',
  },
  {
    name: 'a reschedule that is only acknowledged',
    shows: 'late',
    file: `${ENGINE}/lanes.js`,
    find: 'move(entry, dueAt, by) {',
    put: 'move(entry, dueAt, by) { if (dueAt > Date.now()) dueAt = entry.dueAt;',
  },
  {
    name: 'a group that stays locked',
    shows: 'stuck',
    file: `${ENGINE}/groups.js`,
    find: 'if (left.wasOut)',
    put: 'if (false)',
  },
  {
    name: 'a count that is off by one',
    shows: 'miscounted',
    file: 'api/handlers/queues.js',
    find: 'return { kind, name, scheduled, held,',
    put: 'return { kind, name, scheduled: scheduled + 1, held,',
  },
];
