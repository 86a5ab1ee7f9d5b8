import { messageOf } from '../../src/core/errors.ts';
import { Connection } from '../client/connection.ts';
import { Http } from '../client/http.ts';
import { publish } from '../client/publisher.ts';
import { declareRoute } from '../client/topology.ts';
import { DELAY_METHODS } from '../delay-methods.ts';
import { Ledger } from '../ledger.ts';
import { type Context, withinTimeout } from '../measure.ts';
import { type Pair, pairCells, takeTurns } from '../pairs.ts';
import { memoryOf, peakMemory } from '../process-usage.ts';
import { figure, type Machine, machineLine, table } from '../report.ts';
import { freePorts } from '../servers/host.ts';
import { withTarryServer } from '../servers/tarry.ts';
import { BACKLOG_DELAYS, randomDelayMs, startMeter, type Throughput } from '../workloads.ts';
import { sendAll } from './producer.ts';

/** The most that a message should cost over remoting, as a multiple of AMQP's. */
const TARGET = 2;
const BACKLOG_STEPS = 5;
const PROTOCOLS = ['amqp', 'remoting'] as const;

type Protocol = (typeof PROTOCOLS)[number];

export interface RocketMqReport {
  readonly machine: Machine;
  readonly settings: Context['settings'];
  /** Over AMQP, and over remoting. */
  readonly pairs: Pair[];
  /** The highest RssAnon in MiB on the way to each size of backlog. Each protocol has a server of its own. */
  readonly memory: ({ readonly pending: number } & Partial<Record<Protocol, number>>)[];
  /** Empty if the run was sound. */
  readonly problems: string[];
}

interface Rig {
  readonly pid: number;
  /** Adds messages that are due much later, and checks that the server then holds exactly all that it was sent. */
  schedule(protocol: Protocol, count: number): Promise<Throughput>;
}

/** What scheduling costs the server over RocketMQ's remoting, against AMQP with as many messages awaiting an answer. */
export async function runRocketMq(machine: Machine, context: Context): Promise<RocketMqReport> {
  const { settings, note } = context;
  const sizeAt = (step: number): number => Math.ceil((settings.backlog * (step + 1)) / BACKLOG_STEPS);
  const sizes = new Set(Array.from({ length: BACKLOG_STEPS }, (_, step) => sizeAt(step)));
  const memory: RocketMqReport['memory'] = [...sizes].map((pending) => ({ pending }));
  const report: RocketMqReport = { machine, settings, pairs: [], memory, problems: [] };

  await withinTimeout(context, async (signal) => {
    note('AMQP and remoting, in turns');
    await withRig({ ...context, signal }, async ({ schedule }) => {
      const round = (protocol: Protocol) => () => schedule(protocol, settings.roundCount);
      report.pairs.push(...(await takeTurns(settings.rounds, round('amqp'), round('remoting'))));
    });
    for (const protocol of PROTOCOLS) {
      note(`memory on the way to ${figure(settings.backlog)} pending, over ${protocol}`);
      await withRig({ ...context, signal }, async ({ pid, schedule }) => {
        for (const [step, row] of memory.entries()) {
          const work = schedule(protocol, row.pending - (memory[step - 1]?.pending ?? 0));
          row[protocol] = ((await peakMemory(pid, work)) ?? memoryOf(pid)).anonMiB;
        }
      });
    }
  }).catch((error: unknown) => report.problems.push(messageOf(error)));
  return report;
}

async function withRig({ settings, signal }: Context, use: (rig: Rig) => Promise<void>): Promise<void> {
  const [port = 0] = await freePorts(1);
  const load = { bodyBytes: settings.bodyBytes, unconfirmedMax: settings.unconfirmed };
  const waiting = { patienceMs: settings.patience * 1000, signal };
  const delayMs = (): number => randomDelayMs(BACKLOG_DELAYS);
  await withTarryServer(
    signal,
    ({ address }) => {
      const http = new Http(address.httpPort, waiting);
      const route = DELAY_METHODS.header('bench');
      const send = {
        amqp: (count: number) =>
          Connection.with({ url: address.url, ...waiting }, async (connection) => {
            await declareRoute(connection, route);
            const ledger = new Ledger({ capacity: count, allowanceMs: 0 });
            const dueMs = (slotMs: number): number => slotMs + delayMs();
            return publish(connection, ledger, { ...load, count, address: route.byDelay, absolute: false, dueMs });
          }),
        remoting: (count: number) => sendAll({ ...load, ...waiting, port, topic: 'bench', count, delayMs }),
      };
      let pending = 0;
      return use({
        pid: address.pid,
        async schedule(protocol, count) {
          const meter = startMeter({ pids: () => ({ tarry: address.pid }) });
          const { startMs, endMs } = await send[protocol](count);
          const measured = meter({ count, elapsedMs: endMs - startMs });
          pending += count;
          const held = await http.countScheduled();
          if (held !== pending)
            throw new Error(`after ${protocol}, ${held} messages are pending, and ${pending} were sent`);
          return measured;
        },
      });
    },
    { args: ['--rocketmq-port', String(port)] },
  );
}

export function formatRocketMq({ machine, settings, pairs, memory, problems }: RocketMqReport): string {
  const cells = (valueIn: (round: Throughput) => number): string[] => pairCells(pairs, (ratio) => ratio, valueIn);
  const rows = (): string[][] => [
    [
      "Server's CPU for each message, µs",
      ...cells((round) => round.serverCpuUsPerMessage ?? Number.NaN),
      figure(TARGET),
    ],
    ['Messages/s', ...cells((round) => round.perSecond), '-'],
  ];
  return [
    ...table(
      ['Scheduling', 'Pairs', 'AMQP', 'Remoting', 'Ratio', '95% interval', 'Target'],
      pairs.length > 0 ? rows() : [],
    ),
    '',
    ...table(
      ['Pending', 'Peak RssAnon over AMQP, MiB', 'Over remoting'],
      memory.map(({ pending, amqp, remoting }) => [pending, amqp, remoting].map(figure)),
    ),
    '',
    machineLine(machine),
    `Bodies of ${settings.bodyBytes} bytes, on one connection with up to ${figure(settings.unconfirmed)} awaiting an answer.`,
    `Medians of rounds of ${figure(settings.roundCount)} messages; a ratio is the median over the pairs.`,
    ...problems.map((problem) => `FAILED: ${problem}`),
  ].join('\n');
}
