import { setTimeout as sleep } from 'node:timers/promises';
import { Table } from '../../src/core/message/table.ts';
import { nowMs } from '../clock.ts';
import type { Ledger } from '../ledger.ts';
import type { Connection } from './connection.ts';

/** The most that a quorum queue grants. */
const PREFETCH = 2000;
/** An ack is a log entry to some brokers, so one for each message would measure the acks. */
const ACK_EVERY = 200;
const QOS = { name: 'basic.qos', prefetchSize: 0, prefetchCount: PREFETCH, global: false } as const;

/** Enters a queue's deliveries in a ledger, and acks them in ranges. */
export class Consumer {
  readonly #connection: Connection;
  readonly #ledger: Ledger;
  #receivedTag = 0;
  #ackedTag = 0;
  #onAllArrived: (() => void) | undefined;

  private constructor(connection: Connection, ledger: Ledger) {
    this.#connection = connection;
    this.#ledger = ledger;
    let startedTag = 0;
    connection.listener = {
      onDeliver(deliveryTag) {
        startedTag = deliveryTag;
      },
      onBody: (payload, readAtMs) => {
        // The number is in the first frame, should a broker cut the body into several.
        if (this.#receivedTag === startedTag) return;
        this.#receivedTag = startedTag;
        ledger.arrive(payload.u32(), readAtMs);
      },
      onRead: () => {
        if (this.#receivedTag - this.#ackedTag >= ACK_EVERY) this.#ack();
        if (ledger.arrived === ledger.sent) this.#onAllArrived?.();
      },
    };
  }

  static async start(connection: Connection, ledger: Ledger, queue: string): Promise<Consumer> {
    const consumer = new Consumer(connection, ledger);
    await connection.call(QOS, 'basic.qos-ok');
    const flags = { noLocal: false, noAck: false, exclusive: false, noWait: false };
    await connection.call(
      { name: 'basic.consume', queue, consumerTag: 'bench', ...flags, arguments: Table.EMPTY },
      'basic.consume-ok',
    );
    return consumer;
  }

  /**
   * Waits for all that was sent, giving up when nothing has come for too long after the last due time.
   * Returns when the broker had read the last ack.
   */
  async drain(): Promise<number> {
    const connection = this.#connection;
    const ledger = this.#ledger;
    const allArrived = new Promise<void>((resolve) => {
      this.#onAllArrived = resolve;
    });
    while (ledger.arrived < ledger.sent) {
      const leftMs = Math.max(ledger.lastDueMs, ledger.lastArrivalMs) + connection.patienceMs - nowMs();
      if (leftMs <= 0) break;
      await Promise.race([allArrived, connection.failed, sleep(leftMs, undefined, { ref: false })]);
    }
    if (this.#receivedTag > this.#ackedTag) this.#ack();
    // An ack has no reply, but the reply to the next request on its channel comes after it.
    await connection.call(QOS, 'basic.qos-ok');
    return nowMs();
  }

  #ack(): void {
    this.#ackedTag = this.#receivedTag;
    this.#connection.send({ name: 'basic.ack', deliveryTag: this.#ackedTag, multiple: true });
  }
}
