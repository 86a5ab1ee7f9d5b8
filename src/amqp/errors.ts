import { Malformed } from '../core/bytes.ts';
import { Refusal, type RefusalCode, Unavailable } from '../core/errors.ts';
import { idsOf, type MethodName } from './codec/methods.ts';

export const REPLY_CODES = {
  NO_ROUTE: 312,
  CONNECTION_FORCED: 320,
  ACCESS_REFUSED: 403,
  NOT_FOUND: 404,
  RESOURCE_LOCKED: 405,
  PRECONDITION_FAILED: 406,
  FRAME_ERROR: 501,
  COMMAND_INVALID: 503,
  CHANNEL_ERROR: 504,
  UNEXPECTED_FRAME: 505,
  RESOURCE_ERROR: 506,
  NOT_ALLOWED: 530,
  NOT_IMPLEMENTED: 540,
  INTERNAL_ERROR: 541,
} as const;

type Reply = keyof typeof REPLY_CODES;

/** Any other refusal is a precondition that failed. */
const REPLY_FOR: Partial<Record<RefusalCode, Reply>> = {
  'not-found': 'NOT_FOUND',
  'access-refused': 'ACCESS_REFUSED',
  locked: 'RESOURCE_LOCKED',
};

export interface CloseFields {
  readonly replyCode: number;
  readonly replyText: string;
  readonly classId: number;
  readonly methodId: number;
}

/** A reason to close a channel or a connection. */
export class AmqpError extends Error {
  override readonly name = 'AmqpError';
  readonly reply: Reply;

  constructor(reply: Reply, message: string, options?: ErrorOptions) {
    super(message, options);
    this.reply = reply;
  }

  /** Anything unforeseen is an internal error, which keeps its cause for the log. */
  static from(error: unknown): AmqpError {
    if (error instanceof AmqpError) return error;
    if (error instanceof Refusal) return new AmqpError(REPLY_FOR[error.code] ?? 'PRECONDITION_FAILED', error.message);
    if (error instanceof Malformed) return new AmqpError('FRAME_ERROR', error.message);
    if (error instanceof Unavailable) return new AmqpError('INTERNAL_ERROR', error.message);
    return new AmqpError('INTERNAL_ERROR', 'see the broker log', { cause: error });
  }

  get closesOnlyChannel(): boolean {
    return Math.floor(REPLY_CODES[this.reply] / 100) === 4;
  }

  closeFields(method: MethodName | undefined): CloseFields {
    return {
      replyCode: REPLY_CODES[this.reply],
      replyText: shorten(`${this.reply} - ${this.message}`),
      ...(method ? idsOf(method) : { classId: 0, methodId: 0 }),
    };
  }
}

/** Cuts from the middle, where long names are, to the 255 bytes that a reply may have. */
function shorten(text: string): string {
  const bytes = Buffer.from(text);
  if (bytes.length <= 255) return text;
  const whole = (part: Buffer): string => part.toString().replaceAll('\ufffd', '');
  return `${whole(bytes.subarray(0, 125))}…${whole(bytes.subarray(-125))}`;
}
