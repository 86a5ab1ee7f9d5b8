export type MigrationCode =
  | 'usage'
  | 'not-found'
  | 'connection-failed'
  | 'interrupted'
  | 'store-in-use'
  | 'source-unfinished'
  | 'source-changed'
  | 'target-not-empty'
  | 'disk-low'
  | 'counts-differ';

/** Its message names the cause and the remedy, and never a password. */
export class MigrationError extends Error {
  override readonly name = 'MigrationError';
  readonly code: MigrationCode;

  constructor(code: MigrationCode, message: string) {
    super(message);
    this.code = code;
  }
}

export const inUse = (shown: string): MigrationError =>
  new MigrationError('store-in-use', `${shown} is in use: stop every broker and migration on it, then run this again`);
