/* Messages as `/v1` shows them. */
import type { PendingMessage, ReceivedMessage } from '../core/control/types.ts';
import { type ContentParts, newContent } from '../core/message/content.ts';
import { present } from '../core/message/present.ts';
import { lostContent, withoutPluginDelay } from './export.ts';
import { defined } from './fields.ts';
import { bodyFields } from './payload.ts';
import { labelOf, propertyReader } from './properties.ts';
import { timestampOf } from './times.ts';
import type * as T from './types.ts';

const RELEASED_KEY_HEADER = 'x-released-key';
const readProperties = propertyReader(['x-due-at', RELEASED_KEY_HEADER, 'x-attempt']);

export function pendingView(pending: PendingMessage): T.PendingMessage {
  const { id, key, lane, reason, journey, content } = pending;
  const fields = contentView(present({ content: newContent(content ?? lostContent(pending)), journey }));
  return defined({
    id,
    key,
    state: reason === undefined ? 'scheduled' : 'parked',
    dueAt: timestampOf(pending.dueAt),
    lane: { kind: lane.kind, name: lane.name },
    queue: pending.onlyQueue ?? (lane.kind === 'queue' ? lane.name : undefined),
    reason,
    attempt: pending.cause === 'retry' && journey.retry ? journey.retry.deliveries + 1 : undefined,
    ...fields,
    headers: withoutPluginDelay(fields.headers) ?? {},
  });
}

export function receivedView({ id, receipt, attempt, leaseUntil, dueAt, message }: ReceivedMessage): T.ReceivedMessage {
  const { exchange, routingKey, properties, body } = message;
  // Built up in place: spreading takes most of the time of a large answer.
  const view = { id, receipt, attempt, leaseUntil: timestampOf(leaseUntil), exchange, routingKey } as T.ReceivedMessage;
  if (dueAt !== undefined) view.dueAt = timestampOf(dueAt);
  const key = labelOf(properties, RELEASED_KEY_HEADER);
  if (key !== undefined) view.key = key;
  return Object.assign(view, bodyFields(body), readProperties(properties));
}

type ContentView = T.Body & T.MessageProperties & Pick<T.ReceivedMessage, 'exchange' | 'routingKey' | 'headers'>;

function contentView({ exchange, routingKey, properties, body }: ContentParts): ContentView {
  return { exchange, routingKey, ...bodyFields(body), ...readProperties(properties) };
}
