import type { Leased, QueueId } from '../message/entry.ts';
import type { Message } from '../message/journey.ts';
import type { DeliveryCounts } from '../message/present.ts';
import { Window } from './window.ts';

/** A message that this node has handed out. It holds no content, so a worker may keep it for hours. */
export class Lease {
  readonly entry: Leased;
  #windows: readonly Window[];

  constructor(entry: Leased, windows: readonly Window[] = []) {
    this.entry = entry;
    this.#windows = windows;
  }

  /** Gives the lease's place in its consumer's prefetch back, once. */
  vacate(): void {
    for (const window of this.#windows) window.giveBack(1);
    this.#windows = [];
  }
}

/** The receiver calls `present` on it, so that what that makes is garbage a moment later and never outlives a sync. */
export interface Delivery extends Message, DeliveryCounts {
  readonly lease: Lease;
  readonly redelivered: boolean;
}

/** The protocol's end of a consumer. */
export interface Receiver {
  /** Each counts unsettled deliveries. */
  readonly prefetch: readonly Window[];
  /** Counts content bytes. The receiver gives back `lease.entry.ref.bytes` when a delivery has left its memory. */
  readonly outlet: Window;
  /** The receiver must settle every lease, also one that comes after it has stopped. */
  deliver(delivery: Delivery): void;
  /** The queue is gone. No delivery follows. */
  cancelled(): void;
}

/** A consumer on this node. It gets nothing until it is started, so that its client hears of it first. */
export class Consumer {
  readonly id: string;
  readonly queue: QueueId;
  readonly receiver: Receiver;
  readonly wake: () => void;
  /** Has room only while it holds no lease. Counted where a queue has a single active consumer, for the handover. */
  readonly idle: Window = new Window(1);
  /** Orders the round-robin. */
  lastServed = 0;
  #state: 'new' | 'running' | 'stopped' = 'new';

  constructor({ id, queue }: { id: string; queue: QueueId }, receiver: Receiver, wake: () => void) {
    this.id = id;
    this.queue = queue;
    this.receiver = receiver;
    this.wake = wake;
  }

  get running(): boolean {
    return this.#state === 'running';
  }

  get stopped(): boolean {
    return this.#state === 'stopped';
  }

  start(): void {
    if (this.#state !== 'new') return;
    this.#state = 'running';
    for (const window of this.#windows()) window.users.add(this);
    this.wake();
  }

  /** Deliveries that were decided before this still arrive. */
  stop(): void {
    this.#state = 'stopped';
    for (const window of this.#windows()) window.users.delete(this);
  }

  #windows(): Window[] {
    return [...this.receiver.prefetch, this.receiver.outlet, this.idle];
  }
}
