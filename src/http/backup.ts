/* Mounts `GET /v1/backup`, whose answer is a stream and not JSON. */
import { pipeline } from 'node:stream/promises';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { problem } from '../api/problem.ts';
import { messageOf, Refusal } from '../core/errors.ts';
import { logIn } from './login.ts';
import { parseQuery } from './query.ts';
import type { V1Options } from './v1.ts';

export function mountBackup(app: FastifyInstance, options: V1Options): void {
  app.get('/v1/backup', { exposeHeadRoute: false }, (request, reply): void => {
    options.inFlight.run(request.raw, reply.raw, ({ signal }) =>
      answer(options, request, reply, signal).catch((error: unknown) => {
        if (reply.sent) options.log.error({ err: error }, 'cannot tidy up after a backup');
        else reply.send(error instanceof Refusal ? problem(error.code, error.message) : error);
      }),
    );
  });
}

async function answer(
  { broker, clock, log }: V1Options,
  request: FastifyRequest,
  reply: FastifyReply,
  signal: AbortSignal,
): Promise<void> {
  const login = await logIn(broker, request.raw);
  login.requireRole('administrator');
  if (Object.keys(parseQuery(request.url)).length > 0) {
    throw problem('bad-request', 'a backup is of all vhosts, and takes no query');
  }
  const { takeBackup } = await import('../backup/take.ts');
  const backup = await takeBackup(broker, clock);
  async function* whilePermitted(): AsyncIterable<Buffer> {
    for await (const chunk of backup.chunks) {
      login.requireRole('administrator');
      yield chunk;
    }
  }
  const { user } = login;
  try {
    log.info({ user }, 'a backup has begun');
    reply.hijack().raw.writeHead(200, { 'content-type': 'application/octet-stream', 'cache-control': 'no-store' });
    // A failure drops the connection, so that no client takes a part for the whole.
    await pipeline(whilePermitted, reply.raw, { signal });
    log.info({ user }, 'a backup has been sent');
  } catch (error) {
    const clientLeft = (error as NodeJS.ErrnoException).code === 'ERR_STREAM_PREMATURE_CLOSE';
    if (signal.aborted || clientLeft || error instanceof Refusal) {
      log.warn({ user }, `a backup was given up: ${messageOf(signal.reason ?? error)}`);
    } else log.error({ user, err: error }, 'a backup failed');
  } finally {
    await backup.close();
  }
}
