/*
 * A new consumer group is bound at once, so every later message reaches it by itself. The retained ones are copied in
 * under their own `seq`, which puts them ahead, and until the last is there the queue hands out none of the later ones.
 *
 * A memo that is always due holds the place, so any node goes on from there, and each step copies its part just once.
 */
import type { Memo } from '../../store/store.ts';
import type { Scope } from '../engine/scope.ts';
import { type Attempt, STEP } from '../engine/step.ts';
import { routingKeysOf } from '../message/address.ts';
import type { QueueId, Ready } from '../message/entry.ts';
import type { Message } from '../message/journey.ts';
import type { Table } from '../message/table.ts';
import { Edit } from '../topology/edit.ts';
import type { Topic } from '../topology/topic-rules.ts';
import type { Binding, Exchange, Queue } from '../topology/topology.ts';
import { readRetained } from './retaining.ts';

export const FILL_PREFIX = 'fill:';
const MESSAGES_PER_STEP = 1024;

/** Returns the group's `fillsBelow`, unless there is nothing to copy. */
export function startFilling(attempt: Attempt, topic: Topic, queue: QueueId): number | undefined {
  if (attempt.queue(topic.retainedIn).count === 0) return undefined;
  goOnFrom(attempt, FILL_PREFIX + queue, 0);
  return attempt.view.nextSeq;
}

export function fillSome(scope: Scope, memo: Memo): void {
  const { attempt, topology } = scope;
  // One group in each step. The others stay due, and so come before it in the next.
  if (memo !== attempt.view.dueMemos.find(({ name }) => name.startsWith(FILL_PREFIX))) return;
  const queue = topology.queues.get(memo.name.slice(FILL_PREFIX.length));
  const source = queue?.group && queue.vhost.exchanges.get(queue.group.topic);
  const below = queue?.group?.fillsBelow;
  if (!queue || !source?.topic || below === undefined) {
    attempt.setMemo(memo.name, undefined);
    return;
  }
  const page = readRetained(attempt, memo.name, source.topic, Number(memo.value), MESSAGES_PER_STEP);
  let [bytes, next] = [0, below];
  for (const [index, entry] of page.entries()) {
    if (entry.seq >= below) break;
    copy(scope, entry, source, queue);
    bytes += entry.ref.bytes;
    if (bytes < STEP.dueBytes && index + 1 < MESSAGES_PER_STEP) continue;
    next = entry.seq + 1;
    break;
  }
  if (next < below) goOnFrom(attempt, memo.name, next);
  else {
    attempt.setMemo(memo.name, undefined);
    new Edit(topology, attempt).endFilling(queue);
  }
}

function goOnFrom(attempt: Attempt, name: string, seq: number): void {
  attempt.setMemo(name, { value: String(seq), dueAt: Math.floor(attempt.now) });
}

function copy({ attempt, queueing, parking }: Scope, entry: Ready, source: Exchange, queue: Queue): void {
  if (entry.expiresAt <= attempt.now) return;
  const content = attempt.content(entry.ref);
  if (!content) parking.parkFor(queue, entry, 'corrupt');
  else {
    const message = { content, journey: entry.journey };
    if (isWanted(source, queue, message)) queueing.insert(queue, entry.seq, message);
  }
}

function isWanted({ matcher }: Exchange, queue: Queue, message: Message): boolean {
  const matches: Binding[] = [];
  const headers = (): Table => message.content.properties.headers;
  matcher.match({ keys: routingKeysOf(message), headers, effort: { steps: 0 } }, matches);
  return matches.some(({ destination }) => destination === queue);
}
