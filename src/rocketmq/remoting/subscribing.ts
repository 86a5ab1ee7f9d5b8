/* What a consumer asks for in its heartbeat, and what of that is refused. */
import { Refusal } from '../../core/errors.ts';
import { quote } from '../../core/time/typed.ts';
import { parseTags } from '../../core/topics/names.ts';
import { Unsupported } from './codes.ts';
import { TOPIC_BYTES_MAX } from './limits.ts';
import { RETRY_PREFIX } from './routes.ts';
import type { Fields } from './values.ts';

const DEAD_LETTER_PREFIX = '%DLQ%';

export interface Wish {
  readonly group: string;
  /** The tags of each topic, empty for all. Or why the group is not served. */
  readonly topics: ReadonlyMap<string, readonly string[]> | Error;
}

export function readWish(consumer: Fields): Wish {
  const group = consumer.text('groupName');
  try {
    if (consumer.optional('messageModel')?.toUpperCase() === 'BROADCASTING')
      throw new Unsupported(
        `broadcasting is not supported: in place of ${quote(group)}, give each consumer a group of its own`,
      );
    if (consumer.optional('consumeFromWhere') === 'CONSUME_FROM_TIMESTAMP')
      throw noRewinding('CONSUME_FROM_TIMESTAMP is');
    const topics = new Map<string, readonly string[]>();
    for (const subscription of consumer.list('subscriptionDataSet')) {
      const topic = subscription.text('topic');
      if (!topic.startsWith(RETRY_PREFIX)) topics.set(topic, tagsIn(subscription));
    }
    return { group, topics };
  } catch (error) {
    if (error instanceof Unsupported || error instanceof Refusal) return { group, topics: error };
    throw error;
  }
}

export function tagsIn(subscription: Fields): readonly string[] {
  const type = subscription.optional('classFilterMode') === 'true' ? 'class' : subscription.optional('expressionType');
  if (type && type !== 'TAG')
    throw new Unsupported(`filters of the type ${quote(type)} are not supported: filter by tags`);
  return parseTags(subscription.optional('subString') ?? '');
}

export function requireTopicName(topic: string): void {
  if (topic.startsWith(DEAD_LETTER_PREFIX))
    throw new Unsupported(
      `${quote(topic)} is no topic here: dead letters are in the queue TOPIC@GROUP@dead, for the console, the CLI, AMQP or HTTP`,
    );
  if (topic.length * 3 > TOPIC_BYTES_MAX && Buffer.byteLength(topic) > TOPIC_BYTES_MAX)
    throw new Refusal(
      'limit-exceeded',
      `the topic ${quote(topic)} is longer than RocketMQ's limit of ${TOPIC_BYTES_MAX} bytes`,
    );
}

export function noRewinding(whatIs: string): Unsupported {
  return new Unsupported(
    `${whatIs} not supported, because Tarry keeps no log to rewind: a new consumer group gets what the topic has retained`,
  );
}
