import type { Cancel, Clock } from '../clock.ts';
import type { Log } from '../log.ts';
import type { Parked, ParkReason } from '../message/entry.ts';
import { laneOf } from '../topology/lane.ts';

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
