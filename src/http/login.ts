import type { IncomingMessage } from 'node:http';
import { ProblemError, problem } from '../api/problem.ts';
import type { Credentials, Origin } from '../core/access/authenticator.ts';
import type { Login } from '../core/access/login.ts';
import { certificateNameOf } from '../core/access/peer.ts';
import { Throttled } from '../core/access/throttle.ts';
import type { Broker } from '../core/broker.ts';
import { Refusal, Unavailable } from '../core/errors.ts';
import { isFromConsole, secretOf } from './console-cookie.ts';
import type { ProblemWithWait } from './problem.ts';

const NEEDS_NO_DNS = /^(([\w-]+\.)*localhost\.?|[\d.]+|\[.*\])(:\d+)?$/i;

/** Rejects with a `ProblemError`. Only the socket says where a client is, because anyone can write `X-Forwarded-For`. */
export async function logIn(broker: Broker, request: IncomingMessage): Promise<Login> {
  refuseOtherOrigins(request);
  const credentials = credentialsOf(request);
  if (!credentials) {
    throw problem(
      'unauthorized',
      'log in first; use Basic authentication, as in curl -u USER:PASSWORD, or a bearer token',
    );
  }
  return broker.logIn(credentials, originOf(request)).catch(throwAsProblem);
}

export function originOf({ socket, headers: { host } }: IncomingMessage): Origin {
  return { address: socket.remoteAddress, byForeignName: host !== undefined && !NEEDS_NO_DNS.test(host) };
}

/** A browser adds a remembered password to requests that another site, or another port, makes it send. */
export function refuseOtherOrigins(request: IncomingMessage): void {
  const site = request.headers['sec-fetch-site'];
  if (site === undefined ? isBarePostFromElsewhere(request) : site === 'cross-site' || site === 'same-site') {
    throw problem('access-refused', 'a page of another origin may not call this API; call it from your server');
  }
}

/**
 * Over plain HTTP a browser sends no Sec-Fetch-Site. Other methods, JSON, a token and the console's header all take a
 * preflight, and a body that is not JSON is refused. That leaves a POST with no body, such as a purge.
 */
function isBarePostFromElsewhere(request: IncomingMessage): boolean {
  const { origin, host, authorization = '', 'content-length': length = '0' } = request.headers;
  if (request.method !== 'POST' || length !== '0' || origin === undefined) return false;
  return !isFromConsole(request) && !/^bearer /i.test(authorization) && origin.replace(/^https?:\/\//, '') !== host;
}

/** For the failure of a login. */
export function throwAsProblem(error: unknown): never {
  if (error instanceof Throttled) throw new ProblemError(tooMany(error));
  if (error instanceof Refusal) throw problem('unauthorized', error.message);
  throw error instanceof Unavailable ? problem('not-ready', error.message) : error;
}

function tooMany({ message, retryAfterSeconds }: Throttled): ProblemWithWait {
  return { status: 429, code: 'throttled', detail: message, retryAfterSeconds };
}

function credentialsOf(request: IncomingMessage): Credentials | undefined {
  // The console's Authorization is a proxy's, or one that the browser remembers and that would outlast a logout.
  if (isFromConsole(request)) {
    const browserSecret = secretOf(request);
    return browserSecret === undefined ? certificateOf(request) : { browserSecret };
  }
  const { authorization } = request.headers;
  if (authorization === undefined) return certificateOf(request);
  const [, scheme = '', value = ''] = /^(basic|bearer) +(\S+)$/i.exec(authorization) ?? [];
  if (scheme.toLowerCase() === 'bearer') return { token: value };
  const [, user, password] = /^([^:]*):(.*)$/s.exec(Buffer.from(value, 'base64').toString()) ?? [];
  return user === undefined || password === undefined ? undefined : { user, password };
}

function certificateOf({ socket }: IncomingMessage): Credentials | undefined {
  const certificateName = certificateNameOf(socket);
  return certificateName === undefined ? undefined : { certificateName };
}
