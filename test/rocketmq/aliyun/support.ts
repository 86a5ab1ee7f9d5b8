import { MessageProperties, MQClient } from '@aliyunmq/mq-http-sdk';
import { expect, vi } from 'vitest';
import { startBroker } from '../../support/broker.ts';

/** A broker, and Alibaba's Node SDK pointed at it. In a cluster, consumers use the other node. */
export async function startAliyun(settings = {}) {
  const broker = await startBroker({ aliyunPort: 0, ...settings });
  const clientOf = (node, { id = 'guest', secret = 'guest' } = {}) =>
    new MQClient(`http://127.0.0.1:${node.aliyunPort}`, id, secret);
  const other = () => broker.peer ?? broker.server;
  const aliyun = {
    broker,
    client: (key) => clientOf(broker.server, key),
    producer: ({ ns = '', topic = 'orders', key, node = broker.server } = {}) =>
      clientOf(node, key).getTransProducer(ns, topic, 'GID_shop'),
    checker: (options) => aliyun.producer({ ...options, node: other() }),
    consumer: (group = 'billing', { ns = '', topic = 'orders', tag, key } = {}) =>
      clientOf(other(), key).getConsumer(ns, topic, group, tag),
    send: async (body, { tag, properties = {}, ...options } = {}) =>
      (await aliyun.producer(options).publishMessage(body, tag, propertiesOf(properties))).body,
    /** All that `method` gives at this moment. */
    async take(from = aliyun.consumer(), method = 'consumeMessage') {
      await broker.idle();
      return from[method](16).then(
        ({ body }) => body,
        (error) => (error.Code === 'MessageNotExist' ? [] : Promise.reject(error)),
      );
    },
    /** Resolves once the poll that `start` begins is waiting in the broker. */
    async polling(start) {
      const after = vi.spyOn(broker.networkClock, 'after');
      const answer = start().catch((error) => error);
      await vi.waitFor(() => expect(after).toHaveBeenCalledWith(30_000, expect.anything()), {
        interval: 2,
        timeout: 9000,
      });
      after.mockRestore();
      await broker.idle();
      return { answer };
    },
  };
  return aliyun;
}

const SETTERS = { key: 'messageKey', at: 'startDeliverTime', shard: 'shardingKey', check: 'transCheckImmunityTime' };

function propertiesOf(given) {
  const properties = new MessageProperties();
  for (const [name, value] of Object.entries(given)) {
    if (name in SETTERS) properties[SETTERS[name]](value);
    else properties.putProperty(name, value);
  }
  return properties;
}

export const bodies = (messages) => messages.map(({ MessageBody }) => MessageBody);
export const handles = (messages) => messages.map(({ ReceiptHandle }) => ReceiptHandle);
export const failure = (Code, text = '') => ({ Code, message: expect.stringContaining(text) });
