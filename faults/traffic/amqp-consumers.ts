import type { ConsumeMessage } from 'amqplib';
import { overAmqp } from './amqp.ts';
import { type Client, rest } from './client.ts';
import { QUEUE } from './topology.ts';

const PREFETCH = 200;

/** It holds some deliveries a while, sends some back, and now and then walks away from all that it holds. */
export function consumeOverAmqp(queue: string): Client {
  return overAmqp(async ({ ledger, random, leave }, channel) => {
    const holder = {};
    let open = true;
    channel.on('close', () => {
      open = false;
    });

    const take = async (message: ConsumeMessage | null): Promise<void> => {
      if (!message) return;
      const attempt: number | undefined = message.properties.headers?.['x-attempt'];
      const marked = message.fields.redelivered || (attempt ?? 1) > 1;
      const settle = ledger.deliver(message.content.toString('latin1'), { queue, marked, attempt, holder });
      if (random.chance(0.05)) await rest(random.below(100), leave);
      if (!open || leave.aborted) return;

      // AMQP answers none of these.
      if (!marked && random.chance(0.03)) {
        settle('requeue')('unknown');
        // That queue has a retry delay.
        channel.reject(message, queue !== QUEUE.groups);
      } else if (queue === QUEUE.work) {
        settle('dead-letter')('unknown');
        channel.reject(message, false);
      } else {
        settle('ack')('unknown');
        channel.ack(message);
      }
    };

    await channel.prefetch(PREFETCH);
    // A channel that is closing refuses to settle, and the broker takes the message back.
    await channel.consume(queue, (message) => void take(message).catch(() => {}), { exclusive: queue === QUEUE.lane });
    await rest(random.below(20_000), leave);
    open = false;
  });
}
