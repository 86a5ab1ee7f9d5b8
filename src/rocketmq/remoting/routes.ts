/*
 * The name server. It has one answer for every topic, so it tells a stranger nothing and needs no login. A client
 * reports any failure here as "no route", whereas a refusal of its send or pull reaches the application in full.
 */
import { isIPv4, type Socket } from 'node:net';
import { Malformed } from '../../core/bytes.ts';
import type { Request } from './frames.ts';
import { QUEUES, SUBSCRIPTIONS_MAX } from './limits.ts';
import type { Reply } from './link.ts';
import { jsonBody } from './values.ts';

/** The same on every node, since any of them serves every queue. */
export const BROKER_NAME = 'tarry';
/** A push consumer pulls from this too. Retries come back through their own topic, so it is always empty. */
export const RETRY_PREFIX = '%RETRY%';
const READ_AND_WRITE = 6;
/** Alibaba's client may ask for several at once. */
const BETWEEN_TOPICS = '\x01';

export interface Advertised {
  readonly host: string;
  readonly port: number | undefined;
}

/** Where a client is told that the broker is. */
export interface Whereabouts {
  readonly address: string;
  /** IPv4 address and port, as records and ids have them. The address is 0.0.0.0 if it is of another kind. */
  readonly bytes: Buffer;
  readonly hex: string;
}

export function whereaboutsFor(socket: Socket, advertised: Advertised | undefined): Whereabouts {
  const host = advertised?.host ?? (socket.localAddress ?? '').replace(/^::ffff:(?=\d+\.)/, '');
  const port = advertised?.port ?? socket.localPort ?? 0;
  const bytes = Buffer.alloc(8);
  if (isIPv4(host)) bytes.set(host.split('.').map(Number));
  bytes.writeUInt32BE(port, 4);
  return {
    address: `${host.includes(':') ? `[${host}]` : host}:${port}`,
    bytes,
    hex: bytes.toString('hex').toUpperCase(),
  };
}

export function route({ fields }: Request, { address }: Whereabouts): Reply {
  const topics = fields.text('topic').split(BETWEEN_TOPICS);
  if (topics.length > SUBSCRIPTIONS_MAX) throw new Malformed(`ask for at most ${SUBSCRIPTIONS_MAX} routes at once`);
  const routeOf = (topic: string): object => {
    const queues = topic.startsWith(RETRY_PREFIX) ? 1 : QUEUES;
    return {
      brokerDatas: [{ brokerAddrs: { 0: address }, brokerName: BROKER_NAME, cluster: BROKER_NAME }],
      filterServerTable: {},
      queueDatas: [
        {
          brokerName: BROKER_NAME,
          perm: READ_AND_WRITE,
          readQueueNums: queues,
          topicSysFlag: 0,
          writeQueueNums: queues,
        },
      ],
    };
  };
  const routes = topics.map((topic) => [topic, routeOf(topic)] as const);
  return { body: jsonBody(routes.length > 1 ? { topics: Object.fromEntries(routes) } : routes[0]?.[1]) };
}
