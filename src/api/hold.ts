/* The terms on which a message is held, between JSON and the core. */
import type { HoldOptions, Standing } from '../core/control/types.ts';
import type { Hold } from '../core/message/entry.ts';
import { CHECK_EVERY_MS_MIN } from '../core/message/hold.ts';
import { DELAY_MS_MAX, formatDuration } from '../core/time/duration.ts';
import { child, defined, invalid } from './fields.ts';
import { durationOf, timestampOf } from './times.ts';
import type * as X from './transaction-types.ts';

export function holdOptionsOf(input: X.HoldInput, path: string): HoldOptions {
  const msOf = (name: 'checkAfter' | 'checkEvery'): number | undefined =>
    input[name] === undefined ? undefined : durationOf(child(path, name), input[name], DELAY_MS_MAX);
  const { producerGroup, checksMax } = input;
  const checkEveryMs = msOf('checkEvery');
  if (checkEveryMs !== undefined && checkEveryMs < CHECK_EVERY_MS_MIN) {
    const complaint = `must be at least ${formatDuration(CHECK_EVERY_MS_MIN)}; a bare number is milliseconds`;
    throw invalid(child(path, 'checkEvery'), complaint);
  }
  return { producerGroup, checkAfterMs: msOf('checkAfter'), checkEveryMs, checksMax };
}

export function holdView({ producerGroup, checks, checksMax, checkEveryMs, checkAt }: Hold): X.Hold {
  return defined({ producerGroup, checks, checksMax, checkEvery: checkEveryMs, checkAt: timestampOf(checkAt) });
}

/** For an export, so that a line that has lost its `restore` is held again, and not delivered without a commit. */
export function holdInputOf({ hold, reason }: Pick<Standing, 'hold' | 'reason'>): X.HoldInput | undefined {
  if (!hold) return reason === 'unresolved' ? {} : undefined;
  return defined({ producerGroup: hold.producerGroup, checkEvery: hold.checkEveryMs, checksMax: hold.checksMax });
}
