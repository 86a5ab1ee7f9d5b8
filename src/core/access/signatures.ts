/* RocketMQ's and Alibaba's clients sign each request with an access key. Both use HMAC-SHA1. */
import { createHmac, timingSafeEqual } from 'node:crypto';
import { Refusal } from '../errors.ts';

export interface Signature {
  readonly accessKeyId: string;
  /** In base64. */
  readonly signature: string;
  /** What was signed, in order. Text counts as UTF-8. */
  readonly signed: readonly (string | Uint8Array)[];
}

export class BadSignature extends Refusal {
  readonly keyExists: boolean;

  // What was given as an id may be the secret, so it is not repeated.
  constructor(keyExists: boolean) {
    super(
      'access-refused',
      keyExists
        ? "the signature does not match: check the access key's secret"
        : 'there is no access key with this id: make one with `tarry access-keys create`',
    );
    this.keyExists = keyExists;
  }
}

export function isSignedWith(secret: string, { signature, signed }: Signature): boolean {
  const hmac = createHmac('sha1', secret);
  for (const part of signed) hmac.update(part);
  const [right, given] = [hmac.digest(), Buffer.from(signature, 'base64')];
  return given.length === right.length && timingSafeEqual(given, right);
}
