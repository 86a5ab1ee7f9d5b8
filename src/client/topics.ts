import { refuseUnknown } from './errors.ts';
import type { Parts, Send } from './send.ts';
import type { Source, Topics } from './types.ts';
import { pathName } from './values.ts';

function inGroup(topic: string, group: string): Parts {
  return { name: pathName('topic', topic), group: pathName('group', group) };
}

export function sourceParts(source: Source): Parts {
  if (typeof source !== 'object' || source === null) return { name: pathName('queue', source) };
  const { topic, group, ...others } = source;
  refuseUnknown(others, 'a source; set it with topics.groups.put');
  return inGroup(topic, group);
}

export function topics(send: Send): Topics {
  const named = (name: string): Parts => ({ name: pathName('topic', name) });
  return {
    put: async (name, input = {}, options) => send('putTopic', { ...named(name), input }, options),
    get: async (name, options) => send('getTopic', named(name), options),
    list: async (options) => (await send('listTopics', {}, options)).topics,
    delete: async (name, options) => send('deleteTopic', named(name), options),
    groups: {
      put: async (topic, group, input = {}, options) => send('putGroup', { ...inGroup(topic, group), input }, options),
      get: async (topic, group, options) => send('getGroup', inGroup(topic, group), options),
      list: async (topic, options) => (await send('listGroups', named(topic), options)).groups,
      delete: async (topic, group, options) => send('deleteGroup', inGroup(topic, group), options),
    },
  };
}
