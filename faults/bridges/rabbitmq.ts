import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { LOOPBACK } from '../../bench/servers/host.ts';
import { findRabbitMq, RABBITMQ_SERVER, startRabbitMq } from '../../bench/servers/rabbitmq.ts';
import { Server } from '../../bench/servers/server.ts';
import { connect } from '../cluster/probe.ts';
import { FaultProxy } from '../network/proxy.ts';
import { INTAKE, TARGET, type WithFarSide } from './far-side.ts';

export const withRabbitMq: WithFarSide = (signal, use) =>
  Server.with(
    (site) => startRabbitMq(findRabbitMq(RABBITMQ_SERVER), site, signal),
    async ({ address }) => {
      const { connection, channel, closed, send } = await connect(address);
      for (const queue of [INTAKE, TARGET]) await channel.assertQueue(queue);
      const proxy = await FaultProxy.start({ port: Number(new URL(address.url).port) });
      const url = `amqp://${LOOPBACK}:${proxy.port}?heartbeat=2`;
      const hand = async (body: string, headers: object): Promise<void> =>
        assert(await send(INTAKE, body, { messageId: randomUUID(), headers }), 'RabbitMQ did not confirm');
      try {
        return await use({
          proxy,
          source: { url, queue: INTAKE },
          sink: { url, queue: TARGET },
          schedule: (body, dueAt, key) => hand(body, { 'x-deliver-at': String(dueAt), 'x-schedule-key': key }),
          cancel: (key) => hand('', { 'x-schedule-cancel': key }),
          async read(arrived) {
            await channel.consume(
              TARGET,
              (message) => message && arrived(String(message.content), message.properties.messageId),
              { noAck: true },
            );
            throw await closed;
          },
        });
      } finally {
        await connection.close().catch(() => {});
        proxy.close();
      }
    },
  );
