import { messageOf } from '../../src/core/errors.ts';
import { faultsOf } from '../ledger.ts';
import { type Context, withinTimeout } from '../measure.ts';
import { type Pair, pairCells, takeTurns } from '../pairs.ts';
import { figure, type Machine, machineLine, table } from '../report.ts';
import { median } from '../scale/rig.ts';
import { type Broker, withBroker } from '../servers/broker.ts';
import { freePorts, LOOPBACK } from '../servers/host.ts';
import { type TarryAddress, withTarryServer } from '../servers/tarry.ts';
import { countPending, type Driver, type Subject, withRoute, withTrial } from '../trial.ts';
import { measureSchedule, measureUndelayed, type Recorder, type Throughput, warmUp } from '../workloads.ts';

/** The least that the front should keep of the rate without it, in percent. */
const TARGETS = { undelayed: 70, scheduling: 80 } as const;

export interface FrontReport {
  readonly machine: Machine;
  readonly settings: Context['settings'];
  /** Straight to RabbitMQ, and through the front. */
  readonly undelayed: Pair[];
  /** On Tarry's own port, and through the front. */
  readonly scheduling: Pair[];
  /** Empty if the run was sound. */
  readonly problems: string[];
}

interface Servers {
  readonly rabbitMq: Broker;
  readonly tarry: TarryAddress;
  readonly frontUrl: string;
}

/** What the front takes from the rates of undelayed traffic and of scheduling, with one RabbitMQ and one Tarry. */
export async function runFront(machine: Machine, context: Context): Promise<FrontReport> {
  const { settings } = context;
  const report: FrontReport = { machine, settings, undelayed: [], scheduling: [], problems: [] };
  await withinTimeout(context, (signal) =>
    withBroker({ kind: 'rabbitmq', command: settings.rabbitmq, method: 'x-delay' }, signal, async (rabbitMq) => {
      const [port] = await freePorts(1);
      const frontUrl = `amqp://guest:guest@${LOOPBACK}:${port}`;
      await withTarryServer(
        signal,
        ({ address: tarry }) => measure({ ...context, signal }, { rabbitMq, tarry, frontUrl }, report),
        { args: ['--front-port', String(port), '--front-upstream', rabbitMq.url] },
      );
    }),
  ).catch((error: unknown) => report.problems.push(messageOf(error)));
  return report;
}

async function measure({ settings, signal, note }: Context, servers: Servers, report: FrontReport): Promise<void> {
  const { rabbitMq, tarry, frontUrl } = servers;
  const { bodyBytes, unconfirmed: unconfirmedMax, roundCount: count, rounds } = settings;
  const base = { ...tarry, bodyBytes, unconfirmedMax, patienceMs: settings.patience * 1000, signal, note };
  const front: Subject = { ...base, method: 'x-delay', url: frontUrl };
  const record: Recorder = (audit) => report.problems.push(...faultsOf(audit));

  // Tarry's own port gets the same exchange and the same bytes as the front.
  const own: Subject = { ...front, url: tarry.url };
  await withRoute(
    () => own,
    (ownRoute) =>
      withRoute(
        () => front,
        async (frontRoute) => {
          const driverOf = (subject: Subject): Driver => {
            const route = subject === own ? ownRoute : frontRoute;
            return {
              signal,
              note,
              pids: () => ({ tarry: tarry.pid, rabbitmq: rabbitMq.pid }),
              withTrial: (plan, use) => withTrial(subject, { ...plan, route }, use),
              countPending: () => countPending(subject, route),
            };
          };
          note('a check that what the front holds reaches RabbitMQ, and not early');
          await warmUp(driverOf(front), settings.warmUp, record);

          note('undelayed traffic');
          const pass = (subject: Subject) => () => measureUndelayed(driverOf(subject), count, record);
          report.undelayed.push(...(await takeTurns(rounds, pass({ ...front, url: rabbitMq.url }), pass(front))));

          note('scheduling');
          let pending = 0;
          const schedule = (subject: Subject) => async (): Promise<Throughput> => {
            const throughput = await measureSchedule(driverOf(subject), { count, pending }, record);
            pending += count;
            return throughput;
          };
          report.scheduling.push(...(await takeTurns(rounds, schedule(own), schedule(front))));
        },
      ),
  );
}

export function formatFront({ machine, settings, undelayed, scheduling, problems }: FrontReport): string {
  const row = (title: string, pairs: readonly Pair[], target: number): string[][] => {
    if (pairs.length === 0) return [];
    const cpuUs = pairs.flatMap(([, { cpuUsByPart }]) => cpuUsByPart.tarry ?? []);
    const kept = pairCells(pairs, (ratio) => 100 * ratio);
    return [[title, ...kept, figure(target), figure(cpuUs.length > 0 ? median(cpuUs) : undefined)]];
  };
  return [
    ...table(
      ['Work', 'Pairs', 'Without, messages/s', 'Through the front', 'Kept, %', '95% interval', 'Target', 'CPU, µs'],
      [
        ...row('Undelayed, against RabbitMQ directly', undelayed, TARGETS.undelayed),
        ...row("Scheduling, against Tarry's own port", scheduling, TARGETS.scheduling),
      ],
    ),
    '',
    machineLine(machine),
    `Medians of rounds of ${figure(settings.roundCount)} messages; what is kept is the median over the pairs.`,
    "CPU is Tarry's, for each message through the front.",
    ...problems.map((problem) => `FAILED: ${problem}`),
  ].join('\n');
}
