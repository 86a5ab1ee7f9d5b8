import type { FastifyInstance } from 'fastify';
import { problem } from '../api/problem.ts';
import type { Login } from '../core/access/login.ts';
import type { Broker } from '../core/broker.ts';
import { Refusal } from '../core/errors.ts';
import { logIn } from './login.ts';

/** Gives Prometheus's text format, or refuses a user who may not see it. */
export type Scrape = (login: Login) => Promise<string>;

export function mountMetrics(app: FastifyInstance, { broker, scrape }: { broker: Broker; scrape: Scrape }): void {
  app.get('/metrics', async (request, reply) => {
    const text = await scrape(await logIn(broker, request.raw)).catch((error: unknown) => {
      throw error instanceof Refusal ? problem(error.code, error.message) : error;
    });
    return reply.type('text/plain; version=0.0.4; charset=utf-8').header('cache-control', 'no-store').send(text);
  });
}
