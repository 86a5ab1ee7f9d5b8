/* Every failure as Alibaba's code for it. */
import { ProblemError } from '../../api/problem.ts';
import { BadSignature } from '../../core/access/signatures.ts';
import { Refusal, Unavailable } from '../../core/errors.ts';

const STATUS_OF = {
  InvalidArgument: 400,
  InvalidAuthorizationHeader: 400,
  InvalidDateHeader: 400,
  InvalidDigest: 400,
  InvalidQueryString: 400,
  InvalidRequestURL: 400,
  MalformedXML: 400,
  MissingReceiptHandle: 400,
  ReceiptHandleError: 400,
  AccessDenied: 403,
  InvalidAccessKeyId: 403,
  SignatureDoesNotMatch: 403,
  MessageNotExist: 404,
  TopicNotExist: 404,
  TimeExpired: 408,
  InternalError: 500,
} as const;

export type ErrorCode = keyof typeof STATUS_OF;

export class AliyunError extends Error {
  override readonly name = 'AliyunError';
  readonly code: ErrorCode;
  readonly status: number;

  constructor(code: ErrorCode, message: string, status: number = STATUS_OF[code]) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

/** Undefined for a fault of the broker's own. */
export function aliyunErrorOf(error: unknown): AliyunError | undefined {
  if (error instanceof AliyunError) return error;
  if (error instanceof Refusal) return new AliyunError(codeOf(error), error.message);
  if (error instanceof Unavailable) return new AliyunError('InternalError', error.message, 503);
  if (!(error instanceof ProblemError)) return undefined;
  const { status, detail } = error.problem;
  return new AliyunError(status < 500 ? 'InvalidArgument' : 'InternalError', detail, status);
}

function codeOf(refusal: Refusal): ErrorCode {
  if (refusal instanceof BadSignature) return refusal.keyExists ? 'SignatureDoesNotMatch' : 'InvalidAccessKeyId';
  switch (refusal.code) {
    case 'access-refused':
    case 'locked':
      return 'AccessDenied';
    case 'not-found':
      return 'TopicNotExist';
    default:
      return 'InvalidArgument';
  }
}
