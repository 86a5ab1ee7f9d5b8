import { connect } from '../../../src/client/index.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../support/broker.ts';

const CUSTOMERS = ['Ada Moreno', '王小明', 'Kofi Mensah', '李华', 'Noor Haddad', 'Yuki Sato'];
const DEAD = { 'x-dead-letter-exchange': 'shop.dead' };
const QUEUES = {
  'orders.timeouts': { ...DEAD, 'x-retry-delays': ['10s', '1m', '10m'] },
  'orders.paid': DEAD,
  'emails.reminders': { 'x-message-ttl': DAY },
  'subscriptions.renewals': DEAD,
  'webhooks.outgoing': { ...DEAD, 'x-max-length': 10_000 },
  'webhooks.wait': {
    'x-message-ttl': 5 * MINUTE,
    'x-dead-letter-exchange': '',
    'x-dead-letter-routing-key': 'webhooks.outgoing',
  },
  'shop.dead-letters': {},
  'shop.unrouted': {},
};

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
/** Spread over 0 to 1, and the same in every run. */
const scatter = (index) => (index * 0.618_033_988_75) % 1;
const json = (value) => ({ body: JSON.stringify(value), contentType: 'application/json' });
const order = (id) => json({ orderId: id, customer: CUSTOMERS[id % 6], total: 19.5 + ((id * 37) % 400), items: 2 });

/**
 * A shop, with messages in every state, dead letters, recurring schedules, history and a consumer. `order:42` is due in
 * 25 minutes. The users are ann (administrator), mona (monitoring) and checkout (`orders.*`). It moves the clock 5 s.
 */
export async function seed(broker) {
  const tarry = connect(`http://guest:guest@127.0.0.1:${broker.server.httpPort}`);
  await tarry.admin.tracing.put({ enabled: true });
  await declare(broker);
  await addTrouble(broker, tarry);
  await addFuture(tarry);
  await broker.addUser('ann', { '/': '.*' }, ['administrator']);
  await broker.addUser('mona', {}, ['monitoring']);
  await broker.addUser('checkout', { '/': { write: '^orders\\.', read: '^orders\\.' } });
  await tarry.admin.tokens.create({ user: 'checkout', description: 'Checkout service', expiresIn: '90d' });
  const definition = { 'max-length': 100_000 };
  await tarry.admin.policies.put('bounded-emails', { pattern: '^emails\\.', applyTo: 'queues', definition });
  await tarry.close();
  await broker.idle();
}

async function declare(broker) {
  const channel = await broker.channel();
  await channel.assertExchange('shop.dead', 'fanout');
  await channel.assertExchange('shop.fallback', 'fanout');
  await channel.assertExchange('shop.events', 'topic', { alternateExchange: 'shop.fallback' });
  await channel.assertExchange('shop.delayed', 'x-delayed-message', { arguments: { 'x-delayed-type': 'topic' } });
  for (const [name, rules] of Object.entries(QUEUES)) await channel.assertQueue(name, { arguments: rules });
  await channel.bindQueue('shop.dead-letters', 'shop.dead', '');
  await channel.bindQueue('shop.unrouted', 'shop.fallback', '');
  await channel.bindQueue('orders.paid', 'shop.events', 'order.paid');
  await channel.bindQueue('webhooks.outgoing', 'shop.events', 'order.*');
  await channel.bindQueue('emails.reminders', 'shop.delayed', 'email.#');
  await channel.prefetch(5);
  await channel.consume('orders.paid', () => {}, { consumerTag: 'fulfilment-1' });
}

/** What is ready, leased, parked and dead. */
async function addTrouble(broker, tarry) {
  const sms = { exchange: 'shop.delayed', routingKey: 'sms.delivery', delay: SECOND };
  await tarry.scheduleBatch([
    ...times(18, (n) => ({ exchange: 'shop.events', routingKey: 'order.paid', delay: 4990 - n, ...order(900 + n) })),
    ...times(7, (n) => ({ ...sms, key: `sms:${310 + n}`, ...order(310 + n) })),
    ...times(3, (n) => ({ queue: 'coupons.expiry', key: `coupon:${n + 1}`, delay: SECOND, body: `SPRING-${n + 1}` })),
    ...times(4, (n) => ({ queue: 'orders.timeouts', key: `order:${n + 1}`, delay: SECOND, ...order(n + 1) })),
  ]);
  await broker.advance(SECOND);
  await tarry.nack('orders.timeouts', await tarry.receive('orders.timeouts', { max: 4 }), { deadLetter: true });
  await broker.advance(4 * SECOND);
}

async function addFuture(tarry) {
  const timeout = (id, delay) => ({ queue: 'orders.timeouts', key: `order:${id}`, delay, ...order(id) });
  await tarry.scheduleBatch([
    { ...timeout(42, 15 * MINUTE), headers: { 'trace-id': '4bf92f3577b34da6', region: 'eu-west' } },
    ...times(240, (n) => timeout(1000 + n, Math.round(MINUTE + scatter(n) ** 1.5 * 55 * MINUTE))),
    ...times(300, (n) => ({
      exchange: 'shop.delayed',
      routingKey: 'email.cart',
      key: `cart:${5000 + n}`,
      delay: Math.round(HOUR + scatter(n) * scatter(n * n) * 23 * HOUR),
      ...json({ cartId: 5000 + n, template: 'abandoned-cart' }),
    })),
    ...times(400, (n) => ({
      queue: 'subscriptions.renewals',
      key: `renewal:${7000 + n}`,
      delay: n % 5 === 0 ? 31 * DAY : Math.round(DAY + scatter(n) * 38 * DAY),
      ...json({ subscriptionId: 7000 + n, plan: n % 3 === 0 ? 'team' : 'personal' }),
    })),
  ]);
  await tarry.reschedule({ key: 'order:42' }, { delay: '25m' });
  const digest = { queue: 'emails.reminders', ...json({ template: 'daily-digest' }) };
  await tarry.schedules.put('daily-digest', { cron: '0 9 * * 1-5', timezone: 'Asia/Shanghai', message: digest });
  await tarry.schedules.put('stock-sync', { every: '15m', message: { queue: 'webhooks.outgoing', body: 'sync' } });
}
