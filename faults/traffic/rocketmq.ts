import { createRequire } from 'node:module';
import { LOOPBACK } from '../../bench/servers/host.ts';
import { abortable } from '../../src/client/waiting.ts';
import { REQUEST } from '../../src/rocketmq/remoting/codes.ts';
import { QUEUES } from '../../src/rocketmq/remoting/limits.ts';
import type { Reply, Settle } from '../ledger/ledger.ts';
import { type Client, compose, rest, restBeforeChange, someDelayMs, someDueTime, type Visit } from './client.ts';
import { RemotingLink, recordsIn } from './remoting-link.ts';
import { QUEUE, REMOTING_GROUP, TOPIC, TOPIC_QUEUES } from './topology.ts';
import { consumeOverV1 } from './v1-consumers.ts';
import { decisionOn } from './v1-senders.ts';

const BURST_MAX = 10;
const PULL = { commit: 1, wait: 2 } as const;
const NO_PORT_MS = 60_000;

/** These protocols do not tell a refusal from a failure. */
async function noting<T>(call: Promise<T>, reply: Reply): Promise<T> {
  try {
    const result = await call;
    reply('done');
    return result;
  } catch (error) {
    reply('unknown');
    throw error;
  }
}

/** Sends with a delay, and recalls some. */
export const sendOverRemoting: Client = async (visit) => {
  const { ledger, random, node, leave, cut } = visit;
  if (node.rocketmqPort === undefined) return rest(NO_PORT_MS, leave);
  const link = await RemotingLink.open(node.rocketmqPort, cut);
  const sendOne = async (): Promise<void> => {
    const delayMs = someDelayMs(visit);
    const { message, reply, body } = compose(visit, { queues: TOPIC_QUEUES, delayMs });
    const fields = { a: 'ledger', b: TOPIC, e: random.below(QUEUES), i: `TIMER_DELAY_MS\x01${delayMs}\x02` };
    const sent = await noting(link.call(REQUEST.sendShort, fields, body), reply);
    if (random.chance(0.9)) return;
    await restBeforeChange(visit, message.notBefore);
    const recallHandle = sent.fields.text('recallHandle');
    const recalled = ledger.change(message, { kind: 'cancel' });
    // It fails when it comes too late.
    await noting(link.call(REQUEST.recall, { topic: TOPIC, recallHandle }), recalled).catch(() => {});
  };
  for (let count = 1; await visit.turn(count); count = 1 + random.below(BURST_MAX)) {
    await Promise.all(Array.from({ length: count }, sendOne));
  }
};

/** Pulls from every queue, and commits with the next pull, as a push consumer does. */
export const consumeOverRemoting: Client = async (visit) => {
  const { ledger, node, leave, cut } = visit;
  if (node.rocketmqPort === undefined) return consumeOverV1(QUEUE.remoting)(visit);
  const link = await RemotingLink.open(node.rocketmqPort, cut);
  const consumer = { groupName: REMOTING_GROUP, subscriptionDataSet: [{ topic: TOPIC, subString: '*' }] };
  await link.call(REQUEST.heartbeat, {}, JSON.stringify({ clientID: 'ledger', consumerDataSet: [consumer] }));

  const pullFrom = async (_: unknown, queueId: number): Promise<void> => {
    const queue = { consumerGroup: REMOTING_GROUP, topic: TOPIC, queueId };
    let offset = (await link.call(REQUEST.readOffset, queue)).fields.text('offset');
    let held: Settle[] = [];
    while (!leave.aborted) {
      for (const settle of held) settle('ack')('unknown');
      const terms = { sysFlag: PULL.commit | PULL.wait, maxMsgNums: 32, suspendTimeoutMillis: 3000 };
      const reply = await link.call(REQUEST.pull, { ...queue, ...terms, queueOffset: offset, commitOffset: offset });
      offset = reply.fields.text('nextBeginOffset');
      held = [...recordsIn(reply.body)].map(({ body, properties }) => {
        const attempt = Number(properties.get('x-attempt') ?? 1);
        return ledger.deliver(body, { queue: QUEUE.remoting, marked: attempt > 1, attempt });
      });
    }
  };
  await abortable(Promise.all(Array.from({ length: QUEUES }, pullFrom)), leave);
};

interface AliyunProducer {
  publishMessage(body: string, tag: string, properties: object): Promise<{ body: { ReceiptHandle?: string } }>;
  commit(handle: string): Promise<{ code: number }>;
  rollback(handle: string): Promise<{ code: number }>;
}

interface AliyunSdk {
  MQClient: new (
    endpoint: string,
    id: string,
    secret: string,
  ) => { getTransProducer(instance: string, topic: string, group: string): AliyunProducer };
  MessageProperties: new () => { startDeliverTime(at: number): void; transCheckImmunityTime(seconds: number): void };
}

/** With Alibaba's SDK. Nothing consumes there, since a lease that a crash leaves behind lasts five minutes. */
export const sendOverAliyun: Client = async (visit: Visit) => {
  const { ledger, random, node, leave, cut } = visit;
  if (node.aliyunPort === undefined) return rest(NO_PORT_MS, leave);
  const sdk: AliyunSdk = createRequire(import.meta.url)('@aliyunmq/mq-http-sdk');
  const client = new sdk.MQClient(`http://${LOOPBACK}:${node.aliyunPort}`, 'guest', 'guest');
  const producer = client.getTransProducer('', TOPIC, 'ledger');
  while (await visit.turn(1)) {
    const [at, held] = [someDueTime(visit), random.chance(0.3)];
    const { message, reply, body } = compose(visit, { queues: TOPIC_QUEUES, at, held });
    const properties = new sdk.MessageProperties();
    properties.startDeliverTime(at);
    if (held) properties.transCheckImmunityTime(1);
    const sent = await noting(abortable(producer.publishMessage(body, '', properties), cut), reply);
    if (!held) continue;
    const kind = decisionOn(message);
    const resolved = ledger.change(message, { kind });
    // A handle fails once the first check-back has been made, and then that is answered.
    const ended = await abortable(producer[kind](sent.body.ReceiptHandle ?? ''), cut).catch(() => undefined);
    resolved(ended?.code === 204 ? 'done' : 'unknown');
  }
};
