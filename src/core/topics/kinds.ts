/* A typed topic takes one kind of message, whichever protocol brings it. */
import { Refusal } from '../errors.ts';
import { GROUP_HEADER, QUEUE_NUMBER_HEADER } from '../message/labels.ts';
import type { Table } from '../message/table.ts';
import type { TopicType } from './types.ts';

type Kind = Exclude<TopicType, 'any'>;

export interface Sent {
  /** The sender named a time, even if it was one that has passed. */
  readonly timed: boolean;
  readonly held: boolean;
}

const MARKS: Record<Kind, string> = {
  normal: 'with no delay, message group or transaction',
  delayed: 'with a delay or a due time, outside a transaction',
  ordered: 'with a message group, and no delay or transaction',
  transactional: 'held in a transaction',
};

export function checkKind({ name, type }: { name: string; type: TopicType }, headers: Table, sent: Sent): void {
  if (type === 'any') return;
  // A queue number may or may not have been chosen for order, so it suits both.
  const isOrdered = headers.has(GROUP_HEADER) || (type === 'ordered' && headers.has(QUEUE_NUMBER_HEADER));
  const kind: Kind = sent.held ? 'transactional' : sent.timed ? 'delayed' : isOrdered ? 'ordered' : 'normal';
  if (kind === type) return;
  const remedy = `send it ${MARKS[type]}, or change the topic's type`;
  throw new Refusal('invalid-argument', `topic '${name}' takes only ${type} messages, and this is ${kind}: ${remedy}`);
}
