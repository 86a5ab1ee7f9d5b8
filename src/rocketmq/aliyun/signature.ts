/*
 *   Authorization: MQ key id : base64 of the HMAC-SHA1 of these lines:
 *   method, Content-MD5, Content-Type, Date, each x-mq-* header as name:value in order, path and query as they were sent
 */
import { hash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Signature } from '../../core/access/signatures.ts';
import { systemClock } from '../../core/clock.ts';
import { AliyunError } from './errors.ts';

const SKEW_MINUTES_MAX = 15;

export function signatureOf({ method, url, headers }: IncomingMessage): Signature {
  const [, accessKeyId, signature] = /^MQ ([^:\s]+):(\S+)$/.exec(headers.authorization ?? '') ?? [];
  if (!accessKeyId || !signature)
    throw new AliyunError('InvalidAuthorizationHeader', 'sign the request, as in "Authorization: MQ KEY_ID:SIGNATURE"');
  checkDate(headers.date);
  const own = Object.keys(headers)
    .filter((name) => name.startsWith('x-mq-'))
    .sort()
    .map((name) => `${name}:${headers[name]}`);
  const lines = [method, headers['content-md5'] ?? '', headers['content-type'] ?? '', headers.date, ...own, url];
  // Node reads a header's bytes as Latin-1.
  return { accessKeyId, signature, signed: [Buffer.from(lines.join('\n'), 'latin1')] };
}

/** The SDKs encode the digest's hex, and HTTP's own rule encodes its bytes. */
export function checkDigest({ headers }: IncomingMessage, body: Buffer): void {
  const given = headers['content-md5'];
  if (!given) return;
  const [claimed, hex] = [Buffer.from(String(given), 'base64'), hash('md5', body)];
  if (claimed.toString().toLowerCase() === hex || claimed.toString('hex') === hex) return;
  throw new AliyunError('InvalidDigest', 'Content-MD5 does not match the body, which may have been changed on its way');
}

/** The client read the date from a real clock, whatever clock the due times run on. */
function checkDate(date = ''): void {
  const sentAt = Date.parse(date);
  if (Number.isNaN(sentAt))
    throw new AliyunError('InvalidDateHeader', 'send a Date header, as in "Tue, 01 Jan 2030 00:00:00 GMT"');
  const now = systemClock.now();
  if (Math.abs(now - sentAt) <= SKEW_MINUTES_MAX * 60_000) return;
  throw new AliyunError(
    'TimeExpired',
    `Date is more than ${SKEW_MINUTES_MAX} minutes from the broker's, ${new Date(now).toUTCString()}: set the clock`,
  );
}
