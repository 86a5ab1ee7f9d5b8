import { isUtf8 } from 'node:buffer';
import { RECEIVE_MAX } from '../../../api/limits.ts';
import { bodyOf } from '../../../api/payload.ts';
import { problem } from '../../../api/problem.ts';
import { whenOpen } from '../../../api/waiting.ts';
import type { Delivery } from '../../../core/consuming/consumer.ts';
import type { PublishOutcome, Verdict } from '../../../core/engine/requests.ts';
import { BODY_BYTES_MAX } from '../../../core/limits.ts';
import { newContent } from '../../../core/message/content.ts';
import { CANCEL_EXCHANGE } from '../../../core/message/labels.ts';
import { present } from '../../../core/message/present.ts';
import { Body } from '../body.ts';
import { type Call, type Handlers, sessionOf } from '../call.ts';
import { propertiesOf, propertiesView } from '../properties.ts';
import { exchangeNamed } from '../values.ts';

const VERDICTS = {
  ack_requeue_true: 'return',
  reject_requeue_true: 'requeue',
  ack_requeue_false: 'ack',
  reject_requeue_false: 'reject',
} as const satisfies Record<string, Verdict>;

interface Got {
  readonly delivery: Delivery;
  readonly remaining: number;
}

export const messages = {
  'POST /api/exchanges/{vhost}/{exchange}/publish': publish,
  'POST /api/queues/{vhost}/{queue}/get': get,
} satisfies Partial<Handlers>;

async function publish(call: Call<'vhost' | 'exchange'>): Promise<object> {
  const { body, names, flight } = call;
  const session = sessionOf(call);
  const payload = body.text('payload');
  const isText = body.choice('payload_encoding', ['string', 'base64']) === 'string';
  const content = newContent({
    exchange: exchangeNamed(names.exchange),
    routingKey: body.name('routing_key'),
    properties: propertiesOf(new Body(body.object('properties')), session.user),
    body: bodyOf(isText ? { body: payload } : { bodyBase64: payload }, 'payload'),
  });
  const submit = (): Promise<PublishOutcome[]> =>
    session.commit([{ rights: session.rights, content, mandatory: true }], []);
  // A cancel frees space, so it goes on when the disk is full.
  const [outcome] = await (content.exchange === CANCEL_EXCHANGE
    ? submit()
    : whenOpen(session.gate, flight.signal, submit));
  if (outcome === 'full') throw problem('limit-exceeded', 'a queue is at its length limit, and refused the message');
  return { routed: outcome === 'accepted' };
}

async function get(call: Call<'vhost' | 'queue'>): Promise<object[]> {
  const { body, names, flight } = call;
  const session = sessionOf(call);
  const count = Math.min(body.whole('count', 1), RECEIVE_MAX);
  const verdict = VERDICTS[body.choice('ackmode', Object.keys(VERDICTS) as (keyof typeof VERDICTS)[])];
  const isBase64 = body.choice('encoding', ['auto', 'base64']) === 'base64';
  const truncate = body.has('truncate') ? body.whole('truncate', 0) : BODY_BYTES_MAX;

  const taken: Got[] = [];
  const settle = (how: Verdict): void => {
    for (const { delivery } of taken.splice(0)) session.settle(delivery.lease, how);
  };
  try {
    for (let bytes = 0; taken.length < count && bytes < BODY_BYTES_MAX; ) {
      const got = await session.get(names.queue);
      if (!got) break;
      taken.push(got);
      bytes += got.delivery.content.ref.bytes;
      flight.reserve(got.delivery.content.ref.bytes);
      flight.signal.throwIfAborted();
    }
    const views = taken.map((got) => messageView(got, isBase64, truncate));
    if (verdict === 'return' || verdict === 'requeue') {
      settle(verdict);
      await session.sync();
    }
    // Messages leave the queue only when the socket has taken the answer.
    else void flight.sent.then((wasSent) => settle(wasSent ? verdict : 'requeue'));
    return views;
  } catch (error) {
    settle('unsent');
    throw error;
  }
}

function messageView({ delivery, remaining }: Got, isBase64: boolean, truncate: number): object {
  const { exchange, routingKey, properties, body } = present(delivery);
  const shown = body.subarray(0, truncate);
  const isText = !isBase64 && isUtf8(shown);
  return {
    payload_bytes: body.length,
    redelivered: delivery.redelivered,
    exchange,
    routing_key: routingKey,
    message_count: remaining,
    properties: propertiesView(properties),
    payload: shown.toString(isText ? 'utf8' : 'base64'),
    payload_encoding: isText ? 'string' : 'base64',
  };
}
