/* Scores as due times. From September 2001 on, seconds and milliseconds have ranges of their own. */
import { SECOND_MS } from '../../core/time/units.ts';

export const UNITS = ['seconds', 'milliseconds', 'mixed'] as const;
/** Stating one also says that a score too small to be a time, such as 0, means now. */
export type Unit = (typeof UNITS)[number];

/** `from` is in it, and `below` is not. */
export interface Range {
  readonly from: number;
  readonly below: number;
}

export const SMALL: Range = { from: Number.NEGATIVE_INFINITY, below: 1e9 };
export const SECONDS: Range = { from: 1e9, below: 1e11 };
export const MILLISECONDS: Range = { from: 1e12, below: 1e14 };

export function parseScore(text: string): number {
  return Number(text.replace('inf', 'Infinity'));
}

/** Epoch milliseconds, rounded up. Undefined if the score is no time in that unit. */
export function dueTimeOf(score: string, unit: Unit | undefined): number | undefined {
  const value = parseScore(score);
  const isIn = ({ from, below }: Range): boolean => value >= from && value < below;
  if (isIn(SMALL)) return unit && 0;
  // Whole microseconds first, or the error of a double would turn .123 into .124.
  if (isIn(SECONDS) && unit !== 'milliseconds') return Math.ceil(Math.round(value * 1e6) / SECOND_MS);
  return isIn(MILLISECONDS) && unit !== 'seconds' ? Math.ceil(value) : undefined;
}

/** As Redis takes them. */
export function boundsOf({ from, below }: Range): [min: string, max: string] {
  return [Number.isFinite(from) ? String(from) : '-inf', Number.isFinite(below) ? `(${below}` : '+inf'];
}
