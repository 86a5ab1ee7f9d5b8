import { once } from 'node:events';
import { startBroker } from '../../support/broker.ts';
import { startLink } from '../../support/link.ts';
import { rabbitVhost } from '../../support/rabbitmq.ts';
import { method, RawClient } from '../../support/raw-client.ts';

export const delay = (ms, headers = {}) => ({ headers: { 'x-delay': ms, ...headers } });
export const declareDelayed = (channel, name, type = 'direct') =>
  channel.assertExchange(name, 'x-delayed-message', { arguments: { 'x-delayed-type': type } });

export function publish(channel, exchange, key, body, options = {}) {
  return new Promise((resolve, reject) => {
    channel.publish(exchange, key, Buffer.from(body), options, (error) => (error ? reject(error) : resolve()));
  });
}

/** Tarry in front of a vhost that has the delayed exchange `later`, which leads to the queue `jobs` by the key `k`. */
export async function startFront({ linked = false, ...settings } = {}) {
  const rabbit = await rabbitVhost();
  const link = linked ? await startLink(rabbit) : undefined;
  const broker = await startBroker({ frontPort: 0, frontUpstream: rabbit.urlOf({ port: link?.port }), ...settings });
  const directConnection = await rabbit.connect();
  const direct = await rabbit.channel(directConnection);
  const connect = (login, node = broker.server) => rabbit.connect({ ...login, port: node.frontPort });
  const open = async (login, node) => rabbit.channel(await connect(login, node));

  const channel = await open();
  await declareDelayed(channel, 'later');
  await channel.assertQueue('jobs');
  await channel.bindQueue('jobs', 'later', 'k');

  return {
    rabbit,
    link,
    broker,
    /** A channel on RabbitMQ itself. */
    direct,
    channel,
    connect,
    open,
    scheduled: async () => (await broker.counts()).scheduled,
    ready: async (queue = 'jobs') => (await direct.checkQueue(queue)).messageCount,

    /** Waits for the next messages of a queue. */
    async take(count, queue = 'jobs') {
      const messages = [];
      const consumer = await rabbit.channel(directConnection);
      await consumer.prefetch(count);
      await new Promise((resolve) => consumer.consume(queue, (one) => messages.push(one) === count && resolve()));
      await consumer.cancel(messages[0].fields.consumerTag);
      consumer.ackAll();
      await consumer.close();
      return messages;
    },

    /** The error that `action` closes a new channel with. Its connection must still work. */
    async refusal(action, connection = undefined) {
      const on = connection ?? (await connect());
      const doomed = await rabbit.channel(on);
      const failed = once(doomed, 'error');
      void Promise.resolve(action(doomed)).catch(() => {});
      const [error] = await failed;
      await (await on.createChannel()).close();
      return error;
    },

    /** Logged in, with channel 1 open. */
    async raw(tune = {}) {
      const { username, password } = new URL(rabbit.url);
      const response = Buffer.from(['', username, password].map(decodeURIComponent).join('\0'));
      const client = await RawClient.connect(broker.server.frontPort);
      await client.greet();
      client.write(method(0, 'connection.start-ok', { response }));
      const { channelMax } = await client.expect('connection.tune');
      client.write(method(0, 'connection.tune-ok', { channelMax, ...tune }));
      await client.call(0, 'connection.open', { vhost: rabbit.vhost });
      await client.call(1, 'channel.open');
      return client;
    },
  };
}
