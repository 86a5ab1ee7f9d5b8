import { MQClient } from '@aliyunmq/mq-http-sdk';
import { expect, test } from 'vitest';
import { startBroker } from '../../support/broker.ts';
import { certificates } from '../operating/certificates.ts';

test("Alibaba's SDK sends and consumes over TLS, with no plain port", async () => {
  const { issue, authority } = await certificates();
  const { cert: tlsCert, key: tlsKey } = issue('broker');
  const { server } = await startBroker({ tlsCert, tlsKey, amqpsPort: 0, httpsPort: 0, aliyunTlsPort: 0 });
  expect(server.aliyunPort).toBeUndefined();
  const client = new MQClient(`https://127.0.0.1:${server.aliyunTlsPort}`, 'guest', 'guest');
  // The SDK has no setting for an authority, but hands these options to its HTTP library.
  const request = client.request.bind(client);
  client.request = (method, path, type, body, options) =>
    request(method, path, type, body, { ...options, ca: authority.pems.cert });
  await client.getProducer('', 'orders').publishMessage('order 42');
  const { body } = await client.getConsumer('', 'orders', 'billing').consumeMessage(1, 30);
  expect(body).toMatchObject([{ MessageBody: 'order 42' }]);
});
