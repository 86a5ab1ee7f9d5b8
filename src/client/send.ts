import type { Operation, ResultOf } from '../api/operations.ts';
import type { CallOptions } from './types.ts';

export interface Parts {
  readonly name?: string;
  readonly group?: string;
  readonly input?: unknown;
  readonly idempotencyKey?: string;
}

/** Makes one call in the client's vhost. */
export type Send = <O extends Operation>(
  operation: O,
  parts: Parts,
  options: CallOptions | undefined,
) => Promise<ResultOf<O>>;
