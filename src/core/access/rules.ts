/* What each declaration takes. It is RabbitMQ's table. */
import { CANCEL_EXCHANGE } from '../message/labels.ts';
import { textOf } from '../message/table.ts';
import type { BindingOptions, ExchangeOptions } from '../topology/exchange-commands.ts';
import type { QueueOptions } from '../topology/queue-commands.ts';
import type { Resource, Rights } from './rights.ts';

/** The pseudo-queue of direct reply-to. Behind it stands an exclusive queue whose name starts with this and a dot. */
export const REPLY_TO = 'amq.rabbitmq.reply-to';

export const queue = (name: string): Resource => ({ kind: 'queue', name });
export const exchange = (name: string): Resource => ({ kind: 'exchange', name });

/** Only the broker makes these, and each is locked to one connection, so they take no permission. */
export const isReplyQueue = (name: string): boolean => name.startsWith(`${REPLY_TO}.`);

export function toDeclareExchange(rights: Rights, { name, arguments: args }: ExchangeOptions): void {
  rights.require('configure', exchange(name));
  const alternate = args.get('alternate-exchange');
  toForward(rights, exchange(name), (alternate && textOf(alternate)) || undefined);
}

export function toDeclareQueue(rights: Rights, { name, serverNamed, arguments: args }: QueueOptions): void {
  if (serverNamed && isReplyQueue(name)) return;
  rights.require('configure', queue(name));
  const deadLetters = args.get('x-dead-letter-exchange');
  toForward(rights, queue(name), deadLetters && textOf(deadLetters));
}

/** Any right will do to ask whether it exists. */
export function toCheck(rights: Rights, resource: Resource): void {
  const mayKnow = rights.maySchedule(resource) || rights.maySee(resource) || isReplyQueue(resource.name);
  if (!mayKnow) rights.require('configure', resource);
}

export function toBind(rights: Rights, { source, destinationKind, destination }: BindingOptions): void {
  rights.require('write', { kind: destinationKind, name: destination });
  rights.require('read', exchange(source));
}

/** A cancel takes the right to its message's destination instead, which only its step knows. */
export function toPublish(rights: Rights, name: string): void {
  if (name !== CANCEL_EXCHANGE) rights.require('write', exchange(name));
}

export function toConsume(rights: Rights, name: string): void {
  if (!isReplyQueue(name)) rights.require('read', queue(name));
}

function toForward(rights: Rights, from: Resource, to: string | undefined): void {
  if (to === undefined) return;
  rights.require('read', from);
  rights.require('write', exchange(to));
}
