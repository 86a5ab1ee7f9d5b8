import type { LaneId } from '../message/entry.ts';
import type { GetRequest } from './requests.ts';

/**
 * Requests that wait for a queue to have messages, first come first served. A queue goes by its lane, which is its
 * name. The step that brings a message serves them itself, so a release and its lease are one commit.
 */
export class Waiters {
  readonly #lines = new Map<LaneId, Set<GetRequest>>();
  readonly #places = new Map<GetRequest, { readonly queue: LaneId; readonly giveUp: () => void }>();
  /** They stay in line until the next step begins, since the one under way may be serving them. */
  readonly #woken = new Set<GetRequest>();
  readonly #onWoken: () => void;

  constructor(onWoken: () => void) {
    this.#onWoken = onWoken;
  }

  get anyWoken(): boolean {
    return this.#woken.size > 0;
  }

  /** Undefined if nobody waits for the queue. */
  lineOf(queue: LaneId): ReadonlySet<GetRequest> | undefined {
    return this.#lines.get(queue);
  }

  add(queue: LaneId, request: GetRequest): void {
    const giveUp = (): void => this.#wake(request);
    this.#places.set(request, { queue, giveUp });
    this.#lines.set(queue, (this.#lines.get(queue) ?? new Set<GetRequest>()).add(request));
    request.until?.addEventListener('abort', giveUp);
    if (request.until?.aborted) giveUp();
  }

  remove(request: GetRequest): void {
    const place = this.#places.get(request);
    if (!place) return;
    request.until?.removeEventListener('abort', place.giveUp);
    this.#places.delete(request);
    this.#woken.delete(request);
    const line = this.#lines.get(place.queue);
    if (line?.delete(request) && line.size === 0) this.#lines.delete(place.queue);
  }

  /** Has the first few look again. */
  wake(queue: LaneId, count: number): void {
    let left = count;
    for (const request of this.#lines.get(queue) ?? []) {
      if (left-- === 0) return;
      this.#wake(request);
    }
  }

  takeWoken(): GetRequest[] {
    return this.#take([...this.#woken]);
  }

  takeAll(): GetRequest[] {
    return this.#take([...this.#places.keys()]);
  }

  #take(requests: GetRequest[]): GetRequest[] {
    for (const request of requests) this.remove(request);
    return requests;
  }

  #wake(request: GetRequest): void {
    this.#woken.add(request);
    this.#onWoken();
  }
}
