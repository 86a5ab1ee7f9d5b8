import { SetupError } from '../../core/errors.ts';
import { decodeUrlPart } from '../options.ts';
import { secureContextOf, type TlsFiles } from '../tls-files.ts';

export interface Address {
  readonly host: string;
  readonly port: number;
  readonly database: number;
  /** Empty for the default user. */
  readonly user: string;
  readonly password: string;
  readonly tls: TlsFiles | undefined;
  /** With no login. */
  readonly shown: string;
}

export const NOT_A_URL =
  'expected a URL such as redis://user:password@host:6379/0, with no query, and special characters percent-encoded';

/** No error quotes the URL, which may hold a password. */
export function parseAddress(url: URL, files: TlsFiles): Address {
  const isPlain = url.hostname && !url.search && !url.hash && /^(\/\d{0,9})?$/.test(url.pathname);
  if (!isPlain || !/^(redis|valkey)s?:$/.test(url.protocol)) throw new SetupError(NOT_A_URL);
  const secure = url.protocol === 'rediss:' || url.protocol === 'valkeys:';
  if (secure) secureContextOf(files);
  else if (files.caFile ?? files.certFile ?? files.keyFile)
    throw new SetupError('a file for TLS needs a URL that starts with rediss://');
  const port = Number(url.port || 6379);
  const database = Number(url.pathname.slice(1));
  return {
    host: url.hostname.replace(/^\[(.*)\]$/, '$1'),
    port,
    database,
    user: decodeUrlPart(url.username),
    password: decodeUrlPart(url.password),
    tls: secure ? files : undefined,
    shown: `${url.protocol}//${url.hostname}:${port}${database === 0 ? '' : `/${database}`}`,
  };
}
