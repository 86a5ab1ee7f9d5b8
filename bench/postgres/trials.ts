import { setTimeout as sleep } from 'node:timers/promises';
import { nowMs } from '../clock.ts';
import { type Audit, faultsOf, type Lateness } from '../ledger.ts';
import type { Context } from '../measure.ts';
import { cpuMsOf } from '../process-usage.ts';
import type { Postgres } from '../servers/postgres.ts';
import { BACKLOG_DELAYS, BURST_ATTEMPTS_MAX, LATENESS_DELAYS, randomDelayMs, WARM_UP_DELAY_MS } from '../workloads.ts';
import type { Contender } from './contender.ts';
import { Traffic } from './traffic.ts';

export interface Rate {
  readonly perSecond: number;
  /** For each message. The client is the benchmark, which pg-boss is a part of. */
  readonly cpuUs: { readonly client: number; readonly node: number | undefined; readonly database: number | undefined };
}

export interface Findings {
  readonly audits: (Audit & { readonly contender: string; readonly trial: string })[];
  /** Empty if the run was sound. */
  readonly problems: string[];
}

export interface TrialContext extends Context {
  readonly postgres: Postgres;
  readonly patienceMs: number;
  readonly findings: Findings;
}

/** The measurements of one contender. Each leaves its backlog pending, and nothing else. */
export class Trials {
  /** How many messages the contender should hold. */
  pending = 0;
  readonly #contender: Contender;
  readonly #context: TrialContext;
  #lastSendPerSecond = 1000;

  constructor(contender: Contender, context: TrialContext) {
    this.#contender = contender;
    this.#context = context;
  }

  async warmUp(): Promise<void> {
    const traffic = this.#traffic(this.#context.settings.warmUp);
    await traffic.send((slotMs) => slotMs + WARM_UP_DELAY_MS);
    await traffic.receive('burst');
    this.record('warm-up', traffic.ledger.audit());
  }

  /** Adds to the backlog. */
  async schedule(count: number): Promise<Rate> {
    const traffic = this.#traffic(count);
    const meter = await this.#startMeter();
    const startMs = nowMs();
    await traffic.send((slotMs) => slotMs + randomDelayMs(BACKLOG_DELAYS));
    const rate = await meter(count, nowMs() - startMs);
    this.#lastSendPerSecond = rate.perSecond;
    this.record('backlog', traffic.ledger.audit((await this.#contender.countPending()) - this.pending));
    this.pending += count;
    return rate;
  }

  async burst(): Promise<Rate> {
    const { settings, signal, note } = this.#context;
    let sendMs = (settings.burst * 1000) / this.#lastSendPerSecond;
    for (let attempt = 0; attempt < BURST_ATTEMPTS_MAX; attempt++) {
      const traffic = this.#traffic(settings.burst);
      const startMs = nowMs();
      const dueMs = Math.ceil(startMs + 1.5 * sendMs + 1000);
      await traffic.send(() => dueMs);
      sendMs = nowMs() - startMs;
      // Receivers start a little ahead, so that they are waiting and would see an early message.
      await sleep(Math.max(0, dueMs - nowMs() - 200), undefined, { signal });
      const meter = await this.#startMeter();
      const rate = await meter(settings.burst, (await traffic.receive('burst')) - dueMs);
      this.record('burst', traffic.ledger.audit());
      if (startMs + sendMs < dueMs) return rate;
      note('the burst fell due before all of it was confirmed');
    }
    throw new Error(`the burst was not confirmed before its due time in ${BURST_ATTEMPTS_MAX} attempts`);
  }

  async lateness(): Promise<Lateness | undefined> {
    const { latenessCount, latenessRate } = this.#context.settings;
    const traffic = this.#traffic(latenessCount);
    await Promise.all([
      traffic.send((slotMs) => slotMs + randomDelayMs(LATENESS_DELAYS), latenessRate),
      traffic.receive('steady'),
    ]);
    this.record('lateness', traffic.ledger.audit());
    return traffic.ledger.lateness();
  }

  /** Fails if the contender holds more or less than its backlog. */
  async checkPending(): Promise<void> {
    const held = await this.#contender.countPending();
    if (held !== this.pending) throw new Error(`${this.#contender.name} holds ${held} messages, not ${this.pending}`);
  }

  record(trial: string, audit: Audit): void {
    const { audits, problems } = this.#context.findings;
    const contender = this.#contender.name;
    audits.push({ contender, trial, ...audit });
    for (const fault of faultsOf(audit)) {
      problems.push(`${contender}: ${fault} of ${audit.sent} in ${trial}`);
      this.#context.note(`FAILED ${problems.at(-1)}`);
    }
  }

  #traffic(count: number): Traffic {
    const { settings, patienceMs, signal } = this.#context;
    return new Traffic(this.#contender, { count, bodyBytes: settings.bodyBytes, patienceMs, signal });
  }

  /** Counts CPU time from now until the function that it returns is called. */
  async #startMeter(): Promise<(count: number, elapsedMs: number) => Promise<Rate>> {
    const { pid } = this.#contender;
    const { postgres } = this.#context;
    const databaseBefore = await databaseCpuMs(postgres);
    const nodeBefore = pid === undefined ? 0 : cpuMsOf(pid);
    const clientBefore = process.cpuUsage();
    return async (count, elapsedMs) => {
      const { user, system } = process.cpuUsage(clientBefore);
      const node = pid === undefined ? undefined : ((cpuMsOf(pid) - nodeBefore) * 1000) / count;
      const spentMs = [...(await databaseCpuMs(postgres))].map(([id, ms]) => ms - (databaseBefore.get(id) ?? 0));
      const database = spentMs.length > 0 ? (spentMs.reduce((sum, ms) => sum + ms) * 1000) / count : undefined;
      return { perSecond: (count * 1000) / elapsedMs, cpuUs: { client: (user + system) / count, node, database } };
    };
  }
}

/** By process, of those that PostgreSQL has now. */
async function databaseCpuMs(postgres: Postgres): Promise<Map<number, number>> {
  const rows = await postgres.query<{ pid: number }>('select pid from pg_stat_activity where pid <> pg_backend_pid()');
  const times = new Map<number, number>();
  for (const { pid } of rows) {
    try {
      times.set(pid, cpuMsOf(pid));
    } catch {
      // It has ended, or this is not Linux.
    }
  }
  return times;
}
