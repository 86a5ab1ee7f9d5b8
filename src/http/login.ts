import type { IncomingMessage } from 'node:http';
import { ProblemError, problem } from '../api/problem.ts';
import type { Credentials } from '../core/access/authenticator.ts';
import type { Login } from '../core/access/login.ts';
import { certificateNameOf } from '../core/access/peer.ts';
import { Throttled } from '../core/access/throttle.ts';
import type { Broker } from '../core/broker.ts';
import { Refusal, Unavailable } from '../core/errors.ts';
import type { ProblemWithWait } from './problem.ts';

/** Rejects with a `ProblemError`. Only the socket says where a client is, because anyone can write `X-Forwarded-For`. */
export async function logIn(broker: Broker, request: IncomingMessage): Promise<Login> {
  const { headers, socket } = request;
  // A browser adds a remembered password to requests that another site, or another port, makes it send.
  if (headers['sec-fetch-site'] === 'cross-site' || headers['sec-fetch-site'] === 'same-site') {
    throw problem('access-refused', 'a page of another origin may not call this API; call it from your server');
  }
  const credentials = credentialsOf(request);
  if (!credentials) {
    throw problem(
      'unauthorized',
      'log in first; use Basic authentication, as in curl -u USER:PASSWORD, or a bearer token',
    );
  }
  try {
    return await broker.logIn(credentials, { address: socket.remoteAddress });
  } catch (error) {
    if (error instanceof Throttled) throw new ProblemError(tooMany(error));
    if (error instanceof Refusal) throw problem('unauthorized', error.message);
    throw error instanceof Unavailable ? problem('not-ready', error.message) : error;
  }
}

function tooMany({ message, retryAfterSeconds }: Throttled): ProblemWithWait {
  return { status: 429, code: 'limit-exceeded', detail: message, retryAfterSeconds };
}

function credentialsOf({ headers: { authorization }, socket }: IncomingMessage): Credentials | undefined {
  if (authorization === undefined) {
    const certificateName = certificateNameOf(socket);
    return certificateName === undefined ? undefined : { certificateName };
  }
  const [, scheme = '', value = ''] = /^(basic|bearer) +(\S+)$/i.exec(authorization) ?? [];
  if (scheme.toLowerCase() === 'bearer') return { token: value };
  const [, user, password] = /^([^:]*):(.*)$/s.exec(Buffer.from(value, 'base64').toString()) ?? [];
  return user === undefined || password === undefined ? undefined : { user, password };
}
