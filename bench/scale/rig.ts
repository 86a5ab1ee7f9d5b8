import { statfs } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from '../client/connection.ts';
import { Consumer } from '../client/consumer.ts';
import { Http } from '../client/http.ts';
import { declareRoute } from '../client/topology.ts';
import { DELAY_METHODS, type Route } from '../delay-methods.ts';
import { type Audit, faultsOf, type Lateness, type Ledger } from '../ledger.ts';
import type { Context } from '../measure.ts';
import type { Settings } from '../options.ts';
import { memoryOf, peakMemory } from '../process-usage.ts';
import { figure } from '../report.ts';
import type { Server } from '../servers/server.ts';
import { type TarryAddress, withTarryServer } from '../servers/tarry.ts';
import type { Subject } from '../trial.ts';
import { type Recorder, warmUp } from '../workloads.ts';
import { Stock, type StockCounts } from './stock.ts';

export const MIB = 2 ** 20;
/** What the store adds to each body, with room for its compactions. */
const OVERHEAD_BYTES = 150;
const SPARE_BYTES = 256 * MIB;

export interface ScaleContext extends Context {
  readonly findings: {
    readonly audits: (Audit & { readonly trial: string })[];
    /** Empty if the run was sound. */
    readonly problems: string[];
  };
}

/** A temporary Tarry, and the account of what it should hold. */
export class Rig {
  readonly server: Server<TarryAddress>;
  readonly settings: Settings;
  readonly stock: Stock;
  readonly #name: string;
  readonly #context: ScaleContext;

  private constructor(server: Server<TarryAddress>, name: string, context: ScaleContext) {
    this.server = server;
    this.settings = context.settings;
    this.stock = new Stock(context.settings.timeout * 1000);
    this.#name = name;
    this.#context = context;
  }

  /** Refuses to start unless the disk has room for `messages`. */
  static async with<T>(
    context: ScaleContext,
    { name, messages }: { name: string; messages: number },
    use: (rig: Rig) => Promise<T>,
  ): Promise<T> {
    const { bavail, bsize } = await statfs(tmpdir());
    const neededBytes = messages * (context.settings.bodyBytes + OVERHEAD_BYTES) + SPARE_BYTES;
    if (bavail * bsize < neededBytes) {
      throw new Error(
        `${name} needs ${figure(neededBytes / 1e9)} GB, and ${tmpdir()} has ${figure((bavail * bsize) / 1e9)} GB ` +
          'free; point TMPDIR at a larger disk, or choose a smaller size',
      );
    }
    return withTarryServer(context.signal, (server) => use(new Rig(server, name, context)));
  }

  /** Good until the next restart, as are `http` and `pid`. */
  get subject(): Subject {
    const { bodyBytes, unconfirmed, patience } = this.settings;
    return {
      ...this.server.address,
      method: 'header',
      bodyBytes,
      unconfirmedMax: unconfirmed,
      patienceMs: patience * 1000,
      signal: this.#context.signal,
      note: (text) => this.note(text),
    };
  }

  get pid(): number {
    return this.server.address.pid;
  }

  http(): Http {
    return new Http(this.server.address.httpPort, this.subject);
  }

  note(text: string): void {
    this.#context.note(`${this.#name}: ${text}`);
  }

  sleep(ms: number): Promise<void> {
    return sleep(Math.max(0, ms), undefined, { signal: this.#context.signal });
  }

  recorder(what: string): Recorder {
    const { audits, problems } = this.#context.findings;
    const trial = `${this.#name}, ${what}`;
    return (audit) => {
      audits.push({ trial, ...audit });
      for (const fault of faultsOf(audit)) {
        problems.push(`${fault} of ${audit.sent} in ${trial}`);
        this.note(`FAILED: ${fault} in ${what}`);
      }
    };
  }

  /** Returns how many messages a second were confirmed. */
  warmUp(): Promise<number> {
    return warmUp(this.subject, this.settings.warmUp, this.recorder('warm-up'));
  }

  /** A queue, and so a lane, that lasts as long as the broker's data. */
  async declare(name: string): Promise<Route> {
    const route = DELAY_METHODS.header(name);
    await Connection.with(this.subject, (connection) => declareRoute(connection, route));
    return route;
  }

  consuming<T>(route: Route, ledger: Ledger, use: (consumer: Consumer) => Promise<T>): Promise<T> {
    return Connection.with(this.subject, async (connection) =>
      use(await Consumer.start(connection, ledger, route.queue.name)),
    );
  }

  /** The broker must hold its stock and nothing else. */
  async checkStock(what: string): Promise<void> {
    const { result } = await this.http().call<StockCounts>('GET', '/v1/stats');
    this.recorder(what)(this.stock.audit(result));
  }

  /** The median milliseconds from SIGKILL until it serves again. */
  async restartMs(): Promise<number> {
    const samples = await this.repeat(async () => {
      const elapsedMs = await this.server.restart();
      await this.checkStock('count after a restart');
      return elapsedMs;
    });
    return median(samples);
  }

  async repeat<T>(work: (index: number) => Promise<T>): Promise<T[]> {
    const results: T[] = [];
    for (let index = 0; index < this.settings.runs; index++) results.push(await work(index));
    return results;
  }

  async peakAnonMiB(work: Promise<unknown>): Promise<number> {
    return ((await peakMemory(this.pid, work)) ?? memoryOf(this.pid)).anonMiB;
  }

  async diskMiB(): Promise<number> {
    return (await this.server.diskBytes()) / MIB;
  }
}

export function median(samples: readonly number[]): number {
  return samples.toSorted((a, b) => a - b)[Math.floor(samples.length / 2)] as number;
}

export function latenessLine(lateness: Lateness | undefined): string {
  return `lateness p50 ${figure(lateness?.p50Ms)}, p99 ${figure(lateness?.p99Ms)}, max ${figure(lateness?.maxMs)} ms`;
}
