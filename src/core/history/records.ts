/*
 * History as it is stored: memos, each of which falls due when its retention ends.
 *
 *   history:"vhost"m ID     a message's `Story`
 *   history:"vhost"n NAME   the messages that a key has named, or that were pending under an id other than their own
 */
import type { Attempt } from '../engine/step.ts';
import { scopedKey } from '../message/labels.ts';
import type { TraceEvent } from './types.ts';

const EVENTS_MAX = 64;
/** Past the bound, these first events stay, with the latest. */
const OPENING_EVENTS = 8;
const MESSAGES_PER_NAME_MAX = 20;

export interface StoredEvent extends TraceEvent {
  /** The store's revision, which orders what different nodes did in one millisecond. */
  readonly step: number;
  /** Whoever may not read there is not told `replacedBy`. */
  readonly successorPlace?: TraceEvent['place'] | undefined;
}

export interface Story {
  readonly key?: string | undefined;
  readonly events: readonly StoredEvent[];
  readonly truncated?: true | undefined;
}

/** A message's id, and until when it is remembered. */
export type Mention = readonly [id: string, until: number];

/** The prefix of all of a vhost's history. */
export const historyMemosOf = (vhost: string): string => `history:${scopedKey(vhost, '')}`;
export const storyMemoOf = (vhost: string, id: string): string => `${historyMemosOf(vhost)}m ${id}`;
export const nameMemoOf = (vhost: string, name: string): string => `${historyMemosOf(vhost)}n ${name}`;

export function readStory(attempt: Attempt, memoName: string): Story | undefined {
  return read(attempt, memoName);
}

export function readMentions(attempt: Attempt, memoName: string): Mention[] {
  return read<Mention[]>(attempt, memoName)?.filter(([, until]) => until > attempt.now) ?? [];
}

/** Returns until when it will be kept. */
export function extendStory(attempt: Attempt, memoName: string, more: Story, retentionMs: number): number {
  const before = readStory(attempt, memoName);
  const events = before ? [...before.events, ...more.events].sort(inOrder) : [...more.events];
  const until = endOf(events) + retentionMs;
  const cut = events.splice(OPENING_EVENTS, events.length - EVENTS_MAX);
  const story: Story = { key: before?.key ?? more.key, events, truncated: cut.length > 0 || before?.truncated };
  attempt.setMemo(memoName, { value: JSON.stringify(story), dueAt: until });
  return until;
}

export function mention(attempt: Attempt, memoName: string, [id, until]: Mention): void {
  const mentions = [...new Map(readMentions(attempt, memoName)).set(id, until)].slice(-MESSAGES_PER_NAME_MAX);
  attempt.setMemo(memoName, { value: JSON.stringify(mentions), dueAt: Math.max(...mentions.map(([, end]) => end)) });
}

export function inOrder(one: StoredEvent, other: StoredEvent): number {
  return one.at - other.at || one.step - other.step;
}

/** The last event, or the due time of a copy that still waits: a delay may be longer than the retention. */
function endOf(events: readonly StoredEvent[]): number {
  const byPlace = new Map<string, number>();
  for (const { place, at, dueAt = at } of events) byPlace.set(place.kind + place.name, Math.max(at, dueAt));
  let end = 0;
  for (const time of byPlace.values()) end = Math.max(end, time);
  return end;
}

/** A memo that is due may wait for its turn to be deleted. */
function read<T>(attempt: Attempt, memoName: string): T | undefined {
  const memo = attempt.memo(memoName);
  return memo && memo.dueAt > attempt.now ? JSON.parse(memo.value) : undefined;
}
