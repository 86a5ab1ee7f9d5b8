import type { Cancel, Clock } from '../clock.ts';
import { DETAIL_LENGTH_MAX } from '../limits.ts';
import type { Log } from '../log.ts';
import { type Entry, type Parked, type ParkReason, UNNUMBERED } from '../message/entry.ts';
import { laneOf } from '../topology/lane.ts';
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

const EXPLANATIONS: Record<ParkReason, string> = {
  'no-route': 'no queue is bound for it',
  'no-exchange': 'its exchange does not exist',
  cycle: 'it would be dead-lettered round a cycle with no rejection in it',
  'queue-full': 'its queue is at its length limit and rejects new messages',
  'delivery-limit':
    'it came back more often than the default delivery limit, and its queue has no dead-letter exchange',
  'bad-delay': 'it reached a delayed exchange with an x-delay that is not a delay',
  corrupt: 'its stored bytes are corrupt',
  refused: 'the far side of its sink refused it',
  unusable: 'it came from a source, and cannot be scheduled',
  unresolved: 'it was held, and its producer answered none of the check-backs with a commit or a rollback',
};

const QUIET_MS = 1000;

/** Logs what is parked: at once, and then summed up once a second, so that a burst does not flood the log. */
export class ParkingLog {
  readonly #log: Log;
  readonly #clock: Clock;
  readonly #unlogged = new Map<string, { example: Parked; count: number }>();
  #cancelQuiet: Cancel | undefined;

  constructor(log: Log, clock: Clock) {
    this.#log = log;
    this.#clock = clock;
  }

  add(parked: readonly Parked[]): void {
    for (const example of parked) {
      const key = `${example.reason} ${example.lane} ${example.onlyQueue}`;
      this.#unlogged.set(key, { example, count: (this.#unlogged.get(key)?.count ?? 0) + 1 });
    }
    if (this.#cancelQuiet || this.#unlogged.size === 0) return;
    this.flush();
    this.#cancelQuiet = this.#clock.after(QUIET_MS, () => {
      this.#cancelQuiet = undefined;
      this.add([]);
    });
  }

  flush(): void {
    this.#cancelQuiet?.();
    this.#cancelQuiet = undefined;
    for (const { example, count } of this.#unlogged.values()) {
      const { vhost, kind, name } = laneOf(example.lane);
      const { reason, onlyQueue, detail, origin } = example;
      const words = { ...(detail && { detail }), ...(origin && { origin }) };
      const fields = { reason, count, vhost, ...(onlyQueue && { queue: onlyQueue }), [kind]: name, ...words };
      this.#log[reason === 'corrupt' ? 'error' : 'warn'](fields, `message parked: ${EXPLANATIONS[reason]}`);
    }
    this.#unlogged.clear();
  }
}
