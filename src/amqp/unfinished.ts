import { AmqpError } from './errors.ts';
import { UNFINISHED_BYTES_MAX } from './limits.ts';
import type { Link } from './link.ts';

/** One connection's count of the bytes that only more input can free. */
export function countUnfinished(): Link['unfinished'] {
  let unfinishedBytes = 0;
  return (change) => {
    if (unfinishedBytes + change > UNFINISHED_BYTES_MAX) {
      throw new AmqpError(
        'RESOURCE_ERROR',
        `unfinished messages and transactions are past the limit of ${UNFINISHED_BYTES_MAX} bytes`,
      );
    }
    unfinishedBytes += change;
  };
}
