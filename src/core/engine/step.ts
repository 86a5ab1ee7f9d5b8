import type { Budget, Changes, Memo, Needs, QueueView, View } from '../../store/store.ts';
import type { Leased, QueueId } from '../message/entry.ts';

/** Bounds on one step, which keep both its memory and the wait of whatever comes next small. */
export const STEP = {
  /** Requests taken from the inbox. */
  requests: { count: 2048, bytes: 8 << 20 },
  due: { count: 1024, bytes: 8 << 20 },
  /** Ready messages claimed for consumers. */
  heads: { count: 2048, bytes: 16 << 20 },
  hungryQueues: 256,
  /** Ready messages dropped from one queue for its length limit. */
  dropsPerQueue: 8192,
  /** Copies made by one part of a step, after which its remaining work waits for the next. */
  copies: 16_384,
} as const;

/** What a step needs from the store. It only grows, so deciding again comes to an end. */
export class Wants implements Needs {
  topologyVersion = 0;
  due: Budget | undefined;
  readonly queues = new Map<QueueId, Budget>();
  readonly headBytes = STEP.heads.bytes;
  readonly leases: Leased[] = [];
  readonly memos = new Set<string>();

  addHeads(id: QueueId, { count, bytes }: Budget): void {
    const before = this.queues.get(id);
    this.queues.set(id, { count: count + (before?.count ?? 0), bytes: bytes + (before?.bytes ?? 0) });
  }
}

const UNKNOWN_QUEUE: QueueView = { count: 0, bodyBytes: 0, firstExpiryAt: Number.POSITIVE_INFINITY, heads: [] };

/**
 * One attempt at deciding a step. Reading what the store did not supply gives a stand-in and spoils the attempt. The
 * rules run on regardless, so that one attempt finds out all that the next will need.
 */
export class Attempt {
  readonly view: View;
  readonly now: number;
  readonly changes: Changes = {
    topology: new Map(),
    purged: [],
    contents: [],
    removed: [],
    added: [],
    memos: new Map(),
  };
  spoiled = false;
  readonly #wants: Wants;

  constructor(view: View, wants: Wants) {
    this.view = view;
    this.now = view.now;
    this.#wants = wants;
  }

  queue(id: QueueId): QueueView {
    const queue = this.view.queue(id);
    if (queue) return queue;
    this.#wants.addHeads(id, { count: 0, bytes: 0 });
    this.spoiled = true;
    return UNKNOWN_QUEUE;
  }

  /** Asks for `count` heads in all. Says whether another attempt will be made, which it is not if that was asked before. */
  wantHeads(id: QueueId, count: number): boolean {
    const asked = this.#wants.queues.get(id) ?? { count: 0, bytes: 0 };
    if (asked.count >= count && asked.bytes >= STEP.heads.bytes) return false;
    this.#wants.queues.set(id, { count: Math.max(count, asked.count), bytes: STEP.heads.bytes });
    this.spoiled = true;
    return true;
  }

  setMemo(name: string, memo: Omit<Memo, 'name'> | undefined): void {
    this.memo(name);
    this.changes.memos.set(name, memo && { name, ...memo });
  }

  memo(name: string): Memo | undefined {
    if (this.changes.memos.has(name)) return this.changes.memos.get(name);
    if (this.view.memos.has(name)) return this.view.memos.get(name);
    const due = this.view.dueMemos.find((memo) => memo.name === name);
    if (due) return due;
    this.#wants.memos.add(name);
    this.spoiled = true;
    return undefined;
  }
}
