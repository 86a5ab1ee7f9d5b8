import type { Counts } from '../../store/store.ts';
import { exchange, queue, toCheck } from '../access/rules.ts';
import { byName } from '../admin/description.ts';
import type { Lease } from '../consuming/consumer.ts';
import { Refusal } from '../errors.ts';
import type { Services } from '../services.ts';
import type { Caller } from '../topology/edit.ts';
import { groupsIn, isOrdered, isTopic, type TopicExchange } from '../topology/topic-rules.ts';
import type { Vhost } from '../topology/topology.ts';
import { deleteGroup, deleteTopicAndGroups, isAsAsked, putGroup, requireGroup } from './group-commands.ts';
import { describeGroup, describeTopic } from './listing.ts';
import { checkGroupName, checkTopicName, groupQueueOf } from './names.ts';
import { sendBack } from './send-back.ts';
import { missing, putTopic, requireTopic } from './topic-commands.ts';
import type { GroupChanges, GroupInfo, GroupSettings, SendBack, TopicChanges, TopicInfo, TopicType } from './types.ts';

/** Topics and their consumer groups. Messages are sent to the topic's exchange, and taken from the group's queue. */
export class Topics {
  readonly #services: Services;
  readonly #caller: Caller;
  readonly #creating = new Map<string, Promise<void>>();

  constructor(services: Services, caller: Caller) {
    this.#services = services;
    this.#caller = caller;
  }

  /** From this node's memory, with no check of rights. Undefined if there is no such topic. */
  typeOf(topic: string): TopicType | undefined {
    return this.#services.engine.topology.vhost(this.#caller.vhost).exchanges.get(topic)?.topic?.type;
  }

  /** Likewise, of a consumer group. Here `ordered` is also set for any group of an ordered topic. */
  settingsOf(topic: string, group: string): Omit<GroupSettings, 'tags'> | undefined {
    const found = this.#services.engine.topology.vhost(this.#caller.vhost).queues.get(groupQueueOf(topic, group));
    return found?.group && { ordered: isOrdered(found), retries: found.group.retries };
  }

  /**
   * For each send. If the topic exists it returns nothing, at the cost of one look-up. Otherwise it creates the topic,
   * or rejects with `not-found` where that is switched off. Calls for one topic settle in the order they were made.
   */
  use(topic: string): Promise<void> | undefined {
    // The topic shows before it is durable, and a later send must not overtake those that are waiting for that.
    const waiting = this.#creating.size > 0 ? this.#creating.get(topic) : undefined;
    if (waiting || this.typeOf(topic)) return waiting;
    const created = this.#create(topic).finally(() => this.#creating.delete(topic));
    this.#creating.set(topic, created);
    return created;
  }

  /**
   * For each subscription or poll. It resolves with the group's queue, and takes no step if the group is as asked.
   * Otherwise it changes the group, or creates it and its topic as `use` does.
   */
  async useGroup(topic: string, group: string, changes: GroupChanges = {}): Promise<string> {
    const { engine } = this.#services;
    const caller = this.#caller;
    const name = groupQueueOf(topic, group);
    caller.rights.require('read', queue(name));
    if (isAsAsked(engine.topology.vhost(caller.vhost).queues.get(name), changes)) return name;
    checkGroupName(topic, group);
    await this.use(topic);
    await engine.command((edit) => {
      const vhost = edit.topology.vhost(caller.vhost);
      if (!engine.createsTopics) requireGroup(vhost, topic, group);
      if (!isAsAsked(vhost.queues.get(name), changes)) putGroup(edit, caller, topic, group, changes);
    });
    return name;
  }

  /** Creates or changes it, and says whether it is new. A durable exchange of the type `topic` becomes one. */
  put(topic: string, changes: TopicChanges = {}): Promise<boolean> {
    return this.#services.engine.command((edit) => putTopic(edit, this.#caller, topic, changes));
  }

  /** Likewise. The topic must exist. */
  putGroup(topic: string, group: string, changes: GroupChanges = {}): Promise<boolean> {
    return this.#services.engine.command((edit) => putGroup(edit, this.#caller, topic, group, changes));
  }

  /** With its groups and what it has retained. Its pending messages stay in its lane, as those of any exchange do. */
  delete(topic: string): Promise<void> {
    return this.#services.engine.command((edit) => deleteTopicAndGroups(edit, this.#caller, topic));
  }

  /** With its queue and its dead letters. */
  deleteGroup(topic: string, group: string): Promise<void> {
    return this.#services.engine.command((edit) => deleteGroup(edit, this.#caller, topic, group));
  }

  /** Those that the user may see, by name. */
  async list(): Promise<TopicInfo[]> {
    const { rights } = this.#caller;
    const { vhost, counts } = await this.#look();
    const topics = [...vhost.exchanges.values()].filter(isTopic).filter((topic) => rights.maySee(topic));
    return this.#describe(topics, vhost, counts).sort(byName);
  }

  async get(topic: string): Promise<TopicInfo> {
    this.#caller.rights.requireSee(exchange(topic));
    const { vhost, counts } = await this.#look();
    return this.#describe([requireTopic(vhost, topic)], vhost, counts)[0] as TopicInfo;
  }

  async group(topic: string, group: string): Promise<GroupInfo> {
    this.#caller.rights.requireSee(queue(groupQueueOf(topic, group)));
    const { vhost, counts } = await this.#look();
    return describeGroup(requireGroup(vhost, topic, group), counts);
  }

  /** Ends a consumer's lease, in place of `Session.settle`. If it is refused, the lease is still the caller's to settle. */
  async sendBack(lease: Lease, how: SendBack): Promise<void> {
    if (typeof how === 'object' && !(Number.isInteger(how.level) && how.level >= 1))
      throw new Refusal('invalid-time', `${how.level} is not a delay level: they count from 1`);
    return this.#services.engine.operate(sendBack(lease, how));
  }

  async #create(topic: string): Promise<void> {
    const { engine } = this.#services;
    const caller = this.#caller;
    checkTopicName(topic);
    await engine.command((edit) => {
      const vhost = edit.topology.vhost(caller.vhost);
      if (isTopic(vhost.exchanges.get(topic))) return;
      toCheck(caller.rights, exchange(topic));
      // Only `put` may change what an exchange does.
      if (!engine.createsTopics || vhost.exchanges.has(topic)) throw missing(vhost, topic);
      putTopic(edit, caller, topic, {});
    });
  }

  #describe(topics: readonly TopicExchange[], vhost: Vhost, counts: Counts): TopicInfo[] {
    const groups = groupsIn(vhost);
    return topics.map((topic) => {
      const visible = groups.get(topic.name)?.filter((group) => this.#caller.rights.maySee(group));
      return describeTopic(topic, visible ?? [], counts);
    });
  }

  /** The step brings this node's topology up to date. */
  async #look(): Promise<{ vhost: Vhost; counts: Counts }> {
    const { engine, store } = this.#services;
    const vhost = await engine.command(({ topology }) => topology.vhost(this.#caller.vhost));
    return { vhost, counts: await store.counts() };
  }
}
