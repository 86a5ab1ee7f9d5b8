/* The error of `/v1`. It loads no server code. */
import type { Problem, ProblemCode } from './types.ts';

/** The usual status of each code. */
export const STATUS_OF: Readonly<Record<ProblemCode, number>> = {
  'bad-request': 400,
  'invalid-argument': 400,
  'invalid-time': 400,
  'limit-exceeded': 400,
  unauthorized: 401,
  'access-refused': 403,
  'not-found': 404,
  'not-pending': 404,
  timeout: 408,
  conflict: 409,
  'lease-lost': 409,
  'import-moved': 409,
  'no-route': 422,
  'idempotency-mismatch': 422,
  locked: 423,
  throttled: 429,
  internal: 500,
  'not-ready': 503,
};

export class ProblemError extends Error {
  override readonly name = 'ProblemError';
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** The detail starts with the field, so that it can be shown alone. */
export function problem(
  code: ProblemCode,
  complaint: string,
  { field, status = STATUS_OF[code] }: { field?: string | undefined; status?: number } = {},
): ProblemError {
  if (!field) return new ProblemError({ status, code, detail: complaint });
  return new ProblemError({ status, code, detail: `${field}: ${complaint}`, field });
}
