/*   token = tarry_ id _ secret   The prefix lets a scanner find one that has leaked. */
import { hash, randomBytes } from 'node:crypto';
import type { TokenRecord } from './accounts.ts';

export function newToken(): { id: string; token: string } {
  const id = randomBytes(8).toString('hex');
  return { id, token: `tarry_${id}_${randomBytes(32).toString('base64url')}` };
}

export const idOfToken = (token: string): string => token.split('_', 2)[1] ?? '';

export const digestOfToken = (token: string): string => hash('sha256', token, 'base64');

export const hasExpired = ({ expiresAt }: Pick<TokenRecord, 'expiresAt'>, now: number): boolean =>
  expiresAt !== undefined && expiresAt <= now;
