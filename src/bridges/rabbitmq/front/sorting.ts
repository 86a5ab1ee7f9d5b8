/* Which publishes are Tarry's. Every publish comes through here, so most are told without reading a name or a value. */
import type { Frame } from '../../../amqp/codec/frames.ts';
import { CANCEL_EXCHANGE, KEY_HEADER } from '../../../core/message/labels.ts';
import { Properties } from '../../../core/message/properties.ts';
import { hasTimingHeader, pluginDelayIn } from '../../../core/message/timing.ts';
import type { Exchanges } from './exchanges.ts';
import { readerOf } from './frames.ts';

/** Within the payload of `basic.publish`, and of a content header. */
const EXCHANGE_AT = 6;
const PROPERTIES_AT = 12;
const HEADERS_FLAG = 0x20;

/** A promise means: ask again when it has resolved. */
export function isForTarry(publish: Frame, header: Frame, exchanges: Exchanges): boolean | Promise<void> {
  if (isCancel(publish)) return true;
  const { bytes, at, end } = header.payload;
  if (!((bytes[at + PROPERTIES_AT] ?? 0) & HEADERS_FLAG)) return false;
  const { headers } = new Properties(bytes.subarray(at + PROPERTIES_AT, end));
  // An x-delay that is no number is Tarry's to refuse.
  const exchange = pluginDelayIn(headers.get('x-delay')) <= 0 ? undefined : readerOf(publish, EXCHANGE_AT).shortText();
  const byExchange = exchange !== undefined && exchanges.delays(exchange);
  // So is a key with no delay. Passed on, it would leave pending the message that it was meant to replace.
  const isKept = byExchange || hasTimingHeader(headers) || headers.has(KEY_HEADER);
  if (!isKept && exchange !== undefined) exchanges.delayIgnored(exchange);
  return isKept;
}

function isCancel({ payload: { bytes, at } }: Frame): boolean {
  const start = at + EXCHANGE_AT + 1;
  const { length } = CANCEL_EXCHANGE;
  return bytes[start - 1] === length && bytes.toString('latin1', start, start + length) === CANCEL_EXCHANGE;
}
