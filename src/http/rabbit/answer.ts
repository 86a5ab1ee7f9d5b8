/* Finds a request's route, logs it in, and words the outcome as RabbitMQ does. */
import type { IncomingMessage } from 'node:http';
import type { FastifyReply } from 'fastify';
import { requireText } from '../../api/fields.ts';
import { ProblemError, problem } from '../../api/problem.ts';
import type { Problem } from '../../api/types.ts';
import { Refusal, Unavailable } from '../../core/errors.ts';
import { NAME_BYTES_MAX } from '../../core/limits.ts';
import { MESSAGES_BODY_BYTES_MAX, SMALL_BODY_BYTES_MAX } from '../body.ts';
import type { Flight } from '../in-flight.ts';
import { logIn } from '../login.ts';
import { advise } from '../problem.ts';
import { parseQuery } from '../query.ts';
import { readBody } from './body.ts';
import { Answer, type Call, type Handlers, openSession } from './call.ts';
import { bindings } from './handlers/bindings.ts';
import { connections } from './handlers/connections.ts';
import { definitions } from './handlers/definitions.ts';
import { exchanges } from './handlers/exchanges.ts';
import { health } from './handlers/health.ts';
import { messages } from './handlers/messages.ts';
import { overview } from './handlers/overview.ts';
import { policies } from './handlers/policies.ts';
import { queues } from './handlers/queues.ts';
import { users } from './handlers/users.ts';
import { vhosts } from './handlers/vhosts.ts';
import type { RabbitOptions } from './index.ts';
import { shape } from './listing.ts';
import { RABBIT_ROUTES, type Route } from './routes.ts';

const HANDLERS: Handlers = {
  ...overview,
  ...health,
  ...vhosts,
  ...users,
  ...exchanges,
  ...queues,
  ...messages,
  ...bindings,
  ...connections,
  ...policies,
  ...definitions,
};

const CARRY_MUCH: readonly Route[] = [
  'POST /api/exchanges/{vhost}/{exchange}/publish',
  'POST /api/definitions',
  'POST /api/definitions/{vhost}',
];

const ERRORS: Readonly<Record<number, string>> = {
  401: 'not_authorised',
  404: 'Object Not Found',
  405: 'method_not_allowed',
  429: 'too_many_requests',
  503: 'service_unavailable',
};

const PATTERNS = (Object.keys(RABBIT_ROUTES) as Route[]).map((route) => {
  const [method = '', path = ''] = route.split(' ');
  // An exchange's name may be empty, which is one way to name the default exchange.
  const groups = path.replace(/\{(\w+)\}/g, (_, name) => `(?<${name}>[^/]${name === 'exchange' ? '*' : '+'})`);
  return { route, method, pattern: new RegExp(`^${groups}/?$`) };
});

/** Rejects only for a bug. */
export async function answer(
  options: RabbitOptions,
  request: IncomingMessage,
  reply: FastifyReply,
  flight: Flight,
): Promise<void> {
  let cause: Problem | undefined;
  const { status, body, location } = await carryOut(options, request, flight).catch((error) => {
    if (error instanceof ProblemError) cause = error.problem;
    return answerOfError(error);
  });
  advise(reply, { ...cause, status });
  if (status === 405) reply.header('allow', methodsFor(request));
  if (location !== undefined) reply.header('location', location);
  reply.code(status).header('cache-control', 'no-store').send(body);
}

async function carryOut(options: RabbitOptions, request: IncomingMessage, flight: Flight): Promise<Answer> {
  const { broker } = options;
  const login = await logIn(broker, request);
  const { route, names } = routeOf(request);
  login.requireRole(RABBIT_ROUTES[route]);
  const body = await readBody(
    request,
    CARRY_MUCH.includes(route) ? MESSAGES_BODY_BYTES_MAX : SMALL_BODY_BYTES_MAX,
    flight,
  );
  // A step brings this node's copy of the users and vhosts up to date with what another node has just confirmed.
  if (RABBIT_ROUTES[route] === 'administrator') await openSession(broker, login, '/').sync();
  const query = Object.fromEntries(
    Object.entries(parseQuery(request.url ?? '')).map(([name, value]) => [name, `${value}`]),
  );
  const header = (name: string): string | undefined => request.headers[name]?.toString();
  const handle = HANDLERS[route] as (call: Call<string>) => unknown;
  const result = await handle({ ...options, login, names, query, body, header, flight });
  if (result instanceof Answer) return result;
  return result === undefined ? new Answer(204) : new Answer(200, await shape(result, query, flight.signal));
}

function routeOf(request: IncomingMessage): { route: Route; names: Record<string, string> } {
  const path = pathOf(request);
  const wanted = request.method === 'HEAD' ? 'GET' : request.method;
  for (const { route, method, pattern } of PATTERNS) {
    const match = method === wanted && pattern.exec(path);
    if (!match) continue;
    const names = Object.entries(match.groups ?? {}).map(([name, encoded]) => {
      const text = decodeURIComponent(encoded);
      // A binding's key is a name that has been encoded once more.
      return [name, name === 'key' ? text : requireText(name, text, NAME_BYTES_MAX)];
    });
    return { route, names: Object.fromEntries(names) };
  }
  const methods = methodsFor(request);
  if (methods) throw problem('bad-request', `this route takes ${methods}`, { status: 405 });
  throw problem('not-found', `Tarry does not serve ${path.slice(0, 200)}; docs/management.md lists what it serves`);
}

function pathOf({ url = '' }: IncomingMessage): string {
  return url.replace(/[?#].*/s, '');
}

function methodsFor(request: IncomingMessage): string {
  const path = pathOf(request);
  return [...new Set(PATTERNS.filter(({ pattern }) => pattern.test(path)).map(({ method }) => method))].join(', ');
}

function answerOfError(error: unknown): Answer {
  const status = statusOf(error);
  return new Answer(status, { error: ERRORS[status] ?? 'bad_request', reason: (error as Error).message });
}

/** RabbitMQ has no 403 and no 409. */
function statusOf(error: unknown): number {
  if (error instanceof Unavailable) return 503;
  if (error instanceof ProblemError) return error.problem.status === 403 ? 401 : error.problem.status;
  if (!(error instanceof Refusal)) throw error;
  if (error.code === 'access-refused') return 401;
  return error.code === 'not-found' ? 404 : 400;
}
