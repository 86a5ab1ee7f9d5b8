import type { Fault } from '../faults.ts';

/** Room for the largest body with every byte escaped. */
export const ROW_BYTES_MAX = 100 * 1024 * 1024;

/** One row of either format. Every value is text, so `007` and long integers stay as they were written. */
export interface Row {
  readonly line: number;
  readonly columns: readonly string[];
  /** Undefined where there is no value. A row of CSV may end before its columns do. */
  readonly cells: readonly (string | undefined)[];
  /** For JSON Lines: the line without its spacing. */
  readonly json?: string;
  /** For JSON Lines: which cells hold an object or an array. */
  readonly nested?: readonly number[];
}

/** Rows come a chunk of the file at a time, because waiting for each would cost more than reading it. */
export type Rows = AsyncGenerator<(Row | Fault)[]>;
