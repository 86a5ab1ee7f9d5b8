import type { Rights } from '../../core/access/rights.ts';
import { exchange, queue } from '../../core/access/rules.ts';
import { groupQueueOf } from '../../core/topics/names.ts';
import type { GroupInfo, TopicInfo } from '../../core/topics/types.ts';
import { durationOf } from '../times.ts';
import type * as P from '../topic-types.ts';
import type { Handlers } from './request.ts';
import { allowed } from './topology.ts';

export const topics = {
  listTopics: async ({ session: { topics, rights } }) => ({
    topics: (await topics.list()).map((topic) => topicOf(topic, rights)),
  }),
  getTopic: async ({ session: { topics, rights }, name }) => topicOf(await topics.get(name), rights),
  async putTopic({ session, name, input: { type, retention } }) {
    const retentionMs = retention === undefined ? undefined : durationOf('retention', retention);
    return { name, created: await session.topics.put(name, { type, retentionMs }) };
  },
  deleteTopic: async ({ session, name }) => void (await session.topics.delete(name)),

  listGroups: async ({ session: { topics, rights }, name }) => ({
    groups: (await topics.get(name)).groups.map((group) => groupOf(group, rights)),
  }),
  getGroup: async ({ session: { topics, rights }, name, group }) => groupOf(await topics.group(name, group), rights),
  putGroup: async ({ session, name, group, input }) => ({
    name: group,
    queue: groupQueueOf(name, group),
    created: await session.topics.putGroup(name, group, input),
  }),
  deleteGroup: async ({ session, name, group }) => void (await session.topics.deleteGroup(name, group)),
} satisfies Partial<Handlers>;

function topicOf(topic: TopicInfo, rights: Rights): P.Topic {
  const { name, type, retentionMs: retention, scheduled, held, parked, retained } = topic;
  const groups = topic.groups.map((group) => groupOf(group, rights));
  return { name, type, retention, scheduled, held, parked, retained, groups, may: allowed(rights, exchange(name)) };
}

function groupOf(group: GroupInfo, rights: Rights): P.ConsumerGroup {
  const { topic, name, tags, ordered, retries, deadLetterQueue, filling, consumers } = group;
  const { backlog, ready, leased, retrying, dead } = group;
  return {
    ...{ topic, name, tags: [...tags], ordered, retries, queue: group.queue, deadLetterQueue, filling, consumers },
    ...{ backlog, ready, leased, retrying, dead, may: allowed(rights, queue(group.queue)) },
  };
}
