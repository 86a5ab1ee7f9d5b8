/* The terms on which a transaction's half message is held. */
import type { HoldOptions } from '../control/types.ts';
import { Refusal } from '../errors.ts';
import { NAME_BYTES_MAX } from '../limits.ts';
import { DELAY_MS_MAX } from '../time/duration.ts';
import type { Hold } from './entry.ts';
import { deadline } from './timing.ts';

/** As in RocketMQ 4. */
export const HOLD_DEFAULTS = { checkAfterMs: 6000, checkEveryMs: 60_000, checksMax: 15 } as const;
/** Each check-back is a commit, so one message must not ask for them without end or pause. */
export const CHECK_EVERY_MS_MIN = 1000;
export const CHECKS_MAX = 100_000;

export function newHold(options: HoldOptions, user: string, now: number): Hold {
  const {
    producerGroup,
    checkAfterMs = HOLD_DEFAULTS.checkAfterMs,
    checkEveryMs = HOLD_DEFAULTS.checkEveryMs,
    checksMax = HOLD_DEFAULTS.checksMax,
  } = options;
  requireWhole('the milliseconds until the first check-back', checkAfterMs, 0, DELAY_MS_MAX);
  return checkedHold({ producerGroup, user, checks: 0, checksMax, checkEveryMs, checkAt: deadline(now, checkAfterMs) });
}

export function checkedHold({ producerGroup, user, checks, checksMax, checkEveryMs, checkAt }: Hold): Hold {
  if (producerGroup === '' || Buffer.byteLength(producerGroup ?? '') > NAME_BYTES_MAX)
    throw new Refusal('invalid-argument', `a producer group's name must have 1 to ${NAME_BYTES_MAX} bytes`);
  requireWhole('the milliseconds between check-backs', checkEveryMs, CHECK_EVERY_MS_MIN, DELAY_MS_MAX);
  requireWhole('the limit of check-backs', checksMax, 0, CHECKS_MAX);
  requireWhole('the check-backs so far', checks, 0, checksMax);
  requireWhole('the time of the next check-back', checkAt, 0, 2 ** 46);
  return { producerGroup, user, checks, checksMax, checkEveryMs, checkAt };
}

function requireWhole(what: string, value: number, min: number, max: number): void {
  if (Number.isInteger(value) && value >= min && value <= max) return;
  throw new Refusal('invalid-argument', `${what} must be a whole number from ${min} to ${max}, not ${value}`);
}
