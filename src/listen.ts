import { once } from 'node:events';
import type { Server } from 'node:net';
import { invariant, messageOf, SetupError } from './core/errors.ts';

const NAMES = { front: 'the front', rocketmq: 'RocketMQ', aliyun: "Alibaba's HTTP protocol" };

export interface ListenOptions {
  host: string;
  port: number;
  what: 'amqp' | 'http' | 'amqps' | 'https' | `${keyof typeof NAMES}${'' | 'Tls'}`;
  /** The setting that `host` came from. */
  hostFlag?: string;
}

/** Resolves with the port, which is the system's choice if 0 was asked for. */
export async function listen(server: Server, options: ListenOptions): Promise<number> {
  const { host, port, what, hostFlag = '--host' } = options;
  try {
    await once(server.listen({ host, port }), 'listening');
  } catch (error) {
    const place = host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
    const why = explain(error, { hostFlag, portFlag: `--${what.replace('Tls', '-tls')}-port` });
    const name = NAMES[what.replace('Tls', '') as keyof typeof NAMES] ?? what.toUpperCase();
    throw new SetupError(`cannot listen for ${name} on ${place}: ${why}`, { cause: error });
  }
  const address = server.address();
  invariant(address !== null && typeof address === 'object', 'a listening TCP server has a port');
  return address.port;
}

function explain(error: unknown, { hostFlag, portFlag }: { hostFlag: string; portFlag: string }): string {
  switch ((error as NodeJS.ErrnoException).code) {
    case 'EADDRINUSE':
      return `the port is already in use; stop the program that has it, or choose another with ${portFlag}`;
    case 'EACCES':
      return `permission denied; choose a port above 1023 with ${portFlag}`;
    case 'EADDRNOTAVAIL':
    case 'EAFNOSUPPORT':
      return `this machine has no such address; give ${hostFlag} one of its own, or 0.0.0.0 for all`;
    case 'ENOTFOUND':
    case 'EAI_AGAIN':
      return `the host name does not resolve; give ${hostFlag} an address, such as 127.0.0.1`;
    default:
      return `${messageOf(error)}; check ${hostFlag} and ${portFlag}`;
  }
}
