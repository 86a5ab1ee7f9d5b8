/* Logging in to the console, and out. */
import type { IncomingMessage } from 'node:http';
import type { FastifyInstance } from 'fastify';
import { problem } from '../api/problem.ts';
import { BROWSER_LOGIN_MS } from '../core/access/browser-logins.ts';
import type { Broker } from '../core/broker.ts';
import { readJson } from './body.ts';
import { cookieFor, requireConsole, secretOf } from './console-cookie.ts';
import type { Flight, InFlight } from './in-flight.ts';
import { originOf, refuseOtherOrigins, throwAsProblem } from './login.ts';

/** It is read before anyone has logged in. The longest name and password fit, however they are escaped. */
const BODY_BYTES_MAX = 8 << 10;

export function mountSession(app: FastifyInstance, { broker, inFlight }: { broker: Broker; inFlight: InFlight }): void {
  for (const [method, change] of [
    ['POST', start],
    ['DELETE', end],
  ] as const) {
    app.route({
      method,
      url: '/v1/session',
      handler({ raw: request }, reply): void {
        inFlight.run(request, reply.raw, async (flight) => {
          try {
            refuseOtherOrigins(request);
            requireConsole(request);
            const cookie = await change(broker, request, flight).catch(throwAsProblem);
            reply.code(204).headers({ 'set-cookie': cookie, 'cache-control': 'no-store' }).send();
          } catch (error) {
            reply.send(error);
          }
        });
      },
    });
  }
}

async function start(broker: Broker, request: IncomingMessage, flight: Flight): Promise<string> {
  const { user, password } = ((await readJson(request, BODY_BYTES_MAX, flight)) ?? {}) as Record<string, unknown>;
  if (typeof user !== 'string' || typeof password !== 'string')
    throw problem('invalid-argument', 'send JSON with a user and a password, both as text');
  const secret = await broker.logInBrowser({ user, password }, originOf(request));
  return cookieFor(request, secret, BROWSER_LOGIN_MS);
}

async function end(broker: Broker, request: IncomingMessage): Promise<string> {
  const secret = secretOf(request);
  if (secret !== undefined) await broker.logOutBrowser(secret, originOf(request));
  return cookieFor(request, '', 0);
}
