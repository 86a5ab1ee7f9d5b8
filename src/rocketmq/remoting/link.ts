/* What a request's handler has of its connection. */
import type { Log } from '../../core/log.ts';
import type { Session } from '../../core/session.ts';
import type { PortOptions } from '../port.ts';
import type { Payload } from './frames.ts';
import type { Output } from './output.ts';
import type { Advertised, Whereabouts } from './routes.ts';

export interface RemotingOptions extends PortOptions {
  readonly advertised: Advertised | undefined;
  readonly handshakeTimeoutMs: number;
}

export interface Reply extends Payload {
  /** Success, unless it is given. */
  readonly code?: number | undefined;
}

export interface Link {
  readonly options: RemotingOptions;
  readonly session: Session;
  /** As the list of connections has it. */
  readonly name: string;
  readonly here: Whereabouts;
  readonly outlet: Output['outlet'];
  readonly log: Log;
  /** No further request is read until the work is done, so that none overtakes this one. */
  during<T>(work: Promise<T>): Promise<T>;
  /** Counts a request whose responder is kept for the broker's answer, which a closing connection waits for. */
  readonly underWay: { enter(): void; leave(): void };
  /** Asks something of the client, and wants no answer. */
  tell(code: number, payload: Payload): void;
}

/** For a request that is answered at a time of the broker's choosing. One of the two is called, once. */
export interface Responder {
  reply(reply: Reply, outletBytes?: number): void;
  fail(error: unknown): void;
}
