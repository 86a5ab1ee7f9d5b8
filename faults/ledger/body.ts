/* A body is its message's number, its length and filler that follows from both, so it can be checked with no record. */
import { createHash } from 'node:crypto';

const FILLER = createHash('shake256', { outputLength: 3 << 16 })
  .update('filler')
  .digest('base64url');

export function bodyOf(number: number, fillerBytes = 0): string {
  const start = (number * 61) % FILLER.length;
  const filler = FILLER.slice(start, start + fillerBytes).padEnd(fillerBytes, FILLER);
  return `${number}:${fillerBytes}:${filler}`;
}

/** Undefined if `bodyOf` did not make this. */
export function numberIn(body: string): number | undefined {
  const [, number, fillerBytes] = /^(\d{1,10}):(\d{1,8}):/.exec(body)?.map(Number) ?? [];
  return number !== undefined && body === bodyOf(number, fillerBytes) ? number : undefined;
}
