import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Target } from '../options.ts';
import { memoryOf } from '../process-usage.ts';
import { findRabbitMq, startRabbitMq } from './rabbitmq.ts';
import type { ServerProcess } from './server-process.ts';
import { spawnTarry, tarryReady } from './tarry.ts';

export interface Broker {
  readonly url: string;
  /** Known, and on a system where it can be measured. */
  readonly pid: number | undefined;
  /** For a Tarry that was started here. */
  readonly httpPort?: number | undefined;
}

/** Finds the mistakes that would otherwise show only after the brokers before this one had been measured. */
export function checkTarget(target: Target): void {
  if (target.kind === 'rabbitmq') findRabbitMq(target.command);
  if (target.kind === 'url' && target.pid !== undefined) memoryOf(target.pid);
}

/** Lends the target's broker to `use`. One that had to be started is gone afterwards, with its data. */
export async function withBroker<T>(
  target: Target,
  signal: AbortSignal,
  use: (broker: Broker) => Promise<T>,
): Promise<T> {
  if (target.kind === 'url') return use({ url: target.url, pid: target.pid });
  const directory = await mkdtemp(join(tmpdir(), 'tarry-bench-'));
  const servers: ServerProcess[] = [];
  const own = (server: ServerProcess): ServerProcess => {
    servers.unshift(server);
    return server;
  };
  try {
    const { url, pid, httpPort }: Broker =
      target.kind === 'tarry'
        ? await tarryReady(own(spawnTarry({ data: directory, detached: true })), signal)
        : await startRabbitMq(findRabbitMq(target.command), { directory, own, signal });
    return await use({ url, httpPort, pid: process.platform === 'linux' ? pid : undefined });
  } finally {
    // The data is thrown away, so a clean stop would only take longer.
    for (const server of servers) await server.kill();
    await rm(directory, { recursive: true, force: true });
  }
}
