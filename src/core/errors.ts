/** Stable names for what a caller did wrong. Each protocol maps them to its own codes. */
export type RefusalCode =
  | 'not-found'
  | 'access-refused'
  | 'locked'
  | 'conflict'
  | 'invalid-argument'
  | 'invalid-time'
  | 'limit-exceeded'
  | 'not-pending'
  | 'no-route'
  | 'idempotency-mismatch'
  | 'import-moved';

/** A request that the broker will not carry out. It changed nothing, and its message names the cause. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly code: RefusalCode;
  /** In a batch, the place of the message at fault. */
  index: number | undefined;

  constructor(code: RefusalCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** The broker is stopping or its store failed, so the outcome of the request is unknown. */
export class Unavailable extends Error {
  override readonly name = 'Unavailable';
}

/** This node's part in a shared store has ended, and what it held has gone to others. It may join again as a new node. */
export class Fenced extends Error {
  override readonly name = 'Fenced';
}

/** A problem that the operator can mend, such as a taken port. It is shown as one line, with no stack. */
export class SetupError extends Error {
  override readonly name = 'SetupError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A broken invariant is a bug, and carrying on could damage data. */
export function invariant(condition: unknown, what: string): asserts condition {
  if (!condition) throw new Error(`broken invariant: ${what}`);
}

export function orRefusal<T>(action: () => T): T | Refusal {
  try {
    return action();
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}
