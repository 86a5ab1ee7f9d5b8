/*
 *   protocol header ─► start ─► start-ok ─► tune ─► tune-ok ─► open ─► open-ok
 */
import type { Socket } from 'node:net';
import { hostname } from 'node:os';
import { GUEST } from '../core/access/accounts.ts';
import type { Credentials } from '../core/access/authenticator.ts';
import type { Admission, ConnectionDetails } from '../core/access/connections.ts';
import { certificateNameOf } from '../core/access/peer.ts';
import type { Broker } from '../core/broker.ts';
import { Refusal } from '../core/errors.ts';
import { type Field, field, Table, textOf } from '../core/message/table.ts';
import type { Session } from '../core/session.ts';
import type { Method } from './codec/methods.ts';
import { AmqpError } from './errors.ts';
import { CHANNEL_MAX, FRAME_MAX, FRAME_MIN, HEARTBEAT_SECONDS } from './limits.ts';

const CAPABILITIES = [
  'publisher_confirms',
  'exchange_exchange_bindings',
  'basic.nack',
  'consumer_cancel_notify',
  'connection.blocked',
  'consumer_priorities',
  'authentication_failure_close',
  'per_consumer_qos',
  'direct_reply_to',
];

/** What client and server have agreed on. */
export interface Terms {
  readonly session: Session;
  readonly mechanism: string;
  readonly clientProperties: Table;
  readonly channelMax: number;
  readonly frameMax: number;
  readonly heartbeatSeconds: number;
  readonly wantsCancelNotices: boolean;
  readonly wantsBlockedNotices: boolean;
}

export function greeting(version: string, socket: Socket): Method {
  const external = certificateNameOf(socket) === undefined ? '' : ' EXTERNAL';
  return {
    name: 'connection.start',
    versionMajor: 0,
    versionMinor: 9,
    serverProperties: Table.of({
      product: field.text('Tarry'),
      version: field.text(version),
      platform: field.text(`Node.js ${process.versions.node}`),
      cluster_name: field.text(`tarry@${hostname()}`),
      copyright: field.text('The Tarry authors'),
      information: field.text('Licensed under the MIT licence'),
      capabilities: field.table(Object.fromEntries(CAPABILITIES.map((name) => [name, field.boolean(true)]))),
    }),
    mechanisms: Buffer.from(`PLAIN AMQPLAIN ANONYMOUS${external}`),
    locales: Buffer.from('en_US'),
  };
}

/** Takes the client's methods one by one, and returns the terms after the last. The caller says open-ok. */
export async function* handshake(
  broker: Broker,
  socket: Socket,
  send: (method: Method) => void,
): AsyncGenerator<undefined, Terms, Method> {
  const start = expect(yield, 'connection.start-ok');
  const login = await broker.logIn(credentialsOf(start, socket), { address: socket.remoteAddress });
  send({ name: 'connection.tune', channelMax: CHANNEL_MAX, frameMax: FRAME_MAX, heartbeat: HEARTBEAT_SECONDS });

  const tune = expect(yield, 'connection.tune-ok');
  const frameMax = tune.frameMax || FRAME_MAX;
  const channelMax = tune.channelMax || CHANNEL_MAX;
  if (frameMax < FRAME_MIN || frameMax > FRAME_MAX) {
    throw new AmqpError('NOT_ALLOWED', `frame_max must be from ${FRAME_MIN} to ${FRAME_MAX}, not ${frameMax}`);
  }
  if (channelMax > CHANNEL_MAX)
    throw new AmqpError('NOT_ALLOWED', `channel_max must be at most ${CHANNEL_MAX}, not ${channelMax}`);

  const { vhost } = expect(yield, 'connection.open');
  const session = orNotAllowed(() => broker.openSession(login, vhost));
  const capabilities = start.clientProperties.get('capabilities');
  const can = (name: string): boolean => capabilities?.type === 'table' && capabilities.value.get(name)?.value === true;
  return {
    session,
    mechanism: start.mechanism,
    // Copied, or it would keep the whole chunk that it was read in.
    clientProperties: new Table(Buffer.from(start.clientProperties.bytes)),
    channelMax,
    frameMax,
    heartbeatSeconds: tune.heartbeat,
    wantsCancelNotices: can('consumer_cancel_notify'),
    wantsBlockedNotices: can('connection.blocked'),
  };
}

/** Takes a place among the vhost's connections. */
export function admit(broker: Broker, terms: Terms, socket: Socket, close: ConnectionDetails['close']): Admission {
  const { session, mechanism, clientProperties, heartbeatSeconds, frameMax, channelMax } = terms;
  const peer = { address: socket.remoteAddress ?? '', port: socket.remotePort ?? 0 };
  const local = { address: socket.localAddress ?? '', port: socket.localPort ?? 0 };
  const agreed = { mechanism, clientProperties, heartbeatSeconds, frameMax, channelMax };
  return orNotAllowed(() => broker.admit(session, { ...agreed, peer, local, tls: 'encrypted' in socket, close }));
}

/** RabbitMQ's reply for a vhost that is missing, forbidden or full. */
export function orNotAllowed<T>(enter: () => T): T {
  try {
    return enter();
  } catch (error) {
    throw error instanceof Refusal ? new AmqpError('NOT_ALLOWED', error.message) : error;
  }
}

function expect<N extends Method['name']>(method: Method, name: N): Extract<Method, { name: N }> {
  if (method.name !== name) throw new AmqpError('COMMAND_INVALID', `expected ${name}, got ${method.name}`);
  return method as Extract<Method, { name: N }>;
}

export function credentialsOf({ mechanism, response }: Method<'connection.start-ok'>, socket: Socket): Credentials {
  switch (mechanism) {
    case 'PLAIN': {
      const [, user = '', password = ''] = response.toString().split('\0');
      return { user, password };
    }
    case 'AMQPLAIN': {
      const table = Table.parse(response);
      const text = (value: Field | undefined): string => (value && textOf(value)) ?? '';
      return { user: text(table.get('LOGIN')), password: text(table.get('PASSWORD')) };
    }
    case 'ANONYMOUS':
      return { user: GUEST, password: GUEST };
    case 'EXTERNAL': {
      const certificateName = certificateNameOf(socket);
      if (certificateName !== undefined) return { certificateName };
      throw new AmqpError('ACCESS_REFUSED', 'EXTERNAL needs TLS, and a client certificate with a common name');
    }
    default:
      throw new AmqpError('COMMAND_INVALID', `unknown login mechanism '${mechanism}': use PLAIN or AMQPLAIN`);
  }
}
