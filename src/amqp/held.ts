import { AmqpError } from './errors.ts';
import { HELD_BYTES_MAX } from './limits.ts';
import type { Link } from './link.ts';

/** One connection's count of the bytes that only more input can free. */
export function countHeld(): Link['held'] {
  let heldBytes = 0;
  return (change) => {
    if (heldBytes + change > HELD_BYTES_MAX) {
      throw new AmqpError(
        'RESOURCE_ERROR',
        `unfinished messages and transactions are past the limit of ${HELD_BYTES_MAX} bytes`,
      );
    }
    heldBytes += change;
  };
}
