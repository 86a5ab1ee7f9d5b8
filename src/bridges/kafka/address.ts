/* Where a Kafka cluster is, and how to log in. No error quotes the URL, which may hold a password. */

import type { SASLOptions } from '@platformatic/kafka';
import { SetupError } from '../../core/errors.ts';
import type { Options } from '../options.ts';
import { decodeUrlPart } from '../options.ts';
import { secureContextOf, type TlsFiles } from '../tls-files.ts';

export interface Endpoint {
  readonly host: string;
  readonly port: number;
}

export interface Address {
  /** Each is asked in turn for the cluster's brokers. */
  readonly bootstrap: readonly Endpoint[];
  readonly sasl: SASLOptions | undefined;
  readonly tls: TlsFiles | undefined;
  /** With no login. */
  readonly shown: string;
}

const PORT = 9092;
const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;

export function parseAddress(url: URL, options: Options): Address {
  if (url.pathname.length > 1 || url.search || url.hash || url.hostname.includes(',')) {
    throw new SetupError(
      'url: expected kafka://user:password@host:9092 and no more; further brokers and the topic have their own options',
    );
  }
  const first = endpointOf(url);
  return {
    bootstrap: [first, ...(options.list('brokers') ?? []).map(parseBroker)],
    sasl: saslOf(url, options),
    tls: tlsOf(url.protocol === 'kafkas:', options),
    shown: `${url.protocol}//${url.hostname}:${first.port}`,
  };
}

function endpointOf({ hostname, port }: URL): Endpoint {
  return { host: hostname.replace(/^\[(.*)\]$/, '$1'), port: Number(port || PORT) };
}

function parseBroker(text: string): Endpoint {
  if (/^[^\s,/?#@]+$/.test(text) && URL.canParse(`kafka://${text}`)) return endpointOf(new URL(`kafka://${text}`));
  throw new SetupError('brokers: is a list, in which each is host:port');
}

function saslOf({ username, password }: URL, options: Options): SASLOptions | undefined {
  const mechanism = options.parsed('mechanism', (text) => {
    const known = MECHANISMS.find((name) => name === text.toUpperCase());
    if (!known) throw new SetupError(`is one of ${MECHANISMS.join(', ').toLowerCase()}`);
    return known;
  });
  if (!username && !password && !mechanism) return undefined;
  if (!username || !password) throw new SetupError('a login needs both a user in the URL and a password');
  return { mechanism: mechanism ?? 'PLAIN', username: decodeUrlPart(username), password: decodeUrlPart(password) };
}

function tlsOf(secure: boolean, options: Options): TlsFiles | undefined {
  const [caFile, certFile, keyFile] = ['caFile', 'certFile', 'keyFile'].map((name) => options.text(name));
  const files = { caFile, certFile, keyFile };
  if (secure) secureContextOf(files);
  else if (caFile ?? certFile ?? keyFile) throw new SetupError('a file for TLS needs a URL that starts with kafkas://');
  return secure ? files : undefined;
}
