import type { Budget, Changes, LeasePlace, Memo, Needs, QueueView, View } from '../../store/store.ts';
import type { Content, ContentRef } from '../message/content.ts';
import type { Leased, Pending, QueueId, Ready, Seat } from '../message/entry.ts';
import type { Minutes } from './report.ts';

/** Bounds on one step beside the store's `stepSize`, which keep both its memory and the wait of whatever comes next small. */
export const STEP = {
  requestBytes: 8 << 20,
  dueBytes: 8 << 20,
  /** Ready messages claimed for consumers. */
  heads: { count: 2048, bytes: 16 << 20 },
  hungryQueues: 256,
  /** Ready messages dropped from one queue for its length limit. */
  dropsPerQueue: 8192,
  /** Copies made by one part of a step, after which its remaining work waits for the next. */
  copies: 4096,
} as const;

export function noChanges(): Changes {
  return {
    topology: new Map(),
    purged: [],
    contents: [],
    removed: [],
    added: [],
    withdrawn: new Set(),
    memos: new Map(),
    deferred: new Map(),
  };
}

/** What a step needs from the store. It only grows, so deciding again comes to an end. */
export class Wants implements Needs {
  answering = true;
  due: Budget | undefined;
  readonly queues = new Map<QueueId, Budget>();
  readonly headBytes = STEP.heads.bytes;
  readonly contents = new Map<number, ContentRef>();
  readonly memos = new Set<string>();
  readonly keys = new Set<string>();
  readonly ids = new Set<string>();
  readonly leases = new Map<string, LeasePlace>();
  readonly blocked = new Map<string, Seat & { count: number }>();

  addHeads(id: QueueId, { count, bytes }: Budget): void {
    const before = this.queues.get(id);
    this.queues.set(id, {
      count: Math.min(count + (before?.count ?? 0), STEP.dropsPerQueue),
      bytes: bytes + (before?.bytes ?? 0),
    });
  }
}

const UNKNOWN_QUEUE: QueueView = {
  count: 0,
  bodyBytes: 0,
  blocked: 0,
  firstExpiryAt: Number.POSITIVE_INFINITY,
  heads: [],
};

/**
 * One attempt at deciding a step. Reading what the store did not supply gives a stand-in and spoils the attempt. The
 * rules run on regardless, so that one attempt finds out all that the next will need.
 */
export class Attempt {
  readonly view: View;
  readonly now: number;
  readonly changes: Changes = noChanges();
  readonly minutes: Minutes;
  spoiled = false;
  readonly #wants: Wants;

  constructor(view: View, wants: Wants, minutes: Minutes) {
    this.minutes = minutes;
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

  /** A `value` that is a function is called once the step's entries have their numbers. */
  setMemo(name: string, memo: { readonly value: string | (() => string); readonly dueAt: number } | undefined): void {
    this.memo(name);
    this.changes.memos.set(
      name,
      memo && {
        name,
        dueAt: memo.dueAt,
        get value(): string {
          return typeof memo.value === 'string' ? memo.value : memo.value();
        },
      },
    );
  }

  memo(name: string): Memo | undefined {
    if (this.changes.memos.has(name)) return this.changes.memos.get(name);
    return this.#read(this.view.memos, name, () => this.#wants.memos.add(name));
  }

  /** Undefined if it is damaged. */
  content(ref: ContentRef): Content | undefined {
    return this.#read(this.view.contents, ref.address, () => this.#wants.contents.set(ref.address, ref));
  }

  pendingByKey(key: string): Pending | undefined {
    return this.#read(this.view.keys, key, () => this.#wants.keys.add(key));
  }

  pendingById(id: string): Pending | undefined {
    return this.#read(this.view.ids, id, () => this.#wants.ids.add(id));
  }

  lease(name: string, place: LeasePlace): Leased | undefined {
    return this.#read(this.view.leases, name, () => this.#wants.leases.set(name, place));
  }

  /** The first `count` or more of a group's blocked entries, from `seq` or from before it. */
  blocked(name: string, { queue, group, seq }: Seat, count: number): readonly Ready[] {
    const asked = this.#wants.blocked.get(name);
    const found = this.view.blocked.get(name);
    if (found && asked && asked.seq <= seq && asked.count >= count) return found;
    this.#wants.blocked.set(name, {
      queue,
      group,
      seq: Math.min(seq, asked?.seq ?? seq),
      count: Math.max(count, asked?.count ?? 0),
    });
    this.spoiled = true;
    return [];
  }

  #read<K, V>(supplied: ReadonlyMap<K, V | undefined>, key: K, want: () => void): V | undefined {
    const value = supplied.get(key);
    if (value === undefined && !supplied.has(key)) {
      want();
      this.spoiled = true;
    }
    return value;
  }
}
