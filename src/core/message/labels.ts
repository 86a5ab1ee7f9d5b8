/* The headers by which a sender names a message: its key while it is pending, and its group. */
import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { Refusal } from '../errors.ts';
import { NAME_BYTES_MAX } from '../limits.ts';
import { describeField, type Field, type Table, textOf } from './table.ts';

export const KEY_HEADER = 'x-schedule-key';
export const MODE_HEADER = 'x-schedule-mode';
export const GROUP_HEADER = 'x-message-group';
/** An integer: which of a topic's queues a RocketMQ producer picked, perhaps to keep an order. */
export const QUEUE_NUMBER_HEADER = 'x-rocketmq-queue';

/** Publishing to it cancels the message whose key is the routing key. */
export const CANCEL_EXCHANGE = 'tarry.cancel';
/** What was scheduled through the front goes here when due, and from here upstream. Nothing is routed to it. */
export const FRONT_QUEUE = 'tarry.front';
export const NO_GROUP = 0;

let last = { vhost: '', scope: '""' };

/** A key as the store has it, unique over all vhosts. */
export function scopedKey(vhost: string, key: string): string {
  // Messages come in runs of one vhost.
  if (vhost !== last.vhost) last = { vhost, scope: JSON.stringify(vhost) };
  return last.scope + key;
}

export function unscopedKey(vhost: string, scoped: string): string {
  return scoped.slice(scopedKey(vhost, '').length);
}

export function keyIn(headers: Table): string | undefined {
  return labelIn(headers, KEY_HEADER);
}

export function modeIn(headers: Table): 'replace' | 'keep' {
  const value = headers.get(MODE_HEADER);
  const mode = value ? textOf(value) : 'replace';
  if (mode === 'replace' || mode === 'keep') return mode;
  throw new Refusal('invalid-argument', `${MODE_HEADER} must be replace or keep, not ${describeField(value as Field)}`);
}

/** 48 bits of the name's hash. Two groups that shared one would only take turns, which breaks no promise. */
export function groupIn(headers: Table): number {
  const name = labelIn(headers, GROUP_HEADER);
  return name === undefined ? NO_GROUP : Number.parseInt(hash('sha1', name).slice(0, 12), 16) || 1;
}

/** The message group that a queue number stands for. */
export function numberedGroupIn(headers: Table): number {
  const number = headers.get(QUEUE_NUMBER_HEADER);
  return number?.type === 'integer' && number.value >= 0 && number.value < 2 ** 32 ? number.value + 1 : NO_GROUP;
}

/** An order number often comes as an integer, and is then the same as its digits. */
export function labelIn(headers: Table, name: string): string | undefined {
  const value = headers.get(name);
  if (!value) return undefined;
  const isExact = value.type === 'integer' && Number.isSafeInteger(value.value);
  const text = isExact ? String(value.value) : textOf(value);
  if (!text || (value.type === 'bytes' ? !isUtf8(value.value) : text.includes('\ufffd'))) {
    throw new Refusal('invalid-argument', `${name} must be UTF-8 text that is not empty, not ${describeField(value)}`);
  }
  if (Buffer.byteLength(text) > NAME_BYTES_MAX) {
    throw new Refusal('limit-exceeded', `${name} is longer than the limit of ${NAME_BYTES_MAX} bytes`);
  }
  return text;
}
