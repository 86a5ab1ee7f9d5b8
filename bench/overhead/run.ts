import { join } from 'node:path';
import { messageOf } from '../../src/core/errors.ts';
import { Http } from '../client/http.ts';
import { faultsOf } from '../ledger.ts';
import { type Context, withinTimeout } from '../measure.ts';
import { figure, type Machine, machineLine, table } from '../report.ts';
import { median } from '../scale/rig.ts';
import { Server } from '../servers/server.ts';
import { ServerProcess } from '../servers/server-process.ts';
import { parseLogLine, type TarryAddress, tarryReady } from '../servers/tarry.ts';
import { countPending, type Driver, type Subject, withRoute, withTrial } from '../trial.ts';
import { measureSchedule, type Throughput } from '../workloads.ts';
import { RESTRICTED, UNCHECKED } from './users.ts';

/** Rounds that are not counted, while the compiler settles. */
const WARM_UP_PAIRS = 2;

/** One round without the feature, and one with it. */
type Pair = readonly [Throughput, Throughput];

export interface OverheadReport {
  readonly machine: Machine;
  readonly settings: Context['settings'];
  readonly safeguards: Pair[];
  readonly history: Pair[];
  /** Empty if the run was sound. */
  readonly problems: string[];
}

type Served = TarryAddress & { readonly process: ServerProcess };

/** What authorisation and metrics, and then history, take from the scheduling rate. Short rounds take turns in one process. */
export async function runOverhead(machine: Machine, context: Context): Promise<OverheadReport> {
  const report: OverheadReport = { machine, settings: context.settings, safeguards: [], history: [], problems: [] };
  await withinTimeout(context, (signal) =>
    Server.with<Served, void>(
      async ({ directory, own }) => {
        const args = [join(import.meta.dirname, 'broker.js'), directory];
        const child = own(new ServerProcess(process.execPath, args, { detached: true }));
        return { ...(await tarryReady(child, signal)), process: child };
      },
      (server) => measure({ ...context, signal }, server.address, report),
    ),
  ).catch((error: unknown) => report.problems.push(messageOf(error)));
  return report;
}

async function measure({ settings, signal, note }: Context, served: Served, report: OverheadReport): Promise<void> {
  const { bodyBytes, unconfirmed: unconfirmedMax, roundCount: count } = settings;
  const base = { ...served, method: 'header', bodyBytes, unconfirmedMax, signal, note } as const;
  const as = (user: string, password: string): Subject => ({
    ...base,
    patienceMs: settings.patience * 1000,
    url: `amqp://${user}:${encodeURIComponent(password)}@127.0.0.1:${served.amqpPort}`,
  });
  const { name, password, pattern } = RESTRICTED;
  const [unchecked, restricted] = [as(UNCHECKED, '-'), as(name, password)];
  const http = new Http(served.httpPort, unchecked);
  await http.call('PUT', `/v1/users/${name}`, { password });
  await http.call('PUT', `/v1/permissions/${name}`, { configure: pattern, write: pattern, read: pattern });
  const switchWatchers = async (): Promise<void> => {
    const switched = served.process.ready((line) => parseLogLine(line).msg === 'switched' || undefined, signal);
    process.kill(served.pid, 'SIGUSR2');
    await switched;
  };

  await withRoute(
    () => restricted,
    async (route) => {
      let pending = 0;
      const round = async (subject: Subject, keyPrefix?: string): Promise<Throughput> => {
        const driver: Driver = {
          signal,
          note,
          pids: () => ({ server: served.pid }),
          withTrial: (plan, use) => withTrial(subject, { ...plan, route }, use),
          countPending: () => countPending(subject, route),
        };
        const throughput = await measureSchedule(driver, { count, pending, keyPrefix }, (audit) =>
          report.problems.push(...faultsOf(audit)),
        );
        pending += count;
        return throughput;
      };
      const bare = async (): Promise<Throughput> => {
        await switchWatchers();
        return round(unchecked).finally(switchWatchers);
      };
      const guarded = async (): Promise<Throughput> => (await Promise.all([round(restricted), http.scrape()]))[0];
      const keyed = (enabled: boolean) => async (): Promise<Throughput> => {
        await http.call('PUT', '/v1/tracing', { enabled });
        return round(restricted, `${pending}:`);
      };
      note('authorisation and metrics');
      report.safeguards.push(...(await takeTurns(settings.rounds, bare, guarded)));
      note('history');
      report.history.push(...(await takeTurns(settings.runs, keyed(false), keyed(true))));
    },
  );
}

async function takeTurns(
  count: number,
  without: () => Promise<Throughput>,
  withIt: () => Promise<Throughput>,
): Promise<Pair[]> {
  const pairs: Pair[] = [];
  for (let turn = 0; turn < WARM_UP_PAIRS + count; turn++) {
    // Each goes first as often as the other, since a round inherits the compactions of the one before.
    const early = turn % 2 === 0 ? await without() : undefined;
    const measured = await withIt();
    pairs.push([early ?? (await without()), measured]);
  }
  return pairs.slice(WARM_UP_PAIRS);
}

export function formatOverhead({ machine, settings, safeguards, history, problems }: OverheadReport): string {
  const row = (title: string, pairs: readonly Pair[]): string[][] => {
    if (pairs.length === 0) return [];
    const rate = (side: 0 | 1): string => figure(median(pairs.map((pair) => pair[side].perSecond)));
    const costs = pairs.map(([off, on]) => 100 * (1 - on.perSecond / off.perSecond)).sort((a, b) => a - b);
    // The ranks between which the true median lies 19 times in 20, whatever the distribution.
    const reach = Math.min(0.98 * Math.sqrt(costs.length), costs.length / 2);
    const bounds = [Math.floor(costs.length / 2 - reach), Math.ceil(costs.length / 2 + reach) - 1].map((rank) =>
      figure(costs[rank]),
    );
    return [[title, figure(pairs.length), rate(0), rate(1), figure(median(costs)), bounds.join(' to ')]];
  };
  return [
    ...table(
      ['Scheduling', 'Pairs', 'Without, messages/s', 'With', 'Cost, %', '95% interval'],
      [...row('Authorisation, metrics and advisories', safeguards), ...row('History, with keys', history)],
    ),
    '',
    machineLine(machine),
    `Medians of rounds of ${figure(settings.roundCount)} messages; a cost is the median over the pairs.`,
    ...problems.map((problem) => `FAILED: ${problem}`),
  ].join('\n');
}
