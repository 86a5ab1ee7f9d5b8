import { startBroker } from './broker.ts';

export const QUORUM = { 'x-queue-type': 'quorum' };

/** A header or argument with a chosen wire type, in amqplib's notation. */
export const typed = (type, value) => ({ '!': type, value });
export const range = (count, from = 0) => Array.from({ length: count }, (_, index) => String(from + index));
export const bodyOf = (message) => message.content.toString();
export const headersOf = (message) => message.properties.headers ?? {};
/** The body, with a star if the message is marked as redelivered. */
export const marked = (message) => bodyOf(message) + (message.fields.redelivered ? '*' : '');
/** The `x-death` history, newest first. */
export const historyOf = (message) =>
  (headersOf(message)['x-death'] ?? []).map(({ queue, reason, count }) => `${queue} ${reason} ${count}`);
/** Queue arguments that send dead letters straight to a queue. */
export const deadTo = (queue) => ({ 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': queue });

const METHODS = {
  'exchange.declare': [40, 10],
  'exchange.delete': [40, 20],
  'queue.declare': [50, 10],
  'queue.bind': [50, 20],
  'queue.purge': [50, 30],
  'queue.delete': [50, 40],
  'basic.qos': [60, 10],
  'basic.consume': [60, 20],
  'basic.cancel': [60, 30],
  'basic.ack': [60, 80],
  'basic.recover': [60, 110],
  'channel.flow': [20, 20],
  'confirm.select': [85, 10],
  'tx.select': [90, 10],
  'tx.commit': [90, 20],
  'tx.rollback': [90, 30],
};
const idOf = (name) => METHODS[name][0] * 0x10000 + METHODS[name][1];

/** Sends a method for which amqplib has no call, and waits for its `-ok`. */
export const call = (channel, name, fields = {}) => channel.rpc(idOf(name), fields, idOf(name) + 1);
/** The same for a method that has no reply. */
export const cast = (channel, name, fields) => channel.sendImmediately(idOf(name), fields);

/** A fresh broker, and a client connected to it. */
export async function startClient(settings = {}) {
  return connectClient(await startBroker(settings));
}

export async function connectClient(broker, path = '') {
  const client = new Client(broker, path);
  await client.connect();
  return client;
}

/** One amqplib connection. What it reports has been waited for, so that a test can assert that nothing came. */
class Client {
  /** Messages that the broker has returned, on any channel. */
  returned = [];
  #path;
  #open = new Set();

  constructor(broker, path) {
    this.broker = broker;
    this.#path = path;
  }

  async connect() {
    this.connection = await this.broker.connect(this.#path);
    this.channel = await this.openChannel({ confirm: true });
  }

  async openChannel({ confirm = false } = {}) {
    const channel = await (confirm ? this.connection.createConfirmChannel() : this.connection.createChannel());
    channel.on('error', (failure) => Object.assign(channel, { failure }));
    channel.on('return', (message) => this.returned.push(message));
    channel.on('close', () => this.#open.delete(channel));
    this.#open.add(channel);
    return channel;
  }

  /** Waits until the broker has acted on all that was sent, and all that it sent in turn has arrived. */
  async settle() {
    // A channel that the broker closes meanwhile keeps the reason as its `failure`.
    const roundTrip = () => Promise.allSettled([...this.#open].map((channel) => channel.checkExchange('amq.direct')));
    await roundTrip();
    await this.broker.idle();
    await roundTrip();
  }

  async advance(durationMs) {
    await this.settle();
    await this.broker.advance(durationMs);
  }

  /** Restarts the broker under the open connection, and connects again. */
  async restart(options) {
    await this.settle();
    await this.broker.restart(options);
    await this.connect();
  }

  async counts() {
    await this.settle();
    return this.broker.counts();
  }

  /** Durable, unless the options say otherwise. */
  queue(name, args = {}, options = {}) {
    return this.channel.assertQueue(name, { ...options, arguments: args });
  }

  exchange(name, type, args = {}, options = {}) {
    return this.channel.assertExchange(name, type, { ...options, arguments: args });
  }

  delayedExchange(name, type = 'direct', args = {}) {
    return this.exchange(name, 'x-delayed-message', { 'x-delayed-type': type, ...args });
  }

  /** Declares a plain queue and binds it. */
  async bind(queue, exchange, key = '', args = {}) {
    await this.queue(queue);
    await this.channel.bindQueue(queue, exchange, key, args);
  }

  /** Resolves to whether the broker confirmed it. */
  publish(exchange, key, body, options = {}) {
    return new Promise((resolve) =>
      this.channel.publish(exchange, key, Buffer.from(body), options, (error) => resolve(!error)),
    );
  }

  /** Publishes one body or several straight to a queue, and throws unless all are confirmed. */
  async send(queue, bodies, options = {}) {
    for (const body of [bodies].flat()) this.channel.sendToQueue(queue, Buffer.from(body), options);
    await this.channel.waitForConfirms();
  }

  /** Takes the first message, unacknowledged. */
  async get(queue, channel = this.channel) {
    await this.settle();
    const message = await channel.get(queue);
    if (!message) throw new Error(`queue '${queue}' is empty`);
    return message;
  }

  /** Takes the first message and rejects it for good. */
  async reject(queue) {
    const message = await this.get(queue);
    this.channel.reject(message, false);
    return message;
  }

  /** Empties a queue, and returns the bodies or whatever else `view` makes of the messages. */
  async drain(queue, view = bodyOf) {
    await this.settle();
    const seen = [];
    for (;;) {
      const message = await this.channel.get(queue, { noAck: true });
      if (!message) return seen;
      seen.push(view(message));
    }
  }

  /** A consumer that must acknowledge, on a channel of its own unless one is given. */
  async consume(queue, { channel: given, prefetch, ...options } = {}) {
    const channel = given ?? (await this.openChannel());
    if (prefetch !== undefined) await channel.prefetch(prefetch);
    let reported = 0;
    const consumer = {
      channel,
      messages: [],
      cancelled: false,
      /** What has arrived since the last call. */
      news: async (view = marked) => {
        await this.settle();
        const fresh = consumer.messages.slice(reported);
        reported += fresh.length;
        return fresh.map(view);
      },
      cancel: () => channel.cancel(consumerTag),
    };
    const receive = (message) => {
      if (message) consumer.messages.push(message);
      else consumer.cancelled = true;
    };
    const { consumerTag } = await channel.consume(queue, receive, options);
    await this.settle();
    return consumer;
  }

  /** Runs `action` on a spare channel. Returns the error that closed it or the connection, as code and text. */
  async refusal(action) {
    const channel = await this.openChannel();
    const thrown = await Promise.resolve(action(channel)).then(
      () => undefined,
      (error) => error,
    );
    await this.settle();
    const failure = channel.failure ?? this.connection.failure;
    if (failure) return `${failure.code} ${/ - (.*)"$/s.exec(failure.message)?.[1]}`;
    if (thrown) throw thrown;
    await channel.close();
    return 'accepted';
  }

  /** The refusal of one publish. */
  publishRefusal(exchange, key, options) {
    return this.refusal((channel) => channel.publish(exchange, key, Buffer.alloc(0), options));
  }

  /** Asking for a queue renews its `x-expires`. */
  async hasQueue(name) {
    await this.settle();
    return !(await this.refusal((channel) => channel.checkQueue(name))).startsWith('404');
  }

  async hasExchange(name) {
    await this.settle();
    return !(await this.refusal((channel) => channel.checkExchange(name))).startsWith('404');
  }
}
