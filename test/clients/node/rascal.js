// Rascal: its recovery strategies, which forward a failed message to a queue with a TTL and dead-letter it at last.
import rascal from 'rascal';

const deadLettersTo = (queue) => ({ 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': queue });
const config = rascal.withDefaultConfig({
  vhosts: {
    '/': {
      connection: { url: process.env.AMQP_URL },
      exchanges: ['shop', 'delay', 'retry'],
      queues: {
        orders: { options: { arguments: deadLettersTo('dead') } },
        waiting: { options: { arguments: { 'x-message-ttl': 500, 'x-dead-letter-exchange': 'retry' } } },
        dead: {},
      },
      bindings: ['shop[order.#] -> orders', 'delay[delay.short] -> waiting', 'retry[orders.#] -> orders'],
      publications: {
        close: { exchange: 'shop', routingKey: 'order.close' },
        later: { exchange: 'delay', options: { CC: ['delay.short'] } },
      },
      subscriptions: { orders: { queue: 'orders' }, dead: { queue: 'dead' } },
    },
  },
});
const RECOVERY = [{ strategy: 'forward', publication: 'later', attempts: 2, xDeathFix: true }, { strategy: 'nack' }];

const broker = await rascal.BrokerAsPromised.create(config);
const [orders, dead] = await Promise.all([broker.subscribe('orders'), broker.subscribe('dead')]);
let tries = 0;
orders.on('message', (_message, _order, settle) => settle(new Error(`failure ${++tries}`), RECOVERY));
dead.on('message', async ({ fields }, { sentAt }, settle) => {
  console.log(`${fields.routingKey}-after-${tries}-tries`, Date.now() - sentAt);
  await settle();
  await broker.shutdown();
});
await broker.publish('close', { sentAt: Date.now() });
