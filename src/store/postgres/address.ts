import { SetupError } from '../../core/errors.ts';

/** Where a database is. Whatever the URL leaves out comes from the `PG*` variables. */
export interface Address {
  /** One for each host. The first that takes writes is used. */
  readonly urls: readonly string[];
  /** Safe to put in SQL as it is, between double quotes. */
  readonly schema: string;
  /** With no password. */
  readonly shown: string;
}

export function parseAddress(text: string): Address {
  const [, start, hosts = '', rest = ''] = /^(postgres(?:ql)?:\/\/(?:[^/?]*@)?)([^/?]*)(.*)$/is.exec(text) ?? [];
  // A password may be in the text, so it is never quoted.
  const probes = hosts.split(',').map((host) => `${start}${host || 'unset'}${rest}`);
  if (!start || !probes.every((url) => URL.canParse(url))) {
    throw new SetupError(
      'expected a URL such as postgres://user:password@host:5432/database, with special characters percent-encoded',
    );
  }
  const { searchParams, pathname } = new URL(probes[0] as string);
  const schema = searchParams.get('schema') ?? 'tarry';
  if (!/^[a-z_][a-z0-9_]{0,47}$/.test(schema)) {
    throw new SetupError('a schema is up to 48 small letters, digits and underscores, and does not start with a digit');
  }
  searchParams.delete('schema');
  // A node's connections are told by their name.
  searchParams.delete('application_name');
  const query = searchParams.size > 0 ? `?${searchParams}` : '';
  return {
    urls: hosts.split(',').map((host) => `${start}${host}${pathname || '/'}${query}`),
    schema,
    shown: `postgres://${hosts}${pathname}${schema === 'tarry' ? '' : `?schema=${schema}`}`,
  };
}
