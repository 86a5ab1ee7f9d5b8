import { join } from 'node:path';
import { LOOPBACK } from '../../bench/servers/host.ts';
import type { Exit, ServerProcess } from '../../bench/servers/server-process.ts';
import { spawnTarry } from '../../bench/servers/tarry.ts';
import { connect } from '../../src/client/index.ts';
import { messageOf } from '../../src/core/errors.ts';
import { fork } from '../random.ts';
import type { Context, Outcome } from '../scenario.ts';
import { rest } from '../traffic/client.ts';
import { type Endpoints, endpointsOf, TRAFFIC_ARGS, Traffic } from '../traffic/traffic.ts';
import { Ballast } from './ballast.ts';
import { Disk } from './disk.ts';
import { type Aim, CHANGES, type Plan } from './plan.ts';
import type { Fate } from './remains.ts';

const PATIENCE_MS = 60_000;

/** One run of the broker. */
export interface Life {
  readonly server: ServerProcess;
  readonly output: string[];
  /** Undefined if it ended before it was ready. */
  node?: Endpoints;
  exit?: Exit;
}

/** A broker on a disk that can fail, with traffic and a ledger. */
export class Machine {
  readonly disk: Disk;
  readonly traffic: Traffic;
  readonly faults: Record<string, number> = {};
  readonly problems: string[] = [];
  /** Pours the ballast without a rest. */
  isBusy = false;
  readonly #context: Context;
  readonly #main: string | undefined;
  readonly #ballast: Ballast;
  #life: Life | undefined;
  #poured: Promise<void> | undefined;

  private constructor(context: Context, disk: Disk, main: string | undefined) {
    const { random, signal } = context;
    this.#context = context;
    this.#main = main;
    this.disk = disk;
    this.#ballast = new Ballast(fork(random));
    this.traffic = new Traffic({ random: fork(random), signal, bodyBytesMax: 30_000, patienceMs: PATIENCE_MS });
  }

  /** After `torment`, which leaves no broker running, a last one drains the traffic. `main` names another build. */
  static run(context: Context, torment: (machine: Machine) => Promise<void>, main?: string): Promise<Outcome> {
    return Disk.with(async (disk) => {
      const machine = new Machine(context, disk, main);
      const { faults, problems, traffic } = machine;
      try {
        await torment(machine);
        await machine.start(undefined, { pour: false });
        const verdict = await traffic.finish();
        return { faults, checked: verdict.checked, problems: [...problems, ...verdict.problems] };
      } catch (error) {
        context.signal.throwIfAborted();
        return { faults, checked: 0, problems: [...problems, messageOf(error)] };
      } finally {
        await machine.#life?.server.kill();
        await traffic.close();
      }
    });
  }

  get life(): Life {
    return this.#life as Life;
  }

  count(fault: string): void {
    this.faults[fault] = (this.faults[fault] ?? 0) + 1;
  }

  /** Only a `plan` that strikes may keep the broker from starting. It is withdrawn once the broker is ready. */
  async start(plan?: Plan, { pour = true } = {}): Promise<{ isUp: boolean; wasStruck: boolean }> {
    const { disk } = this;
    await this.#poured;
    disk.plan(plan);
    const server = spawnTarry({ data: join(disk.root, 'data'), args: TRAFFIC_ARGS, env: disk.env, main: this.#main });
    const life: Life = { server, output: [] };
    const ended = new AbortController();
    this.#life = life;
    server.onLine((line) => life.output.push(line));
    void server.exited.then((exit) => {
      life.exit = exit;
      ended.abort();
      this.traffic.point([]);
    });
    try {
      life.node = await endpointsOf(server, this.#context.signal);
    } catch (error) {
      if (!disk.struck || !life.exit) throw error;
      return { isUp: false, wasStruck: true };
    }
    const wasStruck = disk.withdraw();
    const tarry = connect(`http://guest:guest@${LOOPBACK}:${life.node.httpPort}`, { retries: 0 });
    try {
      this.problems.push(...(await this.#ballast.check(tarry)));
    } catch (error) {
      if (!wasStruck) throw new Error([messageOf(error), ...life.output.slice(-3)].join('\n'));
      await this.until('the broker to end', () => life.exit);
      return { isUp: false, wasStruck };
    }
    if (!life.exit) this.traffic.point([life.node]);
    if (pour) this.#poured = this.#ballast.pour(tarry, () => (this.isBusy ? 0 : 400), ended.signal);
    return { isUp: true, wasStruck };
  }

  /** Until that many more sends are confirmed. False if the broker ended first. */
  async work(confirms: number): Promise<boolean> {
    const { ledger } = this.traffic;
    const goal = ledger.confirmed + confirms;
    await this.until(`${confirms} confirms`, () => this.life.exit || ledger.confirmed >= goal);
    return !this.life.exit;
  }

  /** Gives the plan a while to strike, and withdraws it if it has not. */
  async strike(plan: Plan, withinMs: number): Promise<boolean> {
    const endMs = performance.now() + withinMs;
    this.disk.plan(plan);
    await this.until('a strike', () => this.disk.struck || this.life.exit || performance.now() > endMs);
    return this.disk.struck !== undefined || this.disk.withdraw();
  }

  /** Ends the broker as it is about to make such a call, or any change if none comes. Says whether one came. */
  async halt(aim: Aim = { calls: CHANGES }, withinMs = 0): Promise<boolean> {
    const { life } = this;
    const haltAfterMs = this.#context.random.pick([0, 2, 20]);
    const isHit = await this.strike({ ...aim, haltAfterMs }, withinMs);
    if (!isHit && !life.exit) this.disk.plan({ calls: CHANGES, haltAfterMs });
    await this.until('the halt', () => life.exit);
    if (life.exit?.signal !== 'SIGKILL')
      throw new Error(['the broker ended by itself', ...life.output.slice(-3)].join('\n'));
    return isHit;
  }

  cutPower(fate?: Fate): void {
    const random = fork(this.#context.random);
    const wasLossy = this.disk.cutPower(
      fate ?? (random.chance(0.3) ? { unsynced: 'dropped' } : { unsynced: 'torn', random }),
    );
    this.count('power cuts');
    if (wasLossy) this.count('of which lost unsynced data');
  }

  async until(what: string, isDone: () => unknown): Promise<void> {
    const { signal } = this.#context;
    for (const endMs = performance.now() + PATIENCE_MS; !(await isDone()); await rest(5, signal)) {
      signal.throwIfAborted();
      if (performance.now() > endMs)
        throw new Error([`waited in vain for ${what}`, ...this.life.output.slice(-3)].join('\n'));
    }
  }
}
