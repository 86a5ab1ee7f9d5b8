/* Messages as `/v1` shows them. */
import type { PendingMessage, ReceivedMessage } from '../core/control/types.ts';
import { type ContentParts, newContent } from '../core/message/content.ts';
import { type Loaded, NEVER, type Ready } from '../core/message/entry.ts';
import { formatId, idOf } from '../core/message/id.ts';
import type { DeadLetter } from '../core/message/journey.ts';
import { FRONT_QUEUE } from '../core/message/labels.ts';
import { present } from '../core/message/present.ts';
import type { Session } from '../core/session.ts';
import { lostContent, withoutPluginDelay } from './export.ts';
import { defined } from './fields.ts';
import { holdView } from './hold.ts';
import { bodyFields, shownBody, topicAddressOf } from './payload.ts';
import { labelOf, propertyReader } from './properties.ts';
import { timestampOf } from './times.ts';
import type * as T from './types.ts';

const RELEASED_KEY_HEADER = 'x-released-key';
const readProperties = propertyReader(['x-due-at', RELEASED_KEY_HEADER, 'x-attempt']);

export function pendingView(pending: PendingMessage, session: Session, limit: T.BodyLimit): T.PendingMessage {
  const { id, key, lane, reason, detail, origin, onlyQueue, hold, journey, content } = pending;
  const fields = contentView(present({ content: newContent(content ?? lostContent(pending)), journey }), limit);
  const front = onlyQueue === FRONT_QUEUE || undefined;
  return defined({
    id,
    key,
    state: hold ? 'held' : reason === undefined ? 'scheduled' : 'parked',
    dueAt: timestampOf(pending.dueAt),
    lane: { kind: lane.kind, name: lane.name },
    queue: (front ? undefined : onlyQueue) ?? (lane.kind === 'queue' ? lane.name : undefined),
    front,
    hold: hold && holdView(hold),
    reason,
    detail,
    origin,
    attempt: pending.cause === 'retry' && journey.retry ? journey.retry.deliveries + 1 : undefined,
    ...(front ? undefined : topicAddressOf(fields, session)),
    ...fields,
    headers: withoutPluginDelay(fields.headers) ?? {},
    mayChange: session.rights.maySchedule(lane),
  });
}

export function peekedView(
  { entry, content }: Loaded<Ready>,
  queue: string,
  session: Session,
  limit: T.BodyLimit,
): T.PeekedMessage {
  const { journey, deliveries, expiresAt } = entry;
  const message = present({
    content: content ?? newContent(lostContent({ lane: { kind: 'queue', name: queue } })),
    journey,
  });
  return defined({
    id: formatId(idOf(entry)),
    deliveries,
    dueAt: timestampOf(journey.dueAt),
    expiresAt: expiresAt === NEVER ? undefined : timestampOf(expiresAt),
    key: labelOf(message.properties, RELEASED_KEY_HEADER),
    death: journey.deadLetter && lastDeathOf(journey.deadLetter),
    ...topicAddressOf(message, session),
    ...contentView(message, limit),
  });
}

function lastDeathOf({ deaths: [last] }: DeadLetter): T.Death | undefined {
  return last && { queue: last.queue, reason: last.reason, count: last.count, firstAt: timestampOf(last.firstAt) };
}

export function receivedView(received: ReceivedMessage, session: Session): T.ReceivedMessage {
  const { id, receipt, attempt, leaseUntil, dueAt, message } = received;
  const { exchange, routingKey, properties, body } = message;
  // Built up in place: spreading takes most of the time of a large answer.
  const view = { id, receipt, attempt, leaseUntil: timestampOf(leaseUntil), exchange, routingKey } as T.ReceivedMessage;
  if (dueAt !== undefined) view.dueAt = timestampOf(dueAt);
  const key = labelOf(properties, RELEASED_KEY_HEADER);
  if (key !== undefined) view.key = key;
  return Object.assign(view, topicAddressOf(message, session), bodyFields(body), readProperties(properties));
}

type ContentView = T.ShownBody & T.MessageProperties & Pick<T.ReceivedMessage, 'exchange' | 'routingKey' | 'headers'>;

function contentView({ exchange, routingKey, properties, body }: ContentParts, limit: T.BodyLimit): ContentView {
  return { exchange, routingKey, ...shownBody(body, limit), ...readProperties(properties) };
}
