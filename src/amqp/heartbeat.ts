import type { Cancel, Clock } from '../core/clock.ts';
import type { Output } from './output.ts';

/** Ticks come twice in an interval, and a peer is given up after two silent intervals. */
const SILENT_TICKS_MAX = 4;

export interface HeartbeatOptions {
  readonly seconds: number;
  readonly clock: Clock;
  readonly output: Output;
  /** Whether the peer has been heard since the last call, or could not have been. */
  heard(): boolean;
  lost(): void;
}

export function startHeartbeat({ seconds, clock, output, heard, lost }: HeartbeatOptions): Cancel {
  let silentTicks = 0;
  const tick = (): void => {
    silentTicks = heard() ? 0 : silentTicks + 1;
    if (silentTicks >= SILENT_TICKS_MAX) {
      lost();
      return;
    }
    if (!output.wrote) {
      output.heartbeat();
      output.flush();
    }
    output.wrote = false;
    cancel = clock.after(seconds * 500, tick);
  };
  let cancel = clock.after(seconds * 500, tick);
  return () => cancel();
}
