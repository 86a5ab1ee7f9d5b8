import { join } from 'node:path';
import { messageOf } from '../../src/core/errors.ts';
import { Http } from '../client/http.ts';
import { faultsOf } from '../ledger.ts';
import { type Context, withinTimeout } from '../measure.ts';
import { type Pair, pairCells, takeTurns } from '../pairs.ts';
import { figure, type Machine, machineLine, table } from '../report.ts';
import { Server } from '../servers/server.ts';
import { ServerProcess } from '../servers/server-process.ts';
import { parseLogLine, type TarryAddress, tarryReady } from '../servers/tarry.ts';
import { countPending, type Driver, type Subject, withRoute, withTrial } from '../trial.ts';
import { measureSchedule, type Throughput } from '../workloads.ts';
import { RESTRICTED, UNCHECKED } from './users.ts';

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

export function formatOverhead({ machine, settings, safeguards, history, problems }: OverheadReport): string {
  const row = (title: string, pairs: readonly Pair[]): string[][] =>
    pairs.length === 0 ? [] : [[title, ...pairCells(pairs, (ratio) => 100 * (1 - ratio))]];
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
