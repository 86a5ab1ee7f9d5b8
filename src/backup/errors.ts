export type BackupCode =
  | 'usage'
  | 'not-found'
  | 'not-a-backup'
  | 'backup-damaged'
  | 'backup-incomplete'
  | 'backup-too-new'
  | 'store-in-use'
  | 'target-not-empty';

/** Its message names the cause and the remedy. */
export class BackupError extends Error {
  override readonly name = 'BackupError';
  readonly code: BackupCode;

  constructor(code: BackupCode, message: string) {
    super(message);
    this.code = code;
  }
}
