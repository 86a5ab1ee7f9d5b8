import { SetupError } from '../../core/errors.ts';

/** Where a database is. Whatever the URL leaves out comes from the `PG*` variables. */
export interface Address {
  /** To be tried in order. The first that takes writes is used. */
  readonly urls: readonly string[];
  /** Safe to put in SQL as it is, between double quotes. */
  readonly schema: string;
  /** With no password. */
  readonly shown: string;
}

/** What each `sslmode` tries, in order. */
const SSL_MODES = new Map([
  ['disable', ['disable']],
  ['allow', ['disable', 'require']],
  ['prefer', ['require', 'disable']],
  ['require', ['require']],
  ['verify-ca', ['verify-ca']],
  ['verify-full', ['verify-full']],
]);

/** TLS as `psql` understands it. Left alone, the driver reads no certificate from the variables, and has other modes. */
function withTls(given: URLSearchParams): URLSearchParams[] {
  const params = new URLSearchParams(given);
  for (const name of ['sslmode', 'sslrootcert', 'sslcert', 'sslkey']) {
    const value = process.env[`PG${name.toUpperCase()}`];
    if (value && !params.has(name)) params.set(name, value);
  }
  if (params.get('sslrootcert') === 'system') {
    params.delete('sslrootcert');
    params.set('sslmode', 'verify-full');
  }
  const mode = params.get('sslmode');
  if (mode === null) return [params];
  const tried = SSL_MODES.get(mode);
  if (!tried) throw new SetupError(`sslmode is one of ${[...SSL_MODES.keys()].join(', ')}`);
  return tried.map(
    (sslmode) => new URLSearchParams({ ...Object.fromEntries(params), sslmode, uselibpqcompat: 'true' }),
  );
}

export function parseAddress(text: string): Address {
  const [, start, hosts = '', rest = ''] = /^(postgres(?:ql)?:\/\/(?:[^/?]*@)?)([^/?]*)(.*)$/is.exec(text) ?? [];
  // A password may be in the text, so it is never quoted.
  const probes = hosts.split(',').map((host) => `${start}${host || 'unset'}${rest}`);
  // An @ further on is the end of a password with a bare / or ? in it.
  if (!start || /^[^=]*@/.test(rest) || !probes.every((url) => URL.canParse(url))) {
    throw new SetupError(
      'expected a URL such as postgres://user:password@host:5432/database, with special characters percent-encoded',
    );
  }
  const { searchParams, pathname } = new URL(probes[0] as string);
  const schema = searchParams.get('schema') ?? 'tarry';
  if (!/^[a-z_][a-z0-9_]{0,47}$/.test(schema)) {
    throw new SetupError('a schema is up to 48 small letters, digits and underscores, and does not start with a digit');
  }
  const place = new URLSearchParams([...searchParams].filter(([name]) => name === 'host' || name === 'port'));
  if (schema !== 'tarry') place.set('schema', schema);
  searchParams.delete('schema');
  // A node's connections are told by their name.
  searchParams.delete('application_name');
  const queries = withTls(searchParams).map((params) => (params.size > 0 ? `?${params}` : ''));
  return {
    urls: hosts.split(',').flatMap((host) => queries.map((query) => `${start}${host}${pathname || '/'}${query}`)),
    schema,
    shown: `postgres://${hosts}${pathname}${place.size > 0 ? `?${place}` : ''}`,
  };
}
