import type { Pressure } from '../../store/store.ts';
import type { Content } from '../message/content.ts';

/** What a message in flight costs beyond its bytes, so that one bound covers both many small and few large ones. */
export const OVERHEAD_BYTES = 1024;
const IN_FLIGHT_BYTES_MAX = 32 << 20;

const BLOCKS: Record<Pressure, string | undefined> = {
  busy: undefined,
  'disk-low': 'the disk is nearly full',
  'store-away': 'the database does not answer',
};

export function weightOf(content: Content): number {
  return content.ref.bytes + OVERHEAD_BYTES;
}

/** Tells publishers when to wait: while too much is on its way to disk, or while the store is under pressure. */
export class Gate {
  #inFlightBytes = 0;
  #pressure: Pressure | undefined;
  #ended = false;
  readonly #waiting = new Set<() => void>();

  /** Why the gate may stay shut for long, if it may. */
  get blockedBy(): string | undefined {
    return this.#pressure && BLOCKS[this.#pressure];
  }

  /** Nothing at all can be done meanwhile. */
  get storeIsAway(): boolean {
    return this.#pressure === 'store-away';
  }

  get open(): boolean {
    return this.#ended || (this.#pressure === undefined && this.#inFlightBytes < IN_FLIGHT_BYTES_MAX);
  }

  /** Calls back once, when the gate opens or the pressure changes. Those who have waited longest come first. */
  wait(callback: () => void): void {
    this.#waiting.add(callback);
  }

  stopWaiting(callback: () => void): void {
    this.#waiting.delete(callback);
  }

  enter(bytes: number): void {
    this.#inFlightBytes += bytes;
  }

  leave(bytes: number): void {
    this.#inFlightBytes -= bytes;
    this.#call(() => this.open);
  }

  setPressure(pressure: Pressure | undefined): void {
    this.#pressure = pressure;
    this.#call(() => true);
  }

  /** For an engine that has failed: what was in flight never leaves, and those who wait must come in to be told. */
  openForGood(): void {
    this.#ended = true;
    this.setPressure(undefined);
  }

  #call(goOn: () => boolean): void {
    for (const callback of [...this.#waiting]) {
      if (!goOn()) return;
      if (this.#waiting.delete(callback)) callback();
    }
  }
}
