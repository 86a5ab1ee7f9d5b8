import { DETAIL_LENGTH_MAX } from '../limits.ts';
import { type Entry, type Parked, type ParkReason, UNNUMBERED } from '../message/entry.ts';
import type { Queue } from '../topology/topology.ts';
import type { Attempt } from './step.ts';

/** A message on its way somewhere, as it would be parked. */
export interface Stranded extends Pick<Parked, 'ref' | 'journey' | 'lane' | 'dueAt' | 'cause' | 'detail' | 'origin'> {
  /** The key and id that it had while it was scheduled. The first copy to be parked takes them. */
  names?: Pick<Parked, 'key' | 'id'> | undefined;
}

/** What one step keeps because it has nowhere to go. */
export class Parking {
  readonly parked: Parked[] = [];
  readonly #attempt: Attempt;

  constructor(attempt: Attempt) {
    this.#attempt = attempt;
  }

  park(stranded: Stranded, reason: ParkReason, onlyQueue?: string): Parked {
    const { ref, journey, lane, dueAt, cause, names, detail, origin } = stranded;
    stranded.names = undefined;
    const entry: Parked = {
      state: 'parked',
      seq: UNNUMBERED,
      ref,
      journey,
      lane,
      dueAt,
      cause,
      key: names?.key,
      id: names?.id,
      onlyQueue,
      reason,
      detail: detail?.slice(0, DETAIL_LENGTH_MAX),
      origin: origin?.slice(0, DETAIL_LENGTH_MAX),
    };
    this.#attempt.changes.added.push(entry);
    this.parked.push(entry);
    this.#attempt.minutes.note({ type: 'parked', entry });
    return entry;
  }

  /** For a message that was in the queue. A replay starts its attempts afresh. */
  parkFor(
    queue: Queue,
    { ref, journey: { retry, ...journey } }: Pick<Entry, 'ref' | 'journey'>,
    reason: ParkReason,
    { lane = queue.lane, detail, key }: Partial<Record<'lane' | 'detail' | 'key', string | undefined>> = {},
  ): Parked {
    const dueAt = Math.floor(this.#attempt.now);
    const names = { key, id: undefined };
    return this.park({ ref, journey, lane, dueAt, cause: 'dead-letter', detail, names }, reason, queue.name);
  }
}
