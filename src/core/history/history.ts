import type { Rights } from '../access/rights.ts';
import type { Engine } from '../engine/engine.ts';
import { Refusal } from '../errors.ts';
import { NAME_BYTES_MAX } from '../limits.ts';
import type { Services } from '../services.ts';
import type { Caller } from '../topology/edit.ts';
import { TRACING } from '../topology/vhost-rules.ts';
import { inOrder, nameMemoOf, readMentions, readStory, type StoredEvent, storyMemoOf } from './records.ts';
import type { Trace, TraceEvent } from './types.ts';

/** About what the longest trace reads. */
const TRACE_BYTES = 1 << 18;

/** What has happened to the messages of one vhost, as far as the caller may read it. */
export class History {
  readonly #engine: Engine;
  readonly #caller: Caller;

  constructor({ engine }: Services, caller: Caller) {
    this.#engine = engine;
    this.#caller = caller;
  }

  /** What is unknown, forgotten or not the caller's to read has no messages, and is not refused. */
  async trace(keyOrId: string): Promise<Trace> {
    if (Buffer.byteLength(keyOrId) > NAME_BYTES_MAX) {
      throw new Refusal('limit-exceeded', `a key or an id is at most ${NAME_BYTES_MAX} bytes long`);
    }
    const { vhost, rights } = this.#caller;
    const nameMemo = nameMemoOf(vhost, keyOrId);
    // As an operation it comes behind the history that this node has yet to write.
    const { retentionMs, stories } = await this.#engine.operate({
      bytes: TRACE_BYTES,
      prepare: (wants) => void wants.memos.add(nameMemo).add(storyMemoOf(vhost, keyOrId)),
      decide({ attempt, topology }) {
        const ids = new Set([keyOrId, ...readMentions(attempt, nameMemo).map(([id]) => id)]);
        const found = {
          retentionMs: topology.registry.get(TRACING, vhost, '')?.retentionMs,
          stories: Array.from(ids, (id) => ({ id, ...readStory(attempt, storyMemoOf(vhost, id)) })),
        };
        return () => found;
      },
    });
    const messages = stories
      .map((story) => ({ ...story, events: story.events?.filter(({ place }) => rights.may('read', place)) ?? [] }))
      .filter(({ events }) => events.length > 0)
      .sort((one, other) => inOrder(one.events[0] as StoredEvent, other.events[0] as StoredEvent))
      .map(({ id, key, events, truncated = false }) => ({
        id,
        key,
        events: events.map((event) => show(event, rights)),
        truncated,
      }));
    return { retentionMs, messages };
  }
}

function show({ step, successorPlace, replacedBy, ...event }: StoredEvent, rights: Rights): TraceEvent {
  return successorPlace && rights.may('read', successorPlace) ? { ...event, replacedBy } : event;
}
