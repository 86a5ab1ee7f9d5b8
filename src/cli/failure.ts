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

/** By the stable code of an error: the command's own, the core's or the API's. Any other exits with 1. */
const EXIT_BY_CODE: Readonly<Record<string, number>> = {
  usage: EXIT.badInput,
  'bad-request': EXIT.badInput,
  'invalid-argument': EXIT.badInput,
  'invalid-time': EXIT.badInput,
  'limit-exceeded': EXIT.badInput,
  'not-found': EXIT.notFound,
  'not-pending': EXIT.notFound,
  'connection-failed': EXIT.unreachable,
  'bad-response': EXIT.unreachable,
  timeout: EXIT.unreachable,
  'not-ready': EXIT.unreachable,
  throttled: EXIT.unreachable,
  unauthorized: EXIT.denied,
  'access-refused': EXIT.denied,
  unconfirmed: EXIT.unconfirmed,
  interrupted: EXIT.interrupted,
  'closed-pipe': EXIT.closedPipe,
};

/** Ends a command with one line, and with the exit code that `code` stands for. */
export class Failure extends Error {
  override readonly name = 'Failure';
  readonly code: string;
  /** Further members of the error in `--json`. */
  readonly details: object;

  constructor(code: string, message: string, details: object = {}) {
    super(message);
    this.code = code;
    this.details = details;
  }

  get exitCode(): number {
    return EXIT_BY_CODE[this.code] ?? EXIT.failed;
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
  const { status, field, outcomeUnknown } = (error ?? {}) as Partial<TarryError>;
  // The API's code would blame the input, and the same command may work later.
  const code = status === 429 ? 'throttled' : (codeOf(error) ?? 'failed');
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
