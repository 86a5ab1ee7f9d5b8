/* The names of topics, consumer groups and their queues, and tag filters. */
import { Refusal } from '../errors.ts';
import { NAME_BYTES_MAX } from '../limits.ts';
import { quote } from '../time/typed.ts';
import { TAGS_MAX } from './types.ts';

/** Neither name has an `@` of its own, so no two groups share a queue. */
export const groupQueueOf = (topic: string, group: string): string => `${topic}@${group}`;
export const deadLetterQueueOf = (groupQueue: string): string => `${groupQueue}@dead`;

/** As RocketMQ's clients write the name of a topic or a group that is in a namespace. */
export const inNamespace = (namespace: string | undefined, name: string): string =>
  namespace ? `${namespace}%${name}` : name;

const BOTH_BYTES_MAX = NAME_BYTES_MAX - deadLetterQueueOf(groupQueueOf('', '')).length;
/** RocketMQ's limit. It leaves room for a group's name. */
const TOPIC_BYTES_MAX = 127;

export function checkTopicName(topic: string): void {
  checkName('a topic', topic, TOPIC_BYTES_MAX);
}

export function checkGroupName(topic: string, group: string): void {
  checkName(`a consumer group of topic ${quote(topic)}`, group, BOTH_BYTES_MAX - Buffer.byteLength(topic));
}

/** Reads a filter as RocketMQ writes it: `paid || shipped`. With `*` or nothing it is empty, and takes every message. */
export function parseTags(expression: string | undefined): string[] {
  const tags = (expression ?? '').split('||').map((tag) => tag.trim());
  return checkTags(tags.filter((tag) => tag !== ''));
}

/** Returns them sorted, and each once. */
export function checkTags(tags: readonly string[]): string[] {
  if (tags.includes('*')) return [];
  const distinct = [...new Set(tags)];
  if (distinct.length > TAGS_MAX)
    throw new Refusal('limit-exceeded', `a filter has ${distinct.length} tags, and the limit is ${TAGS_MAX}`);
  for (const tag of distinct) {
    if (tag === '' || Buffer.byteLength(tag) > NAME_BYTES_MAX || !isWellFormed(tag))
      throw new Refusal('invalid-argument', `a tag is text of 1 to ${NAME_BYTES_MAX} bytes, and ${quote(tag)} is not`);
    if (tag.includes('||'))
      throw new Refusal('invalid-argument', `tag ${quote(tag)} has || in it: list its alternatives one by one`);
    if (/(^|\.)[*#](\.|$)/.test(tag))
      throw new Refusal('invalid-argument', `tag ${quote(tag)} has a wildcard in it: a filter names whole tags`);
  }
  return distinct.sort();
}

const isWellFormed = (text: string): boolean => !/\p{Surrogate}/u.test(text);

function checkName(what: string, name: string, bytesMax: number): void {
  if (name !== '' && Buffer.byteLength(name) <= bytesMax && !/[@\p{Control}]/u.test(name) && isWellFormed(name)) return;
  const rule = `takes 1 to ${bytesMax} bytes, with no @ and no control character`;
  throw new Refusal('invalid-argument', `${quote(name)} cannot be the name of ${what}, which ${rule}`);
}
