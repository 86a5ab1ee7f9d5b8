/* The errors of a backup, a restore, a migration and a repair. */

export type MaintenanceCode =
  | 'usage'
  | 'not-found'
  | 'connection-failed'
  | 'interrupted'
  | 'store-in-use'
  | 'target-not-empty'
  | 'not-a-backup'
  | 'backup-damaged'
  | 'backup-incomplete'
  | 'backup-too-new'
  | 'source-unfinished'
  | 'source-changed'
  | 'source-migrated'
  | 'corrupt'
  | 'disk-low'
  | 'counts-differ';

/** Its message names the cause and the remedy, and never a password. */
export class MaintenanceError extends Error {
  override readonly name = 'MaintenanceError';
  readonly code: MaintenanceCode;

  constructor(code: MaintenanceCode, message: string) {
    super(message);
    this.code = code;
  }
}

export const inUse = (shown: string): MaintenanceError =>
  new MaintenanceError(
    'store-in-use',
    `${shown} is in use: stop every broker, restore and migration on it, then run this again`,
  );

export const notADirectory = (path: string): MaintenanceError =>
  new MaintenanceError('usage', `${path} is not a directory: name a data directory`);
