import type { Log } from '../core/log.ts';
import type { MethodName } from './codec/methods.ts';
import type { AmqpError } from './errors.ts';
import type { GetTurns } from './get-turns.ts';
import type { Terms } from './handshake.ts';
import type { Output } from './output.ts';

/** What a channel has of its connection. */
export interface Link {
  readonly name: string;
  readonly terms: Terms;
  readonly output: Output;
  readonly gets: GetTurns;
  readonly log: Log;
  /** Counts bytes that wait for the broker, and will go by themselves. The socket is not read while there are too many. */
  waiting(change: number): void;
  /** Counts bytes that only more input can free. Throws if there are too many. */
  unfinished(change: number): void;
  fail(error: AmqpError, method: MethodName | undefined): void;
  channelClosed(id: number): void;
}
