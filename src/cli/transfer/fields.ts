import type { MessageInput } from '../../api/types.ts';
import { nearest } from '../../core/spelling.ts';

export type Field = keyof MessageInput | 'vhost';

/** How a cell's text becomes the field's value. The order is that of an exported CSV, and is part of an import's id. */
export const FIELD_KINDS = {
  vhost: 'text',
  queue: 'text',
  exchange: 'text',
  routingKey: 'name',
  topic: 'text',
  tag: 'name',
  key: 'name',
  mode: 'word',
  at: 'text',
  delay: 'duration',
  level: 'whole',
  timezone: 'text',
  body: 'text',
  bodyBase64: 'text',
  headers: 'json',
  group: 'name',
  contentType: 'text',
  contentEncoding: 'text',
  priority: 'whole',
  correlationId: 'name',
  replyTo: 'text',
  messageId: 'name',
  type: 'text',
  appId: 'text',
  userId: 'text',
  timestamp: 'whole',
  ttl: 'duration',
  mandatory: 'boolean',
  hold: 'json',
  restore: 'json',
} as const satisfies Record<Field, string>;

export const FIELDS = Object.keys(FIELD_KINDS) as readonly Field[];
export const DESTINATION_FIELDS: readonly Field[] = ['queue', 'exchange', 'topic'];
export const TIME_FIELDS: readonly Field[] = ['at', 'delay', 'level'];

/** Fields that answer the same question, so that a value for one leaves no room for a default of another. */
export const RIVALS: Partial<Record<Field, readonly Field[]>> = {
  queue: ['exchange', 'routingKey', 'topic', 'tag'],
  exchange: ['queue', 'topic', 'tag'],
  routingKey: ['queue', 'topic', 'tag'],
  topic: ['queue', 'exchange', 'routingKey'],
  tag: ['queue', 'exchange', 'routingKey'],
  at: ['delay', 'level'],
  delay: ['at', 'level'],
  level: ['at', 'delay'],
  body: ['bodyBase64'],
  bodyBase64: ['body'],
};

/** From this length on, two slips in a name still leave no doubt about what was meant. */
const LONG_NAME_CHARS = 6;

const BY_FOLDED_NAME = new Map(FIELDS.map((field) => [fold(field), field]));

/** The same for `routingKey`, `Routing Key`, `routing-key` and ` ROUTING_KEY `. */
export function fold(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s\p{Cf}_-]/gu, '');
}

export function fieldNamed(name: string): Field | undefined {
  return BY_FOLDED_NAME.get(fold(name));
}

/** The field that `name` looks like a slip for. Short names get one slip, or `id` would pass for `at`. */
export function misspeltField(name: string): Field | undefined {
  const typed = fold(name);
  const candidates =
    typed.length >= LONG_NAME_CHARS ? FIELDS : FIELDS.filter((field) => nearlySameLetters(typed, field));
  return nearest(typed, candidates) as Field | undefined;
}

function nearlySameLetters(typed: string, field: Field): boolean {
  const longest = Math.max(typed.length, field.length);
  const missing = [...typed].reduce((rest, letter) => rest.replace(letter, ''), field.toLowerCase());
  return longest > 2 && field.length - missing.length >= longest - 1;
}
