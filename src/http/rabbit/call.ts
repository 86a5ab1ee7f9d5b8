/* What a handler is given, and what it gives back. */
import { problem } from '../../api/problem.ts';
import type { Login } from '../../core/access/login.ts';
import type { Description } from '../../core/admin/description.ts';
import type { Broker } from '../../core/broker.ts';
import type { Session } from '../../core/session.ts';
import type { Flight } from '../in-flight.ts';
import type { Body } from './body.ts';
import type { RabbitOptions } from './index.ts';
import type { Route } from './routes.ts';

export type Query = Readonly<Record<string, string | undefined>>;

export interface Call<Name extends string = never> extends RabbitOptions {
  readonly login: Login;
  /** Those in the route's braces. */
  readonly names: Readonly<Record<Name, string>> & { readonly vhost?: string };
  readonly query: Query;
  readonly body: Body;
  readonly header: (name: string) => string | undefined;
  readonly flight: Flight;
}

type NamesIn<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | NamesIn<Rest> : never;

/** A handler gives JSON for a 200, nothing for a 204, or an `Answer`. */
export type Handlers = { readonly [R in Route]: (call: Call<NamesIn<R>>) => unknown };

export class Answer {
  readonly status: number;
  readonly body: unknown;
  readonly location: string | undefined;

  constructor(status: number, body?: unknown, location?: string) {
    this.status = status;
    this.body = body;
    this.location = location;
  }
}

export function put({ created }: { readonly created: boolean }): Answer {
  return new Answer(created ? 201 : 204);
}

export function found<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw problem('not-found', `no ${what}`);
  return value;
}

/** A step would wait for a database that is away, and the caller should hear of that at once. */
export function openSession(broker: Broker, login: Login, vhost: string): Session {
  const session = broker.openSession(login, vhost);
  if (session.gate.storeIsAway) throw problem('not-ready', `${session.gate.blockedBy}; try again later`);
  return session;
}

export function sessionOf({ broker, login, names }: Call<'vhost'>): Session {
  return openSession(broker, login, names.vhost);
}

/** Joins the lists of the route's vhost or, if it names none, of all that the caller may open. */
export async function gather<T>(
  { broker, login, names: { vhost } }: Call,
  list: (session: Session) => Promise<readonly T[]>,
): Promise<T[]> {
  const vhosts = vhost === undefined ? broker.vhostsOf(login).toSorted() : [vhost];
  const lists = [];
  for (const session of vhosts.map((name) => openSession(broker, login, name))) lists.push(await list(session));
  return lists.flat();
}

export function gatherDescribed<T>(call: Call, list: (description: Description) => readonly T[]): Promise<T[]> {
  return gather(call, async ({ admin }) => list(await admin.describe()));
}
