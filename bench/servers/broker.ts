import type { DelayMethod } from '../delay-methods.ts';
import { findRabbitMq, startRabbitMq } from './rabbitmq.ts';
import { Server } from './server.ts';
import { withTarryServer } from './tarry.ts';

export type Target = { readonly method: DelayMethod } & (
  | { readonly kind: 'tarry' }
  | { readonly kind: 'rabbitmq'; readonly command: string }
  | { readonly kind: 'url'; readonly url: string; readonly pid: number | undefined }
);

export interface Broker {
  readonly url: string;
  /** Known, and on a system where it can be measured. */
  readonly pid: number | undefined;
  /** For a Tarry that was started here. */
  readonly httpPort?: number | undefined;
}

/** Lends the target's broker to `use`. One that had to be started comes with its server, and is gone afterwards. */
export function withBroker<T>(
  target: Target,
  signal: AbortSignal,
  use: (broker: Broker, server?: Server<Broker>) => Promise<T>,
): Promise<T> {
  if (target.kind === 'url') return use({ url: target.url, pid: target.pid });
  const lend = (server: Server<Broker>): Promise<T> =>
    use({ ...server.address, pid: process.platform === 'linux' ? server.address.pid : undefined }, server);
  if (target.kind === 'tarry') return withTarryServer(signal, lend);
  return Server.with((site) => startRabbitMq(findRabbitMq(target.command), site, signal), lend);
}
