import type { Setting } from './settings.ts';
import type { RawValue } from './values.ts';

export interface Given {
  raw: RawValue;
  /** Where the user wrote it, such as `--amqp-port` or `tarry.yaml line 3, amqpPort`. */
  origin: string;
}

/** What the flags, the variables or the file say. */
export type Source = ReadonlyMap<Setting, Given>;
