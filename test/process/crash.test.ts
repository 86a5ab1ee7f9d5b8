/*
 * The consumer of `out` never acknowledges, so every run must deliver again all that has ever reached that queue, and
 * a message that was enqueued twice shows twice in one run.
 */
import { watch } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { field, Table } from '../../src/core/message/table.ts';
import { HOUR, START, startBroker } from '../support/broker.ts';
import { startTarry, temporaryDirectory } from '../support/process.ts';
import { message, method, RawClient } from '../support/raw-client.ts';
import { drain, openPublisher, publishConfirmed } from './traffic.ts';

const COUNT = 4500;
const KILL_AT = [1, 600, 1100];
const TO_OUT = Table.of({ 'x-dead-letter-exchange': field.text(''), 'x-dead-letter-routing-key': field.text('out') });

const delayed = (name, value) => ({ headers: Table.of({ [name]: field.integer(value) }) });

/** Each says how a message is sent, and before when it must not arrive. */
const SCENARIOS = {
  publishing: (index, now) => {
    const delayMs = [0, 300, HOUR][index % 3];
    return { queue: 'out', notBefore: now + delayMs, properties: delayMs ? delayed('x-deliver-in', delayMs) : {} };
  },
  release: (_, __, burstAt) => ({ queue: 'out', notBefore: burstAt, properties: delayed('x-deliver-at', burstAt) }),
  expiry: (_, now, burstAt) => {
    const ttlMs = Math.max(1, burstAt - now);
    return { queue: 'waiting', notBefore: now + ttlMs, properties: { expiration: `${ttlMs}` } };
  },
  rejection: (_, now) => ({ queue: 'work', notBefore: now, properties: {} }),
};

class Ledger {
  faults = [];
  /** Bodies, each of which is `round index notBefore`. */
  confirmed = new Set();
  #everSeen = new Set();
  #seenInRun = new Set();

  startRun() {
    this.#seenInRun = new Set();
  }

  arrived({ body, redelivered }, now) {
    const id = `${body}`;
    if (now < notBeforeOf(id)) this.faults.push(`early: ${id}`);
    if (this.#seenInRun.has(id)) this.faults.push(`enqueued twice: ${id}`);
    if (this.#everSeen.has(id) && !redelivered) this.faults.push(`repeat not marked: ${id}`);
    this.#seenInRun.add(id);
    this.#everSeen.add(id);
    return id;
  }

  missingBy(instant) {
    return new Set([...this.confirmed].filter((id) => notBeforeOf(id) <= instant && !this.#seenInRun.has(id)));
  }
}

const notBeforeOf = (id) => Number(id.split(' ')[2]);

async function consume(port, queue, onDelivery) {
  const client = await RawClient.open(port);
  await client.call(1, 'basic.consume', { queue });
  const read = async () => {
    for (let got = await client.next(); got; got = await client.next()) onDelivery(got, client);
  };
  return { ended: read() };
}

async function startRun(data, ledger) {
  const tarry = await startTarry({ data });
  const publisher = await openPublisher(tarry.amqpPort);
  for (const queue of ['out', 'waiting', 'work']) {
    await publisher.call(1, 'queue.declare', {
      queue,
      durable: true,
      arguments: queue === 'out' ? Table.EMPTY : TO_OUT,
    });
  }
  ledger.startRun();
  const overdue = ledger.missingBy(Date.now());
  const run = { tarry, publisher, onArrival: () => {} };
  const consumers = [
    await consume(tarry.amqpPort, 'out', (delivery) => {
      const id = ledger.arrived(delivery, Date.now());
      overdue.delete(id);
      run.onArrival(id);
    }),
    await consume(tarry.amqpPort, 'work', ({ deliveryTag }, client) => {
      client.write(method(1, 'basic.reject', { deliveryTag }));
    }),
  ];
  run.ended = Promise.all(consumers.map(({ ended }) => ended));
  // Nothing is published meanwhile, so the start alone must bring them.
  await expect.poll(() => overdue.size, { timeout: 20_000, message: 'overdue messages that never came' }).toBe(0);
  return run;
}

test.for(Object.keys(SCENARIOS))(
  'SIGKILL during %s loses, hurries and doubles nothing',
  { timeout: 90_000 },
  async (name) => {
    const data = await temporaryDirectory();
    const ledger = new Ledger();
    for (const [round, killAt] of KILL_AT.entries()) {
      const run = await startRun(data, ledger);
      const progress = (count) => void (count >= killAt && run.tarry.kill());
      let arrivals = 0;
      if (name !== 'publishing') run.onArrival = (id) => id.startsWith(`${round} `) && progress(++arrivals);

      const ids = [];
      const burstAt = Date.now() + 500;
      const make = (index) => {
        const { queue, notBefore, properties } = SCENARIOS[name](index, Date.now(), burstAt);
        ids.push(`${round} ${index} ${notBefore}`);
        return message(1, queue, ids[index], { properties });
      };
      // The first kill follows a confirm at once. The others follow the next write of bodies, to land inside a commit.
      let watcher;
      const onConfirmed = (count) => {
        if (name !== 'publishing' || count < killAt) return;
        if (round === 0) progress(count);
        else watcher ??= watch(join(data, 'bodies'), () => progress(count)).unref();
      };
      const { confirmed } = await publishConfirmed(run.publisher, make, { count: COUNT, window: 1000, onConfirmed });
      for (const id of ids.slice(0, confirmed)) ledger.confirmed.add(id);
      expect(await run.tarry.exited).toEqual({ code: null, signal: 'SIGKILL' });
      watcher?.close();
      await run.ended;
    }
    const last = await startRun(data, ledger);
    await last.tarry.kill();
    await last.ended;

    // A broker on a manual clock brings out what is still scheduled.
    const broker = await startBroker({ data });
    const end = Math.max(START, Date.now() + 2 * HOUR);
    await broker.advance(end - START);
    ledger.startRun();
    // What a crash left in `work` was never confirmed, or it would have been waited for.
    for (const delivery of await drain(broker.server.amqpPort, 'out')) ledger.arrived(delivery, end);

    expect(ledger.confirmed.size).toBeGreaterThanOrEqual(KILL_AT.at(-1));
    expect([...ledger.missingBy(end)].slice(0, 10), 'lost').toEqual([]);
    expect(ledger.faults.slice(0, 10)).toEqual([]);
    expect(await broker.counts()).toMatchObject({ scheduled: 0, leased: 0, parked: 0 });
  },
);
