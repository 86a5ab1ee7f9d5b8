import { invalid, refuseUnknown, TarryError } from '../client/errors.ts';
import { Refusal } from '../core/errors.ts';
import { parseDuration } from '../core/time/duration.ts';
import { parseInstant } from '../core/time/instant.ts';
import { Timeline } from './timeline.ts';

export interface AdvanceOptions {
  /** True unless set: handlers take no time. With false, time passes while they run, and their leases are renewed. */
  waitForHandlers?: boolean | undefined;
}

const timelines = new WeakMap<object, Timeline>();

/** A clock that moves only when told to, so that a 30-minute timeout can be tested at once. */
export class ManualClock {
  /** It starts at the present, unless told otherwise. */
  constructor(start: Date | number | string = Date.now()) {
    timelines.set(this, new Timeline(instantOf('start', start)));
  }

  /** Epoch milliseconds. */
  now(): number {
    return timelineOf(this).now();
  }

  /** Stops at each moment when something falls due, until the broker and its workers have dealt with it. */
  async advance(duration: number | string, options: AdvanceOptions = {}): Promise<void> {
    const durationMs = parsed('duration', () => parseDuration(duration));
    return timelineOf(this).travel((now) => now + durationMs, waitsForHandlers(options));
  }

  async advanceTo(instant: Date | number | string, options: AdvanceOptions = {}): Promise<void> {
    const endOf = (now: number): number => {
      const end = instantOf('instant', instant, now);
      if (end >= now) return end;
      const message = `instant is before the clock's ${new Date(now).toISOString()}, and the clock cannot go back`;
      throw new TarryError('invalid-time', message, { field: 'instant' });
    };
    return timelineOf(this).travel(endOf, waitsForHandlers(options));
  }
}

/** The side of the clock that the broker uses, which is kept out of the public type. */
export function timelineOf(clock: ManualClock): Timeline {
  const timeline = timelines.get(clock);
  if (!timeline) throw invalid('clock', "must be a ManualClock from 'tarrymq/embedded'");
  return timeline;
}

function waitsForHandlers({ waitForHandlers = true, ...others }: AdvanceOptions): boolean {
  refuseUnknown(others, 'the clock');
  return waitForHandlers;
}

function instantOf(field: string, instant: Date | number | string, now: number = Date.now()): number {
  return parsed(field, () => parseInstant(instant instanceof Date ? instant.getTime() : instant, { now }));
}

function parsed(field: string, parse: () => number): number {
  try {
    return parse();
  } catch (error) {
    throw error instanceof Refusal ? new TarryError('invalid-time', `${field}: ${error.message}`, { field }) : error;
  }
}
