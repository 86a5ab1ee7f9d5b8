import { httpDriver } from '../contenders/tarry-http.ts';
import type { Context } from '../measure.ts';
import type { Postgres } from '../servers/postgres.ts';
import { spawnTarry, tarryReady } from '../servers/tarry.ts';
import type { Driver } from '../trial.ts';
import type { Product } from './trials.ts';

export interface TarryNode extends Product {
  readonly amqpUrl: string;
}

/** Lends `use` one node with default settings, behind its HTTP API. */
export async function withNode(
  postgres: Postgres,
  context: Context,
  use: (node: TarryNode) => Promise<void>,
): Promise<void> {
  const server = spawnTarry({ store: postgres.url, detached: true });
  try {
    const address = await tarryReady(server, context.signal);
    const pids: Driver['pids'] = () => ({ node: address.pid, database: postgres.pid });
    await use({ ...(await httpDriver(() => address, pids, context)), name: 'Tarry', amqpUrl: address.url });
  } finally {
    await server.kill();
  }
}
