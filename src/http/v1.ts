/* Mounts the operations of `/v1`. */
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { child, invalid } from '../api/fields.ts';
import { type Call, isReceive, type Operation, type ResultOf, ROUTES } from '../api/operations.ts';
import { problem } from '../api/problem.ts';
import type { Broker } from '../core/broker.ts';
import type { Clock } from '../core/clock.ts';
import type { Log } from '../core/log.ts';
import { MESSAGES_BODY_BYTES_MAX, readJson, SMALL_BODY_BYTES_MAX } from './body.ts';
import type { Flight, InFlight } from './in-flight.ts';
import { logIn } from './login.ts';
import { parseQuery } from './query.ts';

export interface V1Options {
  readonly broker: Broker;
  readonly clock: Clock;
  readonly log: Log;
  readonly version: string;
  readonly inFlight: InFlight;
}

interface Exchange {
  readonly operation: Operation;
  readonly request: FastifyRequest;
  readonly reply: FastifyReply;
  readonly flight: Flight;
}

const MAY_BE_LARGE: readonly Operation[] = ['schedule', 'scheduleBatch', 'importDefinitions', 'importVhostDefinitions'];

/** Loading typebox takes about 300 ms, so it waits for the first call and does not slow every start. */
let api: Promise<typeof import('../api/perform.ts')> | undefined;

export function mountV1(app: FastifyInstance, options: V1Options): void {
  for (const operation of Object.keys(ROUTES) as Operation[]) {
    const [method, path] = ROUTES[operation];
    app.route({
      method,
      url: path.replace(/\{(\w+)\}/g, ':$1'),
      handler(request, reply): void {
        options.inFlight.run(request.raw, reply.raw, (flight) =>
          answer(options, { operation, request, reply, flight }).catch((error: unknown) => {
            if (reply.sent) options.log.error({ err: error }, 'HTTP request failed after its answer');
            else reply.send(error);
          }),
        );
      },
    });
  }
}

async function answer({ broker, clock, version }: V1Options, exchange: Exchange): Promise<void> {
  const { operation, request, reply, flight } = exchange;
  const context = { broker, clock, version, login: await logIn(broker, request.raw) };
  const call = await readCall(exchange);
  api ??= import('../api/perform.ts');
  const { perform, giveBack } = await api;
  const result = await perform(context, call);
  reply.code(ROUTES[operation][2]).header('cache-control', 'no-store').send(result);
  if (isReceive(operation) && !(await flight.sent)) await giveBack(context, call, result as ResultOf<'receive'>);
}

/** `perform` checks what is in it. */
async function readCall({ operation, request, flight }: Exchange): Promise<Call> {
  const { vhost = '/', ...query } = parseQuery(request.url);
  const isGet = ROUTES[operation][0] === 'GET';
  const [stray] = Object.keys(query);
  if (!isGet && stray !== undefined) {
    throw invalid(child('', stray), `the query of a ${request.method} takes only vhost; other fields go in the JSON`);
  }
  const bytesMax = MAY_BE_LARGE.includes(operation) ? MESSAGES_BODY_BYTES_MAX : SMALL_BODY_BYTES_MAX;
  const body = await readJson(request.raw, bytesMax, flight);
  if (isGet && body !== undefined) throw problem('bad-request', 'a GET takes no body; put its fields in the query');
  return {
    operation,
    vhost,
    ...(request.params as Pick<Call, 'name' | 'group'>),
    input: isGet ? query : body,
    idempotencyKey: request.headers['idempotency-key'],
    signal: flight.signal,
  } as Call;
}
