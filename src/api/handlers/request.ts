import type { Login } from '../../core/access/login.ts';
import type { Broker } from '../../core/broker.ts';
import type { Clock } from '../../core/clock.ts';
import type { Session } from '../../core/session.ts';
import type { InputOf, Operation, ResultOf } from '../operations.ts';

/** A call whose name and input have passed their schemas. */
export interface Request<Input = unknown> {
  readonly broker: Broker;
  readonly login: Login;
  readonly vhost: string;
  /** Opened when it is first read, so that what concerns the whole broker takes no permission in a vhost. */
  readonly session: Session;
  readonly clock: Clock;
  /** Empty if the route has none. */
  readonly name: string;
  readonly input: Input;
  readonly idempotencyKey: string | undefined;
  readonly signal: AbortSignal | undefined;
}

export type Handlers = { readonly [O in Operation]: (request: Request<InputOf<O>>) => Promise<ResultOf<O>> };
