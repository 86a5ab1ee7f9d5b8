import type { IncomingMessage } from 'node:http';
import { problem } from '../api/problem.ts';
import type { Broker } from '../core/broker.ts';
import { Refusal } from '../core/errors.ts';
import { isLoopback } from '../core/loopback.ts';

const REMEDY = 'use Basic authentication, as in curl -u USER:PASSWORD';

/** Returns the user's name. Only the socket says where a client is, because anyone can write `X-Forwarded-For`. */
export function logIn(broker: Broker, { headers, socket }: IncomingMessage): string {
  // A browser adds a remembered password to requests that another site, or another port, makes it send.
  if (headers['sec-fetch-site'] === 'cross-site' || headers['sec-fetch-site'] === 'same-site') {
    throw problem('access-refused', 'a page of another origin may not call this API; call it from your server');
  }
  const authorization = headers.authorization ?? '';
  if (/^bearer\b/i.test(authorization)) throw problem('unauthorized', `bearer tokens are not supported yet; ${REMEDY}`);
  const [, encoded = ''] = /^basic +(\S+)$/i.exec(authorization) ?? [];
  const [, user, password] = /^([^:]*):(.*)$/s.exec(Buffer.from(encoded, 'base64').toString()) ?? [];
  if (user === undefined || password === undefined) throw problem('unauthorized', `log in first; ${REMEDY}`);
  try {
    return broker.authenticate({ user, password, fromLoopback: isLoopback(socket.remoteAddress) });
  } catch (error) {
    throw error instanceof Refusal ? problem('unauthorized', error.message) : error;
  }
}
