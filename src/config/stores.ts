import { SetupError } from '../core/errors.ts';
import { parseAddress } from '../store/postgres/address.ts';
import { oneValue, parseVhosts, type RawValue } from './values.ts';

const EMBEDDED = 'embedded';
/** As the outbox, it stands for the store's URL. */
export const SAME_AS_STORE = 'store';

/** A URL may hold a password, so no message here quotes one. */
export function parseStore(raw: RawValue): string | undefined {
  const text = oneValue(raw).trim();
  if (text === EMBEDDED) return undefined;
  parseAddress(text);
  return text;
}

export function parseOutbox(raw: RawValue): string | undefined {
  const text = oneValue(raw).trim();
  if (text === 'none') return undefined;
  if (text !== SAME_AS_STORE) parseAddress(text);
  return text;
}

/** `vhost=URL`, as a list or separated by spaces. */
export function parseVhostStores(raw: RawValue): ReadonlyMap<string, string> {
  const stores = new Map<string, string>();
  for (const pair of typeof raw === 'string'
    ? raw.split(/\s+/).filter((word) => word !== '' && word !== 'none')
    : raw) {
    const [, name, url] = /^([^=]+?)\s*=\s*(postgres.*)$/is.exec(pair) ?? [];
    if (!name || !url || name.includes('://'))
      throw new SetupError('write each as vhost=postgres://user:password@host/database');
    parseVhosts([name]);
    parseAddress(url);
    if (stores.has(name)) throw new SetupError(`the vhost ${JSON.stringify(name)} is given two stores; keep one`);
    stores.set(name, url);
  }
  return stores;
}
