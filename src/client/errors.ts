import type { Problem, ProblemCode } from '../api/types.ts';

/** The broker's codes, and three of the client's own. */
export type ErrorCode = ProblemCode | 'connection-failed' | 'bad-response' | 'closed';

export interface ErrorDetails {
  readonly status?: number | undefined;
  readonly field?: string | undefined;
  readonly outcomeUnknown?: boolean | undefined;
  readonly cause?: unknown;
}

export class TarryError extends Error {
  override readonly name = 'TarryError';
  readonly code: ErrorCode;
  /** The HTTP status, if the broker answered. */
  readonly status: number | undefined;
  /** The field at fault, such as `messages[3].delay`. */
  readonly field: string | undefined;
  /** The call may have taken effect. If this is false, it changed nothing. */
  readonly outcomeUnknown: boolean;

  constructor(code: ErrorCode, message: string, { status, field, outcomeUnknown, cause }: ErrorDetails = {}) {
    super(message, cause === undefined ? {} : { cause });
    this.code = code;
    this.status = status;
    this.field = field;
    this.outcomeUnknown = outcomeUnknown ?? false;
  }
}

/** A broker that stops or fails in the middle of a change cannot say whether that reached the disk. */
export function errorOfProblem({ code, detail, status, field }: Problem, changes: boolean): TarryError {
  return new TarryError(code, detail, { status, field, outcomeUnknown: changes && status >= 500 });
}

export function invalid(field: string, complaint: string): TarryError {
  return new TarryError('invalid-argument', `${field} ${complaint}`, { field });
}

export function hasCode(error: unknown, code: ErrorCode): error is TarryError {
  return error instanceof TarryError && error.code === code;
}

/** Timers take no more than this. */
const TIMER_MS_MAX = 2 ** 31 - 1;

export function wholeNumber(field: string, value: number, min: number, max: number = TIMER_MS_MAX): number {
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw invalid(field, `must be a whole number from ${min} to ${max}`);
}

/** A misspelt option would otherwise be ignored. */
export function refuseUnknown(others: object, what: string): void {
  const [field] = Object.keys(others);
  if (field !== undefined) throw invalid(field, `is not an option of ${what}`);
}
