/*
 * The consumer groups of one connection. RocketMQ's clients divide a topic's queues among the members that the broker
 * lists. Here each is told that it is the only one, so it pulls from them all, and the group's own queue shares the
 * work: among any number of members, on any nodes, with nothing to hand over when one joins.
 */
import { Malformed } from '../../core/bytes.ts';
import type { Cancel } from '../../core/clock.ts';
import { Refusal } from '../../core/errors.ts';
import { quote } from '../../core/time/typed.ts';
import { GROUP_DEFAULTS, RETRIES_MAX, type SendBack } from '../../core/topics/types.ts';
import { UNIQUE_KEY } from '../mapping.ts';
import { NotSubscribed, REPLY, REQUEST } from './codes.ts';
import { PULL_WAIT_MS_MAX, QUEUES, SUBSCRIPTIONS_MAX } from './limits.ts';
import type { Link, Reply, Responder } from './link.ts';
import { checksumOf, type Unpacked } from './records.ts';
import { RETRY_PREFIX } from './routes.ts';
import type { Sending } from './sending.ts';
import { requireTopicName, type Wish } from './subscribing.ts';
import { offsetFields, Subscription } from './subscription.ts';
import { type Fields, jsonBody } from './values.ts';
import type { Uncommitted, VirtualQueue } from './virtual-queue.ts';

const PULL_FLAG = { commit: 1, wait: 2 };
/** Time enough to fetch what is ready, for a pull that asks not to wait. */
const SHORT_WAIT_MS = 100;
const IDLE_PULLS_MAX = 2 * SUBSCRIPTIONS_MAX;

export class Consumers {
  readonly #link: Link;
  /** By group, then by topic. */
  readonly #subscriptions = new Map<string, Map<string, Subscription>>();
  /** By group. Undefined until the client has said, which after a lost connection takes up to 30 s. */
  #wishes: Map<string, Wish['topics']> | undefined;
  #clientId = '';
  #count = 0;
  readonly #idlePulls = new Set<Cancel>();
  readonly #ending = new Set<Promise<void>>();

  constructor(link: Link) {
    this.#link = link;
  }

  /** Serves every group that it can, and then rejects if there was one that it could not. */
  async heartbeat(clientId: string, wishes: readonly Wish[]): Promise<void> {
    const before = this.#wishes;
    this.#clientId = clientId;
    this.#wishes = new Map(wishes.map(({ group, topics }) => [group, topics]));
    this.#endUnwanted();
    const failures: unknown[] = [];
    for (const { group, topics } of wishes) {
      if (topics instanceof Error) failures.push(topics);
      else {
        for (const [topic, tags] of topics)
          await this.#subscribe(group, topic, tags).catch((error) => failures.push(error));
        // It may have looked for its queues too early, and would not look again for 20 s.
        const earlier = before?.get(group);
        if (!(earlier instanceof Map && [...topics.keys()].every((topic) => earlier.has(topic))))
          this.#link.tell(REQUEST.membersChanged, { fields: { consumerGroup: group } });
      }
    }
    if (failures.length > 0) throw failures[0];
  }

  async leave(group: string): Promise<void> {
    // Its last pulls may still be on their way, and must not bring it back.
    this.#wishes ??= new Map();
    this.#wishes.set(group, new NotSubscribed(`this client has left the consumer group ${quote(group)}`));
    await Promise.all([...(this.#subscriptions.get(group)?.values() ?? [])].map((it) => it.windDown()));
    this.#end((name) => name === group);
    await Promise.all(this.#ending);
  }

  async release(): Promise<void> {
    this.#wishes = new Map();
    for (const cancel of this.#idlePulls) cancel();
    // After "nothing new" a client would pull again at once, and wait 30 s for a connection that has closed to answer.
    const closing = new NotSubscribed('the broker is closing this connection');
    for (const byTopic of this.#subscriptions.values())
      for (const subscription of byTopic.values()) subscription.failPulls(closing);
    this.#endUnwanted();
    await Promise.all(this.#ending);
  }

  members(group: string): Reply {
    this.#wishOf(group);
    return { body: jsonBody({ consumerIdList: [this.#clientId] }) };
  }

  /** Locks are always granted: it is the broker that lets out one message of a message group at a time. */
  async lock(body: Fields): Promise<Reply> {
    const group = body.text('consumerGroup');
    const locked = body.list('mqSet').map((queue) => ({
      topic: queue.text('topic'),
      brokerName: queue.text('brokerName'),
      queueId: queue.integer('queueId'),
    }));
    for (const topic of new Set(locked.map((queue) => queue.topic))) {
      if (topic.startsWith(RETRY_PREFIX)) continue;
      const subscription = this.#subscriptionOf(group, topic, { resuming: true });
      if (!subscription.orderly) await subscription.use({ ordered: true });
      subscription.orderly = true;
    }
    return { body: jsonBody({ lockOKMQSet: locked }) };
  }

  unlock(body: Fields): Reply {
    const subscriptions = this.#subscriptions.get(body.text('consumerGroup'));
    for (const queue of body.list('mqSet')) {
      const subscription = subscriptions?.get(queue.text('topic'));
      subscription?.restart(queueIn(subscription, queue));
    }
    return {};
  }

  /** A client asks this when it begins on a queue. */
  readOffset(fields: Fields): Reply {
    const [group, topic] = [fields.text('consumerGroup'), fields.text('topic')];
    if (topic.startsWith(RETRY_PREFIX)) return { fields: { offset: '0' } };
    const subscription = this.#subscriptionOf(group, topic, { resuming: true });
    const queue = queueIn(subscription, fields);
    subscription.restart(queue);
    return { fields: { offset: String(queue.next) } };
  }

  /** One that names nothing here is no fault: a client repeats its offsets after it has lost its connection. */
  commit(fields: Fields): Reply {
    const subscription = this.#subscriptions.get(fields.text('consumerGroup'))?.get(fields.text('topic'));
    subscription?.commit(queueIn(subscription, fields), Number(fields.long('commitOffset')));
    return {};
  }

  pull(fields: Fields, responder: Responder): void {
    const [group, topic] = [fields.text('consumerGroup'), fields.text('topic')];
    const flags = fields.integer('sysFlag', 0);
    const offset = fields.integer('queueOffset');
    const asked = flags & PULL_FLAG.wait ? fields.integer('suspendTimeoutMillis', 0) : 0;
    const waitMs = Math.min(Math.max(asked, SHORT_WAIT_MS), PULL_WAIT_MS_MAX);
    if (topic.startsWith(RETRY_PREFIX)) {
      this.#idle(waitMs, () => responder.reply({ code: REPLY.nothingNew, fields: offsetFields(offset) }));
      return;
    }
    // Only a push consumer in clustering mode commits as it pulls.
    const commit = flags & PULL_FLAG.commit ? Number(fields.long('commitOffset')) : undefined;
    const subscription = this.#subscriptionOf(group, topic, { resuming: commit !== undefined });
    const max = Math.max(1, fields.integer('maxMsgNums', 1));
    subscription.pull(queueIn(subscription, fields), { offset, commit, max, waitMs, responder });
  }

  /** Undefined unless the message is uncommitted here. */
  sendBack(fields: Fields): Promise<Reply> | undefined {
    const offset = Number(fields.long('offset'));
    const level = fields.integer('delayLevel', 0);
    const retriesMax = fields.integer('maxReconsumeTimes', -1);
    for (const subscription of this.#subscriptions.get(fields.text('group'))?.values() ?? []) {
      const queue = subscription.queues.find(({ uncommitted }) => uncommitted.has(offset));
      if (!queue) continue;
      const isSpent = retriesMax >= 0 && (queue.uncommitted.get(offset) as Uncommitted).retries >= retriesMax;
      let how: SendBack = level > 0 ? { level } : 'next-level';
      if (level < 0 || isSpent) how = 'dead-letter';
      const more = retriesMax > GROUP_DEFAULTS.retries ? { retries: Math.min(retriesMax, RETRIES_MAX) } : undefined;
      return subscription.sendBack(queue, offset, how, more).then(() => ({}));
    }
    return undefined;
  }

  /** An orderly client gives up on a message by sending all of it to the retry topic. So does any whose send-back failed. */
  async sendBackInFull({ request, names, topic }: Sending, { properties, body }: Unpacked): Promise<Reply> {
    const { fields } = request;
    const [uniqueKey, checksum] = [properties.get(UNIQUE_KEY), checksumOf(body)];
    const subscriptions = [...(this.#subscriptions.get(topic.slice(RETRY_PREFIX.length))?.values() ?? [])];
    const isSpent = fields.integer(names.retries, 0) >= fields.integer(names.retriesMax, GROUP_DEFAULTS.retries);
    const sent = {
      fields: { msgId: this.#link.here.hex.padEnd(32, '0'), queueId: '0', queueOffset: '0', TRACE_ON: 'false' },
    };
    for (const subscription of subscriptions) {
      for (const queue of subscription.queues) {
        const [offset] =
          [...queue.uncommitted].find(([, it]) => it.uniqueKey === uniqueKey && it.checksum === checksum) ?? [];
        if (offset === undefined) continue;
        await subscription.sendBack(queue, offset, isSpent ? 'dead-letter' : 'next-level');
        return sent;
      }
    }
    // It went back when the earlier connection ended.
    if (subscriptions.some(({ resumed }) => resumed)) return sent;
    throw new Refusal(
      'not-pending',
      `${quote(topic)} takes only a message that this client has pulled and not yet committed`,
    );
  }

  /** A group takes the tags of the latest member to come or change, and does not swing with each heartbeat. */
  async #subscribe(group: string, topic: string, tags: readonly string[]): Promise<void> {
    const subscription = this.#subscriptionOf(group, topic, { resuming: false });
    if (subscription.tags && JSON.stringify(subscription.tags) === JSON.stringify(tags)) return;
    await subscription.use({ tags });
    subscription.tags = tags;
  }

  #wishOf(group: string): Exclude<Wish['topics'], Error> {
    const topics = this.#wishes?.get(group);
    if (topics instanceof Error) throw topics;
    if (!topics) throw new NotSubscribed(`no heartbeat has named the consumer group ${quote(group)} yet`);
    return topics;
  }

  #subscriptionOf(group: string, topic: string, { resuming }: { resuming: boolean }): Subscription {
    const known = this.#subscriptions.get(group)?.get(topic);
    if (known) return known;
    if ((this.#wishes || !resuming) && !this.#wishOf(group).has(topic))
      throw new NotSubscribed(`no heartbeat has subscribed ${quote(group)} to ${quote(topic)} yet`);
    requireTopicName(topic);
    if (this.#count >= SUBSCRIPTIONS_MAX)
      throw new Refusal('limit-exceeded', `a connection may have at most ${SUBSCRIPTIONS_MAX} subscriptions`);
    this.#count++;
    const subscription = new Subscription(this.#link, topic, group);
    this.#subscriptions.set(group, (this.#subscriptions.get(group) ?? new Map()).set(topic, subscription));
    return subscription;
  }

  #endUnwanted(): void {
    this.#end((group, topic) => {
      const topics = this.#wishes?.get(group);
      return topics instanceof Error || !topics?.has(topic);
    });
  }

  #end(isOver: (group: string, topic: string) => boolean): void {
    for (const [group, byTopic] of this.#subscriptions) {
      for (const [topic, subscription] of byTopic) {
        if (!isOver(group, topic)) continue;
        byTopic.delete(topic);
        this.#count--;
        const ending: Promise<void> = subscription.end().finally(() => this.#ending.delete(ending));
        this.#ending.add(ending);
      }
      if (byTopic.size === 0) this.#subscriptions.delete(group);
    }
  }

  #idle(waitMs: number, answer: () => void): void {
    if (this.#idlePulls.size >= IDLE_PULLS_MAX)
      throw new Refusal('limit-exceeded', `at most ${IDLE_PULLS_MAX} pulls may wait on retry topics`);
    const cancel = this.#link.options.networkClock.after(waitMs, () => {
      this.#idlePulls.delete(cancel);
      answer();
    });
    this.#idlePulls.add(cancel);
  }
}

function queueIn({ queues }: Subscription, fields: Fields): VirtualQueue {
  const id = fields.integer('queueId');
  const queue = queues[id];
  if (!queue) throw new Malformed(`there is no queue ${id}: a topic has queues 0 to ${QUEUES - 1}`);
  return queue;
}
