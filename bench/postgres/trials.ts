import { type Audit, faultsOf, type Lateness } from '../ledger.ts';
import type { Context } from '../measure.ts';
import type { Postgres } from '../servers/postgres.ts';
import type { Driver } from '../trial.ts';
import { measureBurst, measureLateness, measureSchedule, type Throughput, warmUp } from '../workloads.ts';

/** One that keeps delayed messages in the run's PostgreSQL. Its processes are named `node` and `database`. */
export interface Product extends Driver {
  readonly name: string;
}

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
  readonly #contender: Product;
  readonly #context: TrialContext;
  #lastSendPerSecond = 1000;

  constructor(contender: Product, context: TrialContext) {
    this.#contender = contender;
    this.#context = context;
  }

  async warmUp(): Promise<void> {
    await warmUp(this.#contender, this.#context.settings.warmUp, (audit) => this.record('warm-up', audit));
  }

  /** Adds to the backlog. */
  async schedule(count: number): Promise<Rate> {
    const plan = { count, pending: this.pending };
    const throughput = await measureSchedule(this.#contender, plan, (audit) => this.record('backlog', audit));
    this.#lastSendPerSecond = throughput.perSecond;
    this.pending += count;
    return rateOf(throughput);
  }

  async burst(): Promise<Rate> {
    const plan = { count: this.#context.settings.burst, publishPerSecond: this.#lastSendPerSecond };
    return rateOf(await measureBurst(this.#contender, plan, (audit) => this.record('burst', audit)));
  }

  lateness(): Promise<Lateness | undefined> {
    const { latenessCount: count, latenessRate: perSecond } = this.#context.settings;
    return measureLateness(this.#contender, { count, perSecond }, (audit) => this.record('lateness', audit));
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
}

function rateOf({ perSecond, generatorCpuPercent, cpuUsByPart: { node, database } }: Throughput): Rate {
  return { perSecond, cpuUs: { client: (generatorCpuPercent * 10_000) / perSecond, node, database } };
}
