import type { Server } from 'node:net';
import { type FastifyError, type FastifyInstance, fastify } from 'fastify';
import { WAIT_MS_MAX } from '../api/limits.ts';
import { ProblemError } from '../api/problem.ts';
import type { Problem } from '../api/types.ts';
import type { Broker } from '../core/broker.ts';
import type { Clock } from '../core/clock.ts';
import type { Log } from '../core/log.ts';
import { mountBackup } from './backup.ts';
import { notJson } from './body.ts';
import { mountConsole } from './console.ts';
import { mountSession } from './console-session.ts';
import { mountDocs } from './docs.ts';
import { InFlight } from './in-flight.ts';
import { type Lifecycle, lifecycleOf } from './lifecycle.ts';
import { mountMetrics, type Scrape } from './metrics.ts';
import { endWithProblem, sendProblem } from './problem.ts';
import { badUrl } from './query.ts';
import { mountRabbitApi } from './rabbit/index.ts';
import { mountV1 } from './v1.ts';

const HEADERS_TIMEOUT_MS = 10_000;
const REQUEST_TIMEOUT_MS = 30_000;
/**
 * Ends a client that stops reading. It outlasts the longest poll, and the 60 s after which common proxies drop an idle
 * connection themselves.
 */
const IDLE_TIMEOUT_MS = WAIT_MS_MAX + 12_000;
const HEADER_BYTES_MAX = 16 * 1024;

export interface HttpOptions {
  broker: Broker;
  /** The broker's, for due times and long polls. */
  clock: Clock;
  log: Log;
  /** Why the broker cannot take work, or undefined if it can. */
  ready: () => string | undefined;
  scrape: Scrape;
  version: string;
  headersTimeoutMs?: number;
}

export interface HttpServer extends Lifecycle {
  /** Not yet listening. */
  server: Server;
  /** Each as in `GET /v1/keys/:name`, so that a test can tell whether all have a rule of access. */
  routes: readonly string[];
}

export async function createHttpServer(options: HttpOptions): Promise<HttpServer> {
  const { broker, clock, log, ready, scrape, version, headersTimeoutMs = HEADERS_TIMEOUT_MS } = options;
  const app = newApp(log, headersTimeoutMs);
  const routes: string[] = [];
  app.addHook('onRoute', ({ method, url }) => void routes.push(...[method].flat().map((verb) => `${verb} ${url}`)));

  app.get('/healthz', () => ({ status: 'ok' }));
  app.get('/readyz', (_request, reply) => {
    const reason = ready();
    if (reason === undefined) reply.send({ status: 'ok' });
    else sendProblem(reply, { status: 503, code: 'not-ready', detail: reason });
  });
  const inFlight = new InFlight();
  const shared = { broker, clock, log, inFlight, version };
  mountV1(app, shared);
  mountBackup(app, shared);
  mountRabbitApi(app, shared);
  mountMetrics(app, { broker, scrape });
  mountDocs(app);
  mountSession(app, shared);
  mountConsole(app);
  await app.ready();

  const { accept, close } = lifecycleOf(app.server, inFlight, log);
  return { server: app.server, routes, accept, close: () => close().then(() => app.close()) };
}

function newApp(log: Log, headersTimeoutMs: number): FastifyInstance {
  const app = fastify({
    http: {
      headersTimeout: headersTimeoutMs,
      connectionsCheckingInterval: Math.ceil(headersTimeoutMs / 10),
      maxHeaderSize: HEADER_BYTES_MAX,
    },
    requestTimeout: REQUEST_TIMEOUT_MS,
    connectionTimeout: IDLE_TIMEOUT_MS,
    keepAliveTimeout: IDLE_TIMEOUT_MS,
    // A name that is too long should get the API's answer, which names the limit.
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: HEADER_BYTES_MAX },
    frameworkErrors: (error, _request, reply) => sendProblem(reply, problemOfRequest(error, log)),
    clientErrorHandler: (error, socket) => endWithProblem(socket, problemOfConnection(error)),
  });
  // Routes read their own bodies: only after the login, and against a bound that all requests share.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', (_request, _payload, done) => done(null));
  app.setErrorHandler<FastifyError>((error, _request, reply) => sendProblem(reply, problemOfRequest(error, log)));
  app.setNotFoundHandler(({ method, url }, reply) => {
    sendProblem(reply, { status: 404, code: 'not-found', detail: `there is no route ${method} ${url.slice(0, 200)}` });
  });
  return app;
}

function problemOfRequest(error: FastifyError, log: Log): Problem {
  if (error instanceof ProblemError) return error.problem;
  if (error.code === 'FST_ERR_BAD_URL') return badUrl().problem;
  const status = error.statusCode ?? 500;
  if (status === 415) return notJson().problem;
  if (status < 500) return { status, code: 'bad-request', detail: error.message };
  log.error({ err: error }, 'HTTP request failed');
  return { status: 500, code: 'internal', detail: "the request failed; the broker's log has the cause" };
}

function problemOfConnection(error: NodeJS.ErrnoException): Problem {
  switch (error.code) {
    case 'ERR_HTTP_REQUEST_TIMEOUT':
      return { status: 408, code: 'timeout', detail: 'the request did not arrive in time' };
    case 'HPE_HEADER_OVERFLOW':
      return { status: 431, code: 'limit-exceeded', detail: `the headers are over ${HEADER_BYTES_MAX} bytes` };
    case 'HPE_INVALID_URL':
      return badUrl().problem;
    default:
      return { status: 400, code: 'bad-request', detail: 'this port speaks HTTP/1.1, and the request is not that' };
  }
}
