import type { Login } from '../../core/access/login.ts';
import type { Broker } from '../../core/broker.ts';
import type { Clock } from '../../core/clock.ts';
import type { Gate } from '../../core/engine/gate.ts';
import type { Session } from '../../core/session.ts';
import type { InputOf, Operation, ResultOf } from '../operations.ts';
import { problem } from '../problem.ts';

/** A call whose name and input have passed their schemas. */
export interface Request<Input = unknown> {
  readonly broker: Broker;
  readonly login: Login;
  readonly vhost: string;
  /** Opened when it is first read, so that what concerns the whole broker takes no permission in a vhost. */
  readonly session: Session;
  readonly clock: Clock;
  readonly version: string;
  /** Each is empty if the route has none. */
  readonly name: string;
  readonly group: string;
  readonly input: Input;
  readonly idempotencyKey: string | undefined;
  readonly signal: AbortSignal | undefined;
}

export type Handlers = { readonly [O in Operation]: (request: Request<InputOf<O>>) => Promise<ResultOf<O>> };

/** A step would wait for as long as the store is away. */
export function requireStore(gate: Gate): void {
  if (gate.storeIsAway) throw problem('not-ready', `${gate.blockedBy}; try again later`);
}

/** For what concerns the whole broker, which is kept in the store of `/`. */
export function brokerOf({ broker, login }: Request): Broker {
  requireStore(broker.openSession(broker.internalLogin(login.user), '/').gate);
  return broker;
}
