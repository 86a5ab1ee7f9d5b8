/* Mounts RabbitMQ's management API. Its routes and their code load at the first request, and so do not slow a start. */
import type { FastifyInstance } from 'fastify';
import type { V1Options } from '../v1.ts';

export interface RabbitOptions extends V1Options {
  /** Tarry's own. */
  readonly version: string;
}

let api: Promise<typeof import('./answer.ts')> | undefined;

export function mountRabbitApi(app: FastifyInstance, options: RabbitOptions): void {
  app.all('/api/*', (request, reply): void => {
    options.inFlight.run(request.raw, reply.raw, async (flight) => {
      try {
        api ??= import('./answer.ts');
        await (await api).answer(options, request.raw, reply, flight);
      } catch (error) {
        if (reply.sent) options.log.error({ err: error }, 'HTTP request failed after its answer');
        else reply.send(error);
      }
    });
  });
}
