import { Refusal } from '../errors.ts';
import { EXTRA_KEYS_MAX, NAME_BYTES_MAX } from '../limits.ts';
import type { Message } from './journey.ts';
import { describeField, type Table } from './table.ts';

/** The exchange that consumers see: the one published to, or the latest dead-letter exchange. */
export function exchangeOf({ content, journey }: Message): string {
  return journey.deadLetter?.exchange ?? content.exchange;
}

export function routingKeyOf({ content, journey }: Message): string {
  return journey.deadLetter?.routingKey ?? content.routingKey;
}

/** Every key that the message is routed by. */
export function routingKeysOf({ content, journey }: Message): string[] {
  const replaced = journey.deadLetter?.routingKey;
  if (replaced !== undefined) return [replaced];
  const { headers } = content.properties;
  const keys = [content.routingKey];
  addKeys(keys, headers, 'CC');
  addKeys(keys, headers, 'BCC');
  if (keys.length > EXTRA_KEYS_MAX + 1) {
    throw new Refusal('limit-exceeded', `CC and BCC hold ${keys.length - 1} keys, and the limit is ${EXTRA_KEYS_MAX}`);
  }
  return keys;
}

export function addKeys(keys: string[], headers: Table, name: 'CC' | 'BCC'): string[] {
  const list = headers.get(name);
  if (!list) return keys;
  if (list.type !== 'array') {
    throw new Refusal(
      'invalid-argument',
      `the ${name} header must be an array of routing keys, not ${describeField(list)}`,
    );
  }
  for (const item of list.value) {
    // RabbitMQ, too, passes over what is not text.
    if (item.type !== 'text') continue;
    if (Buffer.byteLength(item.value) > NAME_BYTES_MAX) {
      throw new Refusal(
        'limit-exceeded',
        `a routing key in ${name} is longer than the limit of ${NAME_BYTES_MAX} bytes`,
      );
    }
    keys.push(item.value);
  }
  return keys;
}
