import type { Wire } from './wire.ts';

/** A client is blocked while RabbitMQ or Tarry blocks it, and hears one notice at each end of that time. */
export class BlockedNotices {
  readonly #client: Wire;
  readonly #blockers = new Set<object>();

  constructor(client: Wire) {
    this.#client = client;
  }

  /** With no reason, this blocker has let go. */
  set(blocker: object, reason: string | undefined): void {
    const wasBlocked = this.#blockers.size > 0;
    if (reason === undefined) this.#blockers.delete(blocker);
    else this.#blockers.add(blocker);
    if (wasBlocked === this.#blockers.size > 0) return;
    this.#client.method(
      0,
      reason === undefined ? { name: 'connection.unblocked' } : { name: 'connection.blocked', reason },
    );
  }
}
