import { Admin, Consumer, Producer, stringDeserializers, stringSerializers } from '@platformatic/kafka';
import { freePorts, LOOPBACK } from '../../bench/servers/host.ts';
import { kafkaLaunch, QUICK_START } from '../../bench/servers/kafka.ts';
import { Server } from '../../bench/servers/server.ts';
import { FaultProxy } from '../network/proxy.ts';
import { type FarSide, INTAKE, TARGET, type WithFarSide } from './far-side.ts';

export const withKafka: WithFarSide = async (signal, use) => {
  const [port = 0] = await freePorts(1);
  const proxy = await FaultProxy.start({ port });
  try {
    const launch = await kafkaLaunch(signal, { javaFlags: QUICK_START, proxied: { port, advertised: proxy.port } });
    return await Server.with(launch, ({ address }) => withClients(address.port, proxy, use));
  } finally {
    proxy.close();
  }
};

async function withClients<T>(port: number, proxy: FaultProxy, use: (far: FarSide) => Promise<T>): Promise<T> {
  const client = {
    clientId: 'faults',
    bootstrapBrokers: [`${LOOPBACK}:${port}`],
    timeout: 60_000,
    requestTimeout: 60_000,
  };
  const admin = new Admin(client);
  // Order is promised only within a partition.
  for (const [topic, partitions] of [
    [INTAKE, 4],
    [TARGET, 1],
  ] as const) {
    await admin.createTopics({ topics: [topic], partitions, replicas: 1 });
  }
  await admin.close();
  const producer = new Producer({ ...client, serializers: stringSerializers, idempotent: true, retries: 20 });
  const consumer = new Consumer({
    ...client,
    deserializers: stringDeserializers,
    groupId: 'faults',
    maxWaitTime: 200,
    retries: 20,
  });
  const hand = (key: string, value: string, headers: Record<string, string>): Promise<unknown> =>
    producer.send({ messages: [{ topic: INTAKE, key, value, headers }] });
  const url = `kafka://${LOOPBACK}:${proxy.port}`;
  try {
    return await use({
      proxy,
      source: { url, topic: INTAKE, sessionTimeout: '3s' },
      sink: { url, topic: TARGET },
      schedule: (body, dueAt, key) => hand(key, body, { 'x-deliver-at': String(dueAt), 'x-schedule-key': key }),
      cancel: (key) => hand(key, '', { 'x-schedule-cancel': key }),
      async read(arrived) {
        const records = await consumer.consume({ topics: [TARGET], mode: 'earliest', autocommit: false });
        for await (const { value, headers } of records) arrived(value, String(headers.get('x-tarry-id')));
      },
    });
  } finally {
    await Promise.allSettled([producer.close(true), consumer.close(true)]);
  }
}
