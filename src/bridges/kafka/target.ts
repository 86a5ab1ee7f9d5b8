/* Which topic a sink sends a message to. The options confine its writers. */
import { Refusal, SetupError } from '../../core/errors.ts';
import type { Table } from '../../core/message/table.ts';
import { quote } from '../../core/time/typed.ts';
import { TARGET_HEADERS, targetIn } from '../headers.ts';
import type { Options } from '../options.ts';

const TOPIC = /^(?!\.\.?$)[\w.-]{1,249}$/;
const PREFIX = /^[\w.-]{0,248}\*$/;
const TOPIC_RULE = 'a topic is 1 to 249 letters, digits, dots, hyphens and underscores';

/** Throws a `Refusal` if there is none that is allowed. */
export type TargetOf = (headers: Table) => string;

export function parseTopic(text: string): string {
  if (TOPIC.test(text)) return text;
  throw new SetupError(`${quote(text)} is no topic: ${TOPIC_RULE}`);
}

export function targetOption(options: Options): TargetOf {
  const fallback = options.parsed('topic', parseTopic);
  const allowed = [...(options.list('topics') ?? []), ...(fallback ? [fallback] : [])];
  if (allowed.length === 0) throw new SetupError('topics: is missing; list the topics that this sink may write to');
  const wrong = allowed.find((one) => !TOPIC.test(one) && !PREFIX.test(one));
  if (wrong !== undefined)
    throw new SetupError(`topics: ${quote(wrong)} is neither a topic nor a prefix and a *: ${TOPIC_RULE}`);
  const names = new Set(allowed.filter((one) => !one.endsWith('*')));
  const prefixes = allowed.filter((one) => one.endsWith('*')).map((one) => one.slice(0, -1));
  return (headers) => {
    const topic = targetIn(headers, 'topic') ?? fallback;
    if (topic === undefined) throw new Refusal('no-route', `it has no target: give it ${TARGET_HEADERS.topic}`);
    if (names.has(topic)) return topic;
    if (!TOPIC.test(topic))
      throw new Refusal('invalid-argument', `${TARGET_HEADERS.topic} is ${quote(topic)}, but ${TOPIC_RULE}`);
    if (prefixes.some((prefix) => topic.startsWith(prefix))) return topic;
    throw new Refusal('access-refused', `the topic '${topic}' is not among the sink's topics`);
  };
}
