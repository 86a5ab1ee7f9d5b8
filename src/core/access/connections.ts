/* The clients that stay connected to this node: who they are, how many there may be, and when they must go. */
import { Refusal } from '../errors.ts';
import type { Table } from '../message/table.ts';
import type { Session } from '../session.ts';
import { type Login, vhostRefused } from './login.ts';

export interface Endpoint {
  readonly address: string;
  readonly port: number;
}

/** What the protocol knows of it. */
export interface ConnectionDetails {
  /** Unless it is AMQP. */
  readonly protocol?: string | undefined;
  readonly peer: Endpoint;
  readonly local: Endpoint;
  readonly clientProperties: Table;
  readonly tls: boolean;
  readonly mechanism: string;
  readonly heartbeatSeconds: number;
  readonly frameMax: number;
  readonly channelMax: number;
  close(reason: string): void;
}

/** `close` takes the administrator role, unless the connection is the caller's own. */
export interface ConnectionInfo extends ConnectionDetails {
  /** As RabbitMQ forms it, from both endpoints. */
  readonly name: string;
  readonly user: string;
  readonly vhost: string;
  readonly channels: number;
  readonly since: number;
}

/** A connection's place among the others. */
export interface Admission {
  /** The connection's. */
  readonly name: string;
  /** Throws a `Refusal` at the vhost's limit. */
  channelOpened(): void;
  channelClosed(): void;
  leave(): void;
}

interface Client {
  readonly session: Session;
  readonly details: ConnectionDetails;
  readonly since: number;
  channels: number;
}

export class Connections {
  readonly #clients = new Set<Client>();
  readonly #inVhost = new Map<string, { connections: number; channels: number }>();

  admit(session: Session, details: ConnectionDetails, since: number): Admission {
    const { login, vhost } = session;
    // A role that opens a vhost over HTTP does not do here.
    if (!login.permissionIn(vhost)) throw vhostRefused(login.user, vhost);
    const used = this.#inVhost.get(vhost) ?? { connections: 0, channels: 0 };
    const take = (what: keyof typeof used): void => {
      const limit = session.limit(what);
      if (used[what] >= limit)
        throw new Refusal('limit-exceeded', `vhost '${vhost}' has reached its limit of ${limit} ${what} on this node`);
      used[what]++;
    };
    take('connections');
    const client = { session, details, since, channels: 0 };
    this.#inVhost.set(vhost, used);
    this.#clients.add(client);
    return {
      name: nameOf(details),
      channelOpened(): void {
        take('channels');
        client.channels++;
      },
      channelClosed(): void {
        if (client.channels === 0) return;
        used.channels--;
        client.channels--;
      },
      leave: (): void => {
        if (!this.#clients.delete(client)) return;
        used.channels -= client.channels;
        client.channels = 0;
        if (--used.connections === 0) this.#inVhost.delete(vhost);
      },
    };
  }

  seenBy(login: Login): ConnectionInfo[] {
    const seesAll = login.hasRole('monitoring');
    return [...this.#clients]
      .filter(({ session }) => seesAll || (session.user === login.user && !login.revoked))
      .map(({ session: { user, vhost }, details, since, channels }) => {
        const close = (reason: string): void => {
          if (user !== login.user) login.requireRole('administrator');
          details.close(reason);
        };
        return { ...details, name: nameOf(details), user, vhost, since, channels, close };
      });
  }

  /** Ends those that may no longer do what they are doing. */
  review(): void {
    for (const { session, details } of [...this.#clients]) {
      const reason = session.lapse;
      if (reason) details.close(reason);
    }
  }
}

function nameOf({ peer, local }: ConnectionDetails): string {
  return [peer, local]
    .map(({ address, port }) => `${address.includes(':') ? `[${address}]` : address}:${port}`)
    .join(' -> ');
}
