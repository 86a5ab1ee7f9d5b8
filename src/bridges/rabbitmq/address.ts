/* Where a RabbitMQ is. The URL and the names in its query are those of RabbitMQ's own URI specification. */

import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { SetupError } from '../../core/errors.ts';
import { NAME_BYTES_MAX } from '../../core/limits.ts';
import { decodeUrlPart } from '../options.ts';
import { secureContextOf, type TlsFiles } from '../tls-files.ts';

export interface TlsSettings extends TlsFiles {
  /** What the server's certificate must be for. */
  readonly serverName: string;
}

export interface Address {
  readonly host: string;
  readonly port: number;
  readonly vhost: string;
  readonly user: string;
  readonly password: string;
  /** Logs in by the client certificate. */
  readonly external: boolean;
  readonly heartbeatSeconds: number;
  readonly tls: TlsSettings | undefined;
  /** With no login and no vhost. */
  readonly shown: string;
}

const HEARTBEAT_SECONDS = 20;
const TLS_PARAMETERS = ['cacertfile', 'certfile', 'keyfile', 'server_name_indication', 'auth_mechanism'];
const PARAMETERS = ['heartbeat', ...TLS_PARAMETERS];

/** No error quotes the URL, which may hold a password. */
export function parseAddress(url: URL): Address {
  // An @ further on is the end of a password with a bare /, ? or # in it.
  if (!url.hostname || !/^amqps?:$/.test(url.protocol) || url.hash || /^[^=]*@/.test(url.pathname + url.search)) {
    throw new SetupError(
      'expected a URL such as amqp://user:password@host:5672/vhost, with special characters percent-encoded',
    );
  }
  const secure = url.protocol === 'amqps:';
  const parameters = parametersOf(url, secure);
  const host = url.hostname.replace(/^\[(.*)\]$/, '$1');
  const port = Number(url.port || (secure ? 5671 : 5672));
  return {
    host,
    port,
    vhost: vhostOf(url),
    user: decodeUrlPart(url.username) || 'guest',
    password: url.username || url.password ? decodeUrlPart(url.password) : 'guest',
    external: isExternal(parameters),
    heartbeatSeconds: heartbeatOf(parameters.get('heartbeat')),
    tls: secure ? tlsOf(parameters, host) : undefined,
    shown: `${url.protocol}//${url.hostname}:${port}`,
  };
}

/** Writes wait until it is connected and the server's certificate has been checked. Throws if a file is unusable. */
export function openSocket({ host, port, tls }: Address): Socket {
  if (!tls) return connect({ host, port, noDelay: true });
  const servername = isIP(tls.serverName) ? undefined : tls.serverName;
  return connectTls({ host, port, servername, secureContext: secureContextOf(tls) }).setNoDelay();
}

function parametersOf({ searchParams }: URL, secure: boolean): Map<string, string> {
  for (const [name, value] of searchParams) {
    if (!PARAMETERS.includes(name)) throw new SetupError(`the URL's query takes only ${PARAMETERS.join(', ')}`);
    if (!secure && TLS_PARAMETERS.includes(name)) throw new SetupError(`${name} needs a URL that starts with amqps://`);
    if (value === '') throw new SetupError(`${name} is empty; give a value, or leave it out`);
    if (value.includes('-----BEGIN')) throw new SetupError(`${name} takes the path of a file, not what is in it`);
  }
  return new Map(searchParams);
}

function vhostOf({ pathname }: URL): string {
  const path = pathname.slice(1);
  if (path.includes('/')) throw new SetupError("write a / in the vhost's name as %2F");
  const vhost = decodeUrlPart(path) || '/';
  if (Buffer.byteLength(vhost) > NAME_BYTES_MAX)
    throw new SetupError(`the vhost is longer than ${NAME_BYTES_MAX} bytes`);
  return vhost;
}

function isExternal(parameters: Map<string, string>): boolean {
  const mechanism = parameters.get('auth_mechanism')?.toLowerCase() ?? 'plain';
  if (mechanism === 'plain') return false;
  if (mechanism !== 'external') throw new SetupError('auth_mechanism is plain or external');
  if (!parameters.has('certfile')) throw new SetupError('auth_mechanism=external needs a certfile');
  return true;
}

function heartbeatOf(text: string | undefined): number {
  if (text === undefined) return HEARTBEAT_SECONDS;
  if (/^[1-9]\d{0,3}$/.test(text)) return Number(text);
  throw new SetupError('heartbeat is a whole number of seconds, from 1 to 9999');
}

function tlsOf(parameters: Map<string, string>, host: string): TlsSettings {
  if (parameters.has('keyfile') && !parameters.has('certfile')) throw new SetupError('keyfile needs a certfile');
  const tls = {
    caFile: parameters.get('cacertfile'),
    certFile: parameters.get('certfile'),
    keyFile: parameters.get('keyfile'),
    serverName: parameters.get('server_name_indication') ?? host,
  };
  // A mistake in a file shows at the start.
  secureContextOf(tls);
  return tls;
}
