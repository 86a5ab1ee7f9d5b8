/* Brings a store into the states that slow queues in PostgreSQL. Nothing here is measured, so it goes over AMQP. */
import pg from 'pg';
import { Connection } from '../client/connection.ts';
import { Consumer } from '../client/consumer.ts';
import { publish } from '../client/publisher.ts';
import { nowMs } from '../clock.ts';
import { QUEUE } from '../contenders/batch-client.ts';
import { DELAY_METHODS } from '../delay-methods.ts';
import { Ledger, WHOLE_MILLISECOND_MS } from '../ledger.ts';
import { figure } from '../report.ts';
import type { Postgres } from '../servers/postgres.ts';
import { BACKLOG_DELAYS, randomDelayMs } from '../workloads.ts';
import type { TarryNode } from './tarry.ts';
import type { TrialContext, Trials } from './trials.ts';

/** Bounds the ledger, and sets how often progress is told. */
const ROUND = 500_000;
const UNCONFIRMED_MAX = 10_000;
/** Long enough that a message is stored in its lane before it is due. */
const CHURN_DELAY_MS = 1000;

export class Wear {
  readonly #node: TarryNode;
  readonly #trials: Trials;
  readonly #context: TrialContext;

  constructor(node: TarryNode, trials: Trials, context: TrialContext) {
    this.#node = node;
    this.#trials = trials;
    this.#context = context;
  }

  /** Raises the backlog to `pending`. */
  fill(pending: number): Promise<void> {
    const trials = this.#trials;
    return this.#inRounds('filled', pending - trials.pending, async (ledger, count) => {
      await this.#publish(ledger, count, () => randomDelayMs(BACKLOG_DELAYS));
      trials.record('fill', ledger.audit(((await this.#node.countPending()) ?? 0) - trials.pending));
      trials.pending += count;
    });
  }

  /** Passes messages through the head of the backlog's lane, and through its queue. */
  churn(total: number): Promise<void> {
    return this.#inRounds('passed', total, (ledger, count) =>
      this.#connect(async (connection) => {
        const consumer = await Consumer.start(connection, ledger, QUEUE);
        await this.#publish(ledger, count, () => CHURN_DELAY_MS);
        await consumer.drain();
        this.#trials.record('churn', ledger.audit());
      }),
    );
  }

  async #inRounds(verb: string, total: number, round: (ledger: Ledger, count: number) => Promise<void>): Promise<void> {
    for (let done = 0; done < total; done += ROUND) {
      const count = Math.min(ROUND, total - done);
      const startMs = nowMs();
      await round(new Ledger({ capacity: count, allowanceMs: WHOLE_MILLISECOND_MS }), count);
      const perSecond = (count * 1000) / (nowMs() - startMs);
      this.#context.note(`${verb} ${figure(done + count)} of ${figure(total)}, at ${figure(perSecond)}/s`);
    }
  }

  async #publish(ledger: Ledger, count: number, delayMs: () => number): Promise<void> {
    await this.#connect((connection) =>
      publish(connection, ledger, {
        address: DELAY_METHODS.header(QUEUE).byDelay,
        absolute: false,
        count,
        bodyBytes: this.#context.settings.bodyBytes,
        unconfirmedMax: UNCONFIRMED_MAX,
        dueMs: (slotMs) => slotMs + delayMs(),
      }),
    );
  }

  #connect<T>(use: (connection: Connection) => Promise<T>): Promise<T> {
    const { patienceMs, signal } = this.#context;
    return Connection.with({ url: this.#node.amqpUrl, patienceMs, signal }, use);
  }
}

/** While `work` runs, an old snapshot keeps vacuum from removing any row that dies. */
export async function holdingBackVacuum(postgres: Postgres, work: () => Promise<void>): Promise<void> {
  const client = new pg.Client(postgres.url);
  client.on('error', () => {});
  try {
    await client.connect();
    await client.query('begin isolation level repeatable read; select pg_current_xact_id()');
    await work();
    // Fails if the transaction did not last.
    await client.query('commit');
  } finally {
    await client.end();
  }
}
