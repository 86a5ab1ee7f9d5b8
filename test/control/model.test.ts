import amqp from 'amqplib';
import { expect, test } from 'vitest';
import { range } from '../support/client.ts';
import { startTarry } from '../support/process.ts';
import { seededRandom } from '../support/random.ts';
import { listAll, outcomeOf, start, timed } from './setup.ts';

test.each([1, 2, 3, 4])(
  'schedule, replace, cancel, reschedule, release and restart agree with a model (seed %i)',
  async (seed) => {
    const random = seededRandom(seed);
    const client = await start();
    const { clock } = client.broker;
    await client.queue('q');
    /** By key, in the order in which they were last given a time. */
    const pending = new Map();
    const known = [];
    let serial = 0;
    const place = (key, message, delayMs) => {
      pending.delete(key);
      pending.set(key, Object.assign(message, { dueAt: clock.now() + delayMs }));
    };

    /** Updates the model at once, and returns the check of the broker's answer. */
    function act(touched) {
      const key = `k${random.below(12)}`;
      const delayMs = 1 + random.below(40);
      const old = random.chance(0.3) && known.length > 0 ? random.pick(known.slice(-20)) : undefined;
      const target = old ? { id: old.id } : { key };
      const held = old ? pending.get(old.key) === old && old : pending.get(key);
      const kind = random.below(4);
      if (kind < 2) {
        const mode = random.pick(['replace', 'keep']);
        const before = pending.get(key);
        const message = before && mode === 'keep' ? before : { key, body: `m${serial++}` };
        if (message !== before) place(key, message, delayMs);
        const expected = {
          outcome: message === before ? 'kept' : before ? 'replaced' : 'scheduled',
          dueAt: message.dueAt,
        };
        touched.add(key);
        return client.control
          .schedule([timed('q', key, delayMs, { body: message === before ? 'no' : message.body, mode })])
          .then(([answer]) => {
            expect(answer).toMatchObject({ ...expected, id: message.id ?? answer.id });
            if (!message.id) known.push(Object.assign(message, { id: answer.id }));
          });
      }
      // A reschedule of what came in the same step waits for the next, and so has no place in this order.
      if (kind === 2 || touched.has(old?.key ?? key)) {
        if (held) pending.delete(held.key);
        return expect(outcomeOf(client.control.cancel(target))).resolves.toBe(held ? 'ok' : 'not-pending');
      }
      if (held) place(held.key, held, delayMs);
      if (held) touched.add(held.key);
      return expect(outcomeOf(client.control.reschedule(target, { delayMs }))).resolves.toBe(
        held ? 'ok' : 'not-pending',
      );
    }

    for (let round = 0; round < 60; round++) {
      const touched = new Set();
      await Promise.all(range(1 + random.below(7)).map(() => act(touched)));
      if (random.chance(0.1)) await client.restart({ downMs: random.below(15) });
      else await client.advance(random.below(15));
      const inOrder = [...pending.values()].sort((a, b) => a.dueAt - b.dueAt);
      const due = inOrder.filter(({ dueAt }) => dueAt <= clock.now());
      for (const { key } of due) pending.delete(key);
      expect(await client.drain('q')).toEqual(due.map(({ body }) => body));
      const listed = (await listAll(client.control, {}, 5)).map(({ id, key, dueAt, content }) => ({
        id,
        key,
        dueAt,
        body: String(content.body),
      }));
      expect(listed).toEqual(inOrder.slice(due.length));
      expect(await client.counts()).toEqual({ scheduled: pending.size, ready: 0, leased: 0, parked: 0 });
    }
  },
);

test('a cancel that comes in the step in which its message falls due wins', async () => {
  // Another node could have its step first.
  const client = await start({ cluster: false });
  await client.queue('q');
  await client.control.schedule(['a', 'b'].map((key) => timed('q', key, 5)));
  await client.settle();
  client.broker.clock.advance(5);
  await client.control.cancel({ key: 'a' });
  expect(await client.drain('q')).toEqual(['b']);
});

test('in a race with the real clock, each message is either cancelled or delivered, and never both', async () => {
  const connection = await amqp.connect((await startTarry()).url, { noDelay: true });
  const channel = await connection.createConfirmChannel();
  await channel.assertQueue('q');
  const [delivered, notPending] = [[], []];
  channel.on('return', ({ fields }) => notPending.push(fields.routingKey));
  const cancel = (key) => channel.publish('tarry.cancel', key, Buffer.alloc(0), { mandatory: true });

  // The first arrival sets off the cancels, last key first, so that they meet the release head on.
  const keys = range(6000);
  const ended = new Promise((resolve) => {
    const receive = ({ content }) => {
      if (String(content) === 'end') resolve();
      else if (delivered.push(String(content)) === 1) {
        for (const key of keys.toReversed()) cancel(key);
        channel.sendToQueue('q', Buffer.from('end'), { headers: { 'x-deliver-in': 0 } });
      }
    };
    channel.consume('q', receive, { noAck: true });
  });
  const firstDueAt = Date.now() + 1500;
  for (const key of keys) {
    channel.sendToQueue('q', Buffer.from(key), {
      headers: { 'x-schedule-key': key, 'x-deliver-at': firstDueAt + Math.floor(key / 3) },
    });
  }
  await ended;
  await channel.waitForConfirms();
  expect(delivered).toEqual(notPending.toReversed());
  expect(await channel.checkQueue('q')).toMatchObject({ messageCount: 0 });
  await connection.close();
});
