/* Which protocol listens where. */
import type { AddressInfo, Server, Socket } from 'node:net';
import type { Config } from './config/config.ts';
import type { Broker } from './core/broker.ts';
import type { Log } from './core/log.ts';
import { isLoopback } from './core/loopback.ts';
import { DescriptorBudget } from './descriptors.ts';
import { type ListenOptions, listen } from './listen.ts';
import type { Tls } from './tls/tls.ts';

const NO_USER =
  "nobody can log in from another machine, because 'guest' works from loopback only. Make a user here with " +
  '"tarry users add NAME --role administrator --grant-all", or start with TARRY_ADMIN_PASSWORD set';

const WITH_TLS = {
  amqp: 'amqps',
  http: 'https',
  front: 'frontTls',
  rocketmq: 'rocketmqTls',
  aliyun: 'aliyunTls',
} as const;

/** One that is closed is left out. */
export type Ports = { [What in ListenOptions['what'] as `${What}Port`]?: number };

interface Protocol {
  /** For connections without TLS. */
  readonly server: Server;
  accept(socket: Socket): void;
}

export interface Parts {
  readonly amqp: Protocol;
  readonly http: Protocol;
  readonly front?: Protocol | undefined;
  readonly rocketmq?: Protocol | undefined;
  readonly aliyun?: Protocol | undefined;
  readonly tls: Tls | undefined;
  readonly broker: Pick<Broker, 'hasRealUser'>;
  readonly log: Log;
}

/** Once TLS is on, `host` is for the TLS ports alone, so that exposing them does not expose the plain ones too. */
export async function openPorts(config: Config, parts: Parts): Promise<Ports> {
  const { tls, broker, log } = parts;
  const ports: Ports = {};
  const descriptors = new DescriptorBudget(log);
  let exposedAt: string | undefined;
  const open = async (server: Server, options: Omit<ListenOptions, 'port'>): Promise<void> => {
    const name = `${options.what}Port` as const;
    const port = config[name];
    if (port === undefined) return;
    const isFront = options.what.startsWith('front');
    // The front has a second connection, to the upstream.
    descriptors.cover(server, isFront ? 2 : 1);
    ports[name] = await listen(server, { ...options, port });
    // The front's users are the upstream's.
    if (!isFront && !isLoopback((server.address() as AddressInfo).address)) exposedAt = options.host;
  };

  const { host, plainHost } = config;
  for (const what of ['amqp', 'http', 'front', 'rocketmq', 'aliyun'] as const) {
    const protocol = parts[what];
    if (!protocol) continue;
    if (!tls) {
      await open(protocol.server, { what, host });
      continue;
    }
    if (plainHost !== undefined) await open(protocol.server, { what, host: plainHost, hostFlag: '--plain-host' });
    const secure = tls.createServer((socket) => protocol.accept(socket));
    await open(secure, { what: WITH_TLS[what], host });
  }
  if (exposedAt !== undefined && !broker.hasRealUser) log.warn({ host: exposedAt }, NO_USER);
  return ports;
}
