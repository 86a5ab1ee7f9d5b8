import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../src/core/errors.ts';
import { Connection, type ConnectionOptions } from './client/connection.ts';
import { Consumer } from './client/consumer.ts';
import { Http } from './client/http.ts';
import { type Publishing, publish } from './client/publisher.ts';
import { countWaiting, declareRoute, deleteRoute } from './client/topology.ts';
import { DELAY_METHODS, type DelayMethod, type Route } from './delay-methods.ts';
import { type Audit, Ledger, WHOLE_MILLISECOND_MS } from './ledger.ts';

/** How long the consumer stays after the last message, in case a repeat follows. */
export const LINGER_MS = 250;

/** A running AMQP broker, and how to load it. */
export interface Subject extends ConnectionOptions {
  readonly method: DelayMethod;
  readonly pid: number | undefined;
  readonly httpPort?: number | undefined;
  readonly bodyBytes: number;
  readonly unconfirmedMax: number;
  /** Tells the user what is going on. */
  note(text: string): void;
}

export interface TrialPlan {
  readonly count: number;
  /** Whether to name due times as instants, where the delay method can. */
  readonly instants?: boolean;
  /** Gives each message the key that `keyOf` makes of this and its number. */
  readonly keyPrefix?: string | undefined;
  readonly undelayed?: boolean;
  /** Whether the messages outlast the trial, as part of the backlog. */
  readonly stays?: boolean;
}

/** One set of messages, with its own ledger, publisher and consumer. */
export interface Trial {
  readonly ledger: Ledger;
  publish(timing: Pick<Publishing, 'dueMs' | 'perSecond'>): ReturnType<typeof publish>;
  drain(): ReturnType<Consumer['drain']>;
  /** For a trial whose messages should all have come. */
  audit(): Promise<Audit>;
}

/** All that the workloads need of a product, whatever its protocol. */
export interface Driver {
  readonly signal: AbortSignal;
  note(text: string): void;
  /** Its local processes, by the part that each plays. */
  pids(): Readonly<Record<string, number | undefined>>;
  withTrial<T>(plan: TrialPlan, use: (trial: Trial) => Promise<T>): Promise<T>;
  /** Undefined if it cannot be asked. */
  countPending(): Promise<number | undefined>;
}

/** Over AMQP. Without a `route`, the trial has entities of its own. */
export function withTrial<T>(
  subject: Subject,
  plan: TrialPlan & { readonly route?: Route },
  use: (trial: Trial) => Promise<T>,
): Promise<T> {
  const { count, route, keyPrefix, undelayed } = plan;
  if (!route)
    return withRoute(
      () => subject,
      (own) => withTrial(subject, { ...plan, route: own }, use),
    );
  const { bodyBytes, unconfirmedMax, signal } = subject;
  const byInstant = plan.instants ? route.byInstant : undefined;
  const address = undelayed
    ? { exchange: '', routingKey: route.queue.name, undelayed }
    : { ...(byInstant ?? route.byDelay), keyPrefix };
  const what = { address, absolute: !!byInstant, count, bodyBytes, unconfirmedMax };
  const ledger = new Ledger({ capacity: count, allowanceMs: byInstant ? 0 : WHOLE_MILLISECOND_MS });
  return Connection.with(subject, async (consuming) => {
    const consumer = await Consumer.start(consuming, ledger, route.queue.name);
    return Connection.with(subject, (publishing) =>
      use({
        ledger,
        publish: (timing) => publish(publishing, ledger, { ...what, ...timing }),
        drain: () => consumer.drain(),
        async audit() {
          await sleep(LINGER_MS, undefined, { signal });
          return ledger.audit();
        },
      }),
    );
  });
}

/** A started Tarry holds nothing but the run's messages, so its total will do. */
export async function countPending(subject: Subject, route: Route): Promise<number | undefined> {
  if (subject.httpPort !== undefined) return new Http(subject.httpPort, subject).countScheduled();
  return Connection.with(subject, (connection) => countWaiting(connection, route));
}

/** Lends `use` entities with a new name. `subject` is asked again at the end, since the broker may have restarted. */
export async function withRoute<T>(subject: () => Subject, use: (route: Route) => Promise<T>): Promise<T> {
  const name = `tarry-bench-${randomBytes(4).toString('hex')}`;
  const route = DELAY_METHODS[subject().method](name);
  try {
    await Connection.with(subject(), (connection) => declareRoute(connection, route));
    return await use(route);
  } finally {
    // On a new connection and without the signal, since either may be why the trial ended.
    await Connection.with({ ...subject(), signal: undefined }, (connection) => deleteRoute(connection, route)).catch(
      (error: unknown) => subject().note(`could not delete ${name}*: ${messageOf(error)}`),
    );
  }
}
