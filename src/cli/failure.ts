import type { TarryError } from '../client/index.ts';
import { URL_VARIABLE } from '../config/settings.ts';
import { messageOf } from '../core/errors.ts';

export const EXIT = {
  ok: 0,
  failed: 1,
  badInput: 2,
  notFound: 3,
  unreachable: 4,
  denied: 5,
  unconfirmed: 6,
  interrupted: 130,
  closedPipe: 141,
} as const;

/** Every stable code of an error, the command's own, the core's or the API's, by its exit code. */
export const CODES_BY_EXIT = {
  failed: [
    'failed',
    'internal',
    'conflict',
    'locked',
    'no-route',
    'lease-lost',
    'import-moved',
    'idempotency-mismatch',
    'unsupported',
    'incomplete',
    'job-stopped',
    'not-parked',
    'parked-again',
    'advisories',
    'bridge-failing',
    'output-failed',
    'corrupt',
    'store-in-use',
    'target-not-empty',
    'disk-low',
    'not-a-backup',
    'backup-damaged',
    'backup-incomplete',
    'backup-too-new',
    'source-unfinished',
    'source-changed',
    'source-migrated',
    'redis-refused',
    'counts-differ',
  ],
  badInput: ['usage', 'bad-request', 'invalid-argument', 'invalid-time', 'limit-exceeded'],
  notFound: ['not-found', 'not-pending'],
  unreachable: ['connection-failed', 'bad-response', 'timeout', 'not-ready', 'throttled'],
  denied: ['unauthorized', 'access-refused'],
  unconfirmed: ['unconfirmed'],
  interrupted: ['interrupted'],
  closedPipe: ['closed-pipe'],
} as const satisfies Partial<Record<keyof typeof EXIT, readonly string[]>>;

const EXIT_BY_CODE: ReadonlyMap<string, number> = new Map(
  Object.entries(CODES_BY_EXIT).flatMap(([exit, codes]) =>
    codes.map((code) => [code, EXIT[exit as keyof typeof EXIT]] as const),
  ),
);

/** Ends a command with one line, and with the exit code that `code` stands for. */
export class Failure extends Error {
  override readonly name = 'Failure';
  readonly code: string;
  /** Further members of the error in `--json`. */
  readonly details: object;

  constructor(code: string, message: string, details: object = {}) {
    super(message);
    // Any other, such as one of Node's, is nothing that a script should come to rely on.
    this.code = EXIT_BY_CODE.has(code) ? code : 'failed';
    this.details = details;
  }

  get exitCode(): number {
    return EXIT_BY_CODE.get(this.code) as number;
  }
}

/** The command line is wrong. */
export function usage(message: string): Failure {
  return new Failure('usage', message);
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

export function failureOf(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof Error && error.name === 'AbortError') {
    return new Failure('interrupted', 'interrupted; any change that was already sent may still take effect');
  }
  const { field, outcomeUnknown } = (error ?? {}) as Partial<TarryError>;
  const code = codeOf(error) ?? 'failed';
  const remedy =
    code === 'unauthorized' ? `; give the login in --url or ${URL_VARIABLE}, or a token in TARRY_TOKEN` : '';
  // The client names Node's way to trust a CA, and the command has a simpler one.
  const message = messageOf(error).replace('NODE_EXTRA_CA_CERTS', '--ca-file');
  return new Failure(code, message + remedy, { field, outcomeUnknown: outcomeUnknown || undefined });
}

/** For `catch`: turns an error with this code into undefined. */
export function ignoring(code: string): (error: unknown) => undefined {
  return (error) => {
    if (codeOf(error) !== code) throw error;
    return undefined;
  };
}
