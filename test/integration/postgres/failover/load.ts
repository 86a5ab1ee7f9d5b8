import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { connect, http, statsOf, until } from './nodes.ts';

const QUEUE = 'load';
const BURST = 10;
const PACE_MS = 40;
const MESSAGES_MAX = 50_000;

/**
 * Every node gets a publisher, a canceller of what the next node took, and a consumer, all writing in one ledger.
 * No message is sent twice, so a second copy can only be the cluster's doing.
 */
export async function startLoad(nodes) {
  const ledger = new Map();
  const served = nodes.map(() => ({ confirmed: 0, delivered: 0 }));
  const toCancel = nodes.map(() => []);
  let sending = true;
  let consuming = true;
  onTestFinished(() => {
    sending = consuming = false;
  });
  expect((await http(nodes[0], 'PUT', `/v1/queues/${QUEUE}`, {})).status).toBe(200);

  const repeat = async (goOn, action) => {
    while (goOn())
      await action()
        .catch(() => {})
        .then(() => sleep(PACE_MS));
  };
  const schedule = async (client, index) => {
    const number = ledger.size;
    const delayMs = (number * 37) % 800;
    const entry = { key: `m${number}`, notBefore: Date.now() + delayMs, deliveries: [] };
    ledger.set(entry.key, entry);
    const headers = { 'x-deliver-in': `${delayMs}ms`, 'x-schedule-key': entry.key };
    entry.confirmed = await client.send(QUEUE, entry.key, { headers });
    if (!entry.confirmed) throw new Error('not confirmed');
    served[index].confirmed++;
    if (number % 7 === 0) toCancel[(index + 1) % nodes.length].push(entry);
  };
  const publish = async (node, index) => {
    const client = await connect(node);
    while (sending && ledger.size < MESSAGES_MAX) {
      await Promise.all(Array.from({ length: BURST }, () => schedule(client, index)));
      await sleep(PACE_MS);
    }
  };
  const cancel = async (node, index) => {
    const entry = toCancel[index].pop();
    if (!entry) return;
    entry.cancel = 'unknown';
    const response = await http(node, 'DELETE', `/v1/keys/${entry.key}`).catch((error) => {
      entry.unanswered = error.name === 'TimeoutError';
      throw error;
    });
    await response.text();
    entry.cancel = { 204: 'done', 404: 'late' }[response.status] ?? 'unknown';
  };
  const consume = async (node, index) => {
    const { channel, closed } = await connect(node);
    await channel.prefetch(50);
    await channel.consume(QUEUE, (message) => {
      ledger.get(message.content.toString()).deliveries.push({ at: Date.now(), again: message.fields.redelivered });
      served[index].delivered++;
      try {
        channel.ack(message);
      } catch {
        // The connection is closing, and the message will come again.
      }
    });
    await closed;
  };
  const senders = nodes.flatMap((node, index) => {
    void repeat(
      () => consuming,
      () => consume(node, index),
    );
    return [publish, cancel].map((action) =>
      repeat(
        () => sending,
        () => action(node, index),
      ),
    );
  });

  /** Resolves when each of these nodes has confirmed and delivered some more. */
  const flowsThrough = async (some) => {
    const marks = some.map((node) => served[nodes.indexOf(node)]).map((now) => ({ now, before: { ...now } }));
    await until(() => {
      for (const { now, before } of marks) {
        expect(now.confirmed).toBeGreaterThan(before.confirmed + 50);
        expect(now.delivered).toBeGreaterThan(before.delivered);
      }
    });
  };

  /** Lets the load flow through the nodes that are left, then ends it and checks the ledger. */
  const audit = async (left = nodes) => {
    await flowsThrough(left);
    sending = false;
    await Promise.all(senders);
    for (const node of left)
      await until(async () =>
        expect(await statsOf(node)).toMatchObject({ scheduled: 0, ready: 0, leased: 0, parked: 0 }),
      );
    const all = [...ledger.values()];
    const owed = ({ confirmed, cancel }) => confirmed && (cancel === undefined || cancel === 'late');
    expect({
      lost: all.filter((entry) => owed(entry) && entry.deliveries.length === 0),
      // Clocks are read in whole milliseconds.
      early: all.filter(({ deliveries, notBefore }) => deliveries.some(({ at }) => at < notBefore - 1)),
      twice: all.filter(({ deliveries }) => deliveries.filter(({ again }) => !again).length > 1),
      unanswered: all.filter(({ unanswered }) => unanswered),
      despiteCancel: all.filter(({ cancel, deliveries }) => cancel === 'done' && deliveries.length > 0),
    }).toEqual({ lost: [], early: [], twice: [], unanswered: [], despiteCancel: [] });
    expect(all.filter(({ cancel }) => cancel === 'done')).not.toEqual([]);
  };

  await flowsThrough(nodes);
  return { audit };
}
