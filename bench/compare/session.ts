import { nowMs } from '../clock.ts';
import type { Contender, Work } from '../contenders/contender.ts';
import type { EntrantId } from '../contenders/entrants.ts';
import { requireEqual } from '../control/subject.ts';
import { type Audit, faultsOf, type Lateness } from '../ledger.ts';
import type { Context } from '../measure.ts';
import { diskBytesOf, familyMemoryMiBOf, peakMemory, sum } from '../process-usage.ts';
import {
  measureBurst,
  measureLatenessRuns,
  measureSchedule,
  measureUndelayed,
  partsOf,
  type Recorder,
  retry,
  type Throughput,
  warmUp,
} from '../workloads.ts';

/** What one contender did. A work has a result for each run. After an error it has those that were finished. */
export interface Measurement {
  readonly id: EntrantId;
  name: string;
  syncs?: boolean | undefined;
  /** Whether it could be asked how many messages it held. */
  counted?: boolean;
  readonly runs: Record<'burst' | 'undelayed' | 'schedule' | 'keyed', Throughput[]> &
    Record<'lateness' | 'backlog-lateness', Lateness[]> & { readonly restart: number[] };
  /** With the backlog pending. */
  footprint?: Record<'memoryMiB' | 'peakAnonMiB' | 'diskMiB', number | undefined>;
  readonly audits: (Audit & { readonly trial: string })[];
  /** Empty if the run was sound. */
  readonly problems: string[];
}

export function newMeasurement(id: EntrantId): Measurement {
  const runs = { lateness: [], burst: [], undelayed: [], schedule: [], 'backlog-lateness': [], restart: [], keyed: [] };
  return { id, name: id, runs, audits: [], problems: [] };
}

/** One contender's turn, on one server. */
export class Session {
  readonly #contender: Contender;
  readonly #context: Context;
  readonly #measurement: Measurement;
  /** How many messages the contender should hold. */
  #pending = 0;

  constructor(contender: Contender, context: Context, measurement: Measurement) {
    this.#contender = contender;
    this.#context = context;
    this.#measurement = measurement;
  }

  async run(): Promise<void> {
    const { settings } = this.#context;
    const { can, server } = this.#contender;
    const wants = (work: Work): boolean => settings.works.includes(work);
    const restarts = wants('restart') && server;
    const publishPerSecond = await this.#warmUp();
    if (wants('lateness')) await this.#lateness('lateness');
    if (wants('burst')) await this.#bursts(publishPerSecond);
    if (wants('undelayed') && can.undelayed) {
      await this.#repeat('undelayed', (record) => measureUndelayed(this.#contender, settings.undelayed, record));
    }
    // The backlog comes late, because some products cannot be rid of one.
    if (wants('schedule') || wants('backlog-lateness') || restarts) await this.#backlog(wants('backlog-lateness'));
    if (restarts) await this.#restarts(restarts);
    if (wants('keyed') && can.keyed) {
      if (restarts) await this.#warmUp();
      await this.#repeat('keyed', (record, run) => this.#schedule(settings.keyed, record, `run${run}-`));
    }
  }

  #warmUp(): Promise<number> {
    return warmUp(this.#contender, this.#context.settings.warmUp, this.#begin('warm-up'));
  }

  async #lateness(work: 'lateness' | 'backlog-lateness'): Promise<void> {
    const { latenessCount: count, latenessRate: perSecond, runs } = this.#context.settings;
    const results = await measureLatenessRuns(this.#contender, { count, perSecond, runs }, this.#begin(work));
    this.#measurement.runs[work].push(...results);
  }

  async #bursts(warmUpPerSecond: number): Promise<void> {
    const { burst, tarryBurst } = this.#context.settings;
    const count = this.#measurement.id === 'tarry' ? tarryBurst : burst;
    let publishPerSecond = warmUpPerSecond;
    const measure = async (size: number, record: Recorder): Promise<Throughput> => {
      const result = await measureBurst(this.#contender, { count: size, publishPerSecond }, record);
      publishPerSecond = result.publishPerSecond;
      return result;
    };
    // A cold server's rate would leave a large burst waiting long for its instant.
    if (count > burst) await measure(burst, this.#begin('rehearsal'));
    await this.#repeat('burst', (record) => measure(count, record));
  }

  /** Each run of the scheduling trial adds an equal part. */
  async #backlog(withLateness: boolean): Promise<void> {
    const contender = this.#contender;
    const { backlog, runs } = this.#context.settings;
    const work = async (): Promise<void> => {
      await this.#repeat('schedule', (record, run) =>
        this.#schedule(Math.round((backlog * run) / runs) - this.#pending, record),
      );
      await contender.settle?.();
      if (withLateness) await this.#lateness('backlog-lateness');
      await this.#requireBacklog();
    };
    await contender.settle?.();
    const peak = await peakMemory(contender.pids().server, work());
    const memories = partsOf(contender).map(([, pid]) => familyMemoryMiBOf(pid));
    this.#measurement.footprint = {
      memoryMiB: memories.length > 0 ? sum(memories) : undefined,
      peakAnonMiB: peak?.anonMiB,
      diskMiB: contender.directory === undefined ? undefined : (await diskBytesOf(contender.directory)) / 2 ** 20,
    };
  }

  async #restarts(server: NonNullable<Contender['server']>): Promise<void> {
    this.#context.note('restart');
    for (let run = 0; run < this.#context.settings.runs; run++) {
      await server.kill();
      const startMs = nowMs();
      await server.start();
      // Some accept connections while they still load.
      await retry(this.#context, () => this.#requireBacklog());
      this.#measurement.runs.restart.push(nowMs() - startMs);
    }
  }

  async #schedule(count: number, record: Recorder, keyPrefix?: string): Promise<Throughput> {
    const result = await measureSchedule(this.#contender, { count, pending: this.#pending, keyPrefix }, record);
    this.#pending += count;
    return result;
  }

  async #requireBacklog(): Promise<void> {
    const held = await this.#contender.countPending();
    this.#measurement.counted = held !== undefined;
    if (held !== undefined) requireEqual('the backlog', held, this.#pending);
  }

  /** Runs count from 1. */
  async #repeat(
    work: 'burst' | 'undelayed' | 'schedule' | 'keyed',
    measure: (record: Recorder, run: number) => Promise<Throughput>,
  ): Promise<void> {
    const record = this.#begin(work);
    for (let run = 1; run <= this.#context.settings.runs; run++) {
      this.#measurement.runs[work].push(await measure(record, run));
    }
  }

  #begin(trial: string): Recorder {
    const { audits, problems } = this.#measurement;
    this.#context.note(trial);
    return (audit) => {
      audits.push({ trial, ...audit });
      problems.push(...faultsOf(audit).map((fault) => `${fault} of ${audit.sent} in ${trial}`));
    };
  }
}
