import { useEffect, useState } from 'react';
import { TarryError } from '../../../../src/client/index.ts';
import { describeError } from '../../kit/index.ts';

export const TYPING_PAUSE_MS = 250;

/** The text as it stood at the last pause in typing. */
export function useSettled(typed: string): string {
  const [settled, settle] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => settle(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return settled;
}

/** The broker's complaint, if it is about one of these fields of a request or a part of one. */
export function complaintAbout(error: unknown, ...fields: string[]): string | undefined {
  if (!(error instanceof TarryError)) return undefined;
  const { field = '' } = error;
  if (!fields.includes(field.replace(/^message\./, '').split(/[.[]/)[0] ?? '')) return undefined;
  return describeError(error).replace(`${field}: `, '');
}
