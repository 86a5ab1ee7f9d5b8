import { expect, vi } from 'vitest';
import { parseBridges } from '../../../src/config/bridges.ts';
import { startBroker } from '../../support/broker.ts';

export const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 10 });
export const bodiesOf = (messages) => messages.map(({ content }) => content.toString());
export const numbers = (count) => Array.from({ length: count }, (_, index) => String(index));

export function bridged({ sinks = {}, sources = {}, ...settings }) {
  const [parsedSinks, parsedSources] = [sinks, sources].map((each) => parseBridges(JSON.stringify(each)));
  return startBroker({ sinks: parsedSinks, sources: parsedSources, ...settings });
}

export async function statusOf(broker, name, { broker: node } = broker.server) {
  return (await node.bridges(node.internalLogin('guest'))).find((status) => status.name === name);
}

export const untilState = (broker, name, state) =>
  until(async () => expect(await statusOf(broker, name)).toMatchObject({ state }));

/** Lets the pauses between attempts pass. The clock stands while the bridge works, so that nothing times out. */
export function retrying(broker, name, check) {
  return until(async () => {
    if ((await statusOf(broker, name))?.state !== 'running') broker.networkClock.advance(100);
    return check();
  });
}

/** Resolves when RabbitMQ has confirmed them all. Each is a body, or a body and options. */
export function publishAll(channel, exchange, routingKey, messages, common = {}) {
  for (const [body, options] of messages.map((message) => [message].flat())) {
    channel.publish(exchange, routingKey, Buffer.from(body), { ...common, ...options });
  }
  return channel.waitForConfirms();
}

/** Empties a queue. */
export async function drain(channel, queue) {
  const messages = [];
  const { messageCount } = await channel.checkQueue(queue);
  const { consumerTag } = await channel.consume(queue, (message) => messages.push(message), { noAck: true });
  await until(() => expect(messages.length).toBeGreaterThanOrEqual(messageCount));
  await channel.cancel(consumerTag);
  return messages;
}

export async function parkedIn(broker, vhost = '/') {
  const { items } = await broker.session(vhost).control.list({ state: 'parked' }, { limit: 100 });
  return Object.fromEntries(items.map((item) => [item.content.body.toString('utf8', 0, 20), item]));
}

/** Waits until Tarry holds nothing but this many parked messages. */
export const settled = (broker, name, parked = 0) =>
  retrying(broker, name, async () =>
    expect(await broker.counts()).toEqual({ scheduled: 0, ready: 0, leased: 0, parked }),
  );
