import { onTestFinished } from 'vitest';
import { connect } from '../../../src/client/index.ts';
import { startBroker } from '../../support/broker.ts';
import { eventually, LIBRARIES, sharedJvm } from '../../support/rocketmq.ts';

const TICK_MS = 5;

export const EMBEDDED = LIBRARIES.map((library) => ({ library, store: 'embedded' }));
/** Every library on the embedded store, and this one on PostgreSQL too. */
export const withPostgres = (library) => [...EMBEDDED, { library, store: 'PostgreSQL' }];

export const clientOf = ({ httpPort }) => connect(`http://guest:guest@127.0.0.1:${httpPort}`);
/** The settings for an orderly consumer. */
export const quickRetries = (library) => ({
  [library === 'ons' ? 'suspendTimeMillis' : 'suspendCurrentQueueTimeMillis']: 20,
});
export const bodiesOf = (messages) => messages.map(({ body }) => body);

/**
 * A broker on the manual clock, and a library's clients. Unless they are told otherwise, they use the topic `orders`
 * and the consumer group `billing`. On PostgreSQL, producers go to one node and consumers to the other.
 */
export async function start({ library, store, ...settings }) {
  const [jvm, broker] = await Promise.all([
    sharedJvm(library),
    startBroker({ cluster: store === 'PostgreSQL', rocketmqPort: 0, ...settings }),
  ]);
  // The clients keep real time, so their polls must too.
  let frozen = false;
  const ticking = setInterval(() => frozen || broker.networkClock.advance(TICK_MS), TICK_MS);
  onTestFinished(() => clearInterval(ticking));
  const group = async (name = 'billing', topic = 'orders') => {
    await broker.idle();
    return broker.session().topics.group(topic, name);
  };
  return {
    jvm,
    broker,
    group,
    /** From here until `thaw`, no pull is answered for lack of messages. */
    freeze() {
      frozen = true;
    },
    thaw() {
      frozen = false;
    },
    get tarry() {
      return clientOf(broker.server);
    },
    producer: (options) => jvm.producer(broker.server, options),
    consumer: (options) => jvm.consumer(broker.peer ?? broker.server, options),
    /** Waits until the consumer group has these counts. */
    reach: (counts, ...names) => eventually(() => group(...names)).toMatchObject(counts),
    /** What a new consumer group would be given, as the HTTP API shows it. */
    async released(topic = 'orders') {
      const queue = `${topic}@witness`;
      await broker.session().topics.putGroup(topic, 'witness');
      await broker.idle();
      const messages = await clientOf(broker.server).receive(queue, { max: 100 });
      await clientOf(broker.server).ack(queue, messages);
      return messages;
    },
  };
}
