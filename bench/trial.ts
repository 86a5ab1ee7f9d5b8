import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../src/core/errors.ts';
import { Connection, type ConnectionOptions } from './client/connection.ts';
import { Consumer } from './client/consumer.ts';
import { Http } from './client/http.ts';
import { type Publishing, publish } from './client/publisher.ts';
import { countPending, declareRoute, deleteRoute } from './client/topology.ts';
import { DELAY_METHODS, type DelayMethod, type Route } from './delay-methods.ts';
import { type Audit, Ledger, WHOLE_MILLISECOND_MS } from './ledger.ts';

/** How long the consumer stays after the last message, in case a repeat follows. */
const LINGER_MS = 250;

/** A running broker, and how to load it. */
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
}

/** One set of messages, with its own entities, ledger, publisher and consumer. */
export interface Trial {
  readonly ledger: Ledger;
  publish(timing: Pick<Publishing, 'dueMs' | 'perSecond'>): ReturnType<typeof publish>;
  drain(): ReturnType<Consumer['drain']>;
  /** For a trial whose messages should all have come. */
  audit(): Promise<Audit>;
  /** For a trial whose messages should all still be pending. Says whether the broker could count them. */
  auditPending(): Promise<{ audit: Audit; counted: boolean }>;
}

export function withTrial<T>(subject: Subject, plan: TrialPlan, use: (trial: Trial) => Promise<T>): Promise<T> {
  const { count } = plan;
  const { bodyBytes, unconfirmedMax, signal } = subject;
  return withRoute(subject, (route) =>
    Connection.with(subject, async (consuming) => {
      const byInstant = plan.instants ? route.byInstant : undefined;
      const ledger = new Ledger({ capacity: count, allowanceMs: byInstant ? 0 : WHOLE_MILLISECOND_MS });
      const consumer = await Consumer.start(consuming, ledger, route.queue.name);
      const address = { ...(byInstant ?? route.byDelay), keyPrefix: plan.keyPrefix };
      const what = { address, absolute: !!byInstant, count, bodyBytes, unconfirmedMax };
      return Connection.with(subject, (publishing) =>
        use({
          ledger,
          publish: (timing) => publish(publishing, ledger, { ...what, ...timing }),
          drain: () => consumer.drain(),
          async audit() {
            await sleep(LINGER_MS, undefined, { signal });
            return ledger.audit();
          },
          async auditPending() {
            // A started Tarry holds nothing but this trial's messages.
            const http = subject.httpPort === undefined ? undefined : new Http(subject.httpPort, subject);
            const pending = (await countPending(publishing, route)) ?? (await http?.countScheduled());
            return { audit: ledger.audit(pending ?? ledger.sent - ledger.arrived), counted: pending !== undefined };
          },
        }),
      );
    }),
  );
}

async function withRoute<T>(subject: Subject, use: (route: Route) => Promise<T>): Promise<T> {
  const name = `tarry-bench-${randomBytes(4).toString('hex')}`;
  const route = DELAY_METHODS[subject.method](name);
  try {
    await Connection.with(subject, (connection) => declareRoute(connection, route));
    return await use(route);
  } finally {
    // On a new connection and without the signal, since either may be why the trial ended.
    await Connection.with({ ...subject, signal: undefined }, (connection) => deleteRoute(connection, route)).catch(
      (error: unknown) => subject.note(`could not delete ${name}*: ${messageOf(error)}`),
    );
  }
}
