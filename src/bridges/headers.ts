/* The headers by which a message from outside says when it is due, what it cancels, and where a sink is to send it. */
import type { SourceItem } from '../core/control/source.ts';
import { Refusal } from '../core/errors.ts';
import { TAKEN_PROPERTIES_BYTES_MAX } from '../core/limits.ts';
import type { ContentParts } from '../core/message/content.ts';
import { labelIn } from '../core/message/labels.ts';
import { type Table, textOf } from '../core/message/table.ts';
import { hasTimingHeader } from '../core/message/timing.ts';

export const CANCEL_HEADER = 'x-schedule-cancel';
export const TARGET_HEADERS = {
  exchange: 'x-target-exchange',
  routingKey: 'x-target-routing-key',
  queue: 'x-target-queue',
  topic: 'x-target-topic',
} as const;

export interface Arrival extends Pick<ContentParts, 'properties' | 'body'>, Pick<SourceItem, 'once'> {
  /** Where it was, in words, such as a topic, a partition and an offset. It is kept with a message that is parked. */
  readonly id: string;
}

/** One part of a target, which may be empty. Throws a `Refusal` if it is no name. */
export function targetIn(headers: Table, part: keyof typeof TARGET_HEADERS): string | undefined {
  const value = headers.get(TARGET_HEADERS[part]);
  return value && textOf(value) === '' ? '' : labelIn(headers, TARGET_HEADERS[part]);
}

/**
 * A cancel, or a message for the queue `to`, or one that is to be parked there. `checkTarget` throws a `Refusal` if the
 * message has nowhere to go. Its time, key and mode are read when it is stored, and `x-delay` counts as a time.
 */
export function readItem(arrival: Arrival, to: string, checkTarget: (headers: Table) => void = () => {}): SourceItem {
  const { id, once, properties, body } = arrival;
  const { headers } = properties;
  const content = { exchange: '', routingKey: to, properties, body };
  try {
    const cancel = labelIn(headers, CANCEL_HEADER);
    if (cancel !== undefined) return { id, once, cancel };
    if (properties.bytes.length > TAKEN_PROPERTIES_BYTES_MAX) {
      const why = `its headers take ${properties.bytes.length} bytes, and the limit is ${TAKEN_PROPERTIES_BYTES_MAX}`;
      throw new Refusal('limit-exceeded', why);
    }
    if (!hasTimingHeader(headers) && !headers.has('x-delay'))
      throw new Refusal('invalid-time', 'it has no time: give it x-deliver-in, x-deliver-at or x-delay');
    checkTarget(headers);
    return { id, once, forward: content };
  } catch (error) {
    if (error instanceof Refusal) return { id, once, unusable: error.message, content };
    throw error;
  }
}
