import { randomUUID } from 'node:crypto';
import { connect, type Tarry } from '../../src/client/index.ts';
import { messageOf } from '../../src/core/errors.ts';
import { nowMs } from '../clock.ts';
import { type Context, withinTimeout } from '../measure.ts';
import { type Pair, pairCells, takeTurns } from '../pairs.ts';
import { memoryOf, peakMemory } from '../process-usage.ts';
import { figure, type Machine, machineLine, table } from '../report.ts';
import { median } from '../scale/rig.ts';
import { LOOPBACK } from '../servers/host.ts';
import { type KafkaAddress, kafkaLaunch } from '../servers/kafka.ts';
import { Server } from '../servers/server.ts';
import { withTarryServer } from '../servers/tarry.ts';
import { BACKLOG_DELAYS, randomDelayMs, retry, startMeter, type Throughput } from '../workloads.ts';
import { PARTITIONS, Traffic } from './traffic.ts';

/** The least that the way through Tarry should keep of the copy's rate, in percent. */
const TARGET = 50;
/** Long enough that each record is stored as pending before it is released. */
const DELAY_MS = 100;
const BACKLOG_STEPS = 5;

export interface KafkaReport {
  readonly machine: Machine;
  readonly settings: Context['settings'];
  version?: string;
  /** A plain copy, and through Tarry. */
  readonly pairs: Pair[];
  /** Tarry's highest RssAnon on the way to each size of backlog. */
  readonly memory: { readonly pending: number; readonly anonMiB: number }[];
  /** Empty if the run was sound. */
  readonly problems: string[];
}

interface Rig {
  readonly context: Context;
  readonly traffic: Traffic;
  readonly topics: Readonly<Record<'delay' | 'target' | 'original' | 'copy', string>>;
  readonly tarry: Tarry;
  readonly pids: { readonly tarry: number; readonly kafka: number | undefined };
}

/** From a delay topic to its target, against a copy from topic to topic. It starts a Kafka, unless it is given one. */
export async function runKafka(machine: Machine, context: Context, running?: KafkaAddress): Promise<KafkaReport> {
  const report: KafkaReport = { machine, settings: context.settings, pairs: [], memory: [], problems: [] };
  await withinTimeout(context, async (signal) => {
    const measure = (kafka: KafkaAddress): Promise<void> =>
      withRig(kafka, { ...context, signal }, async (rig) => {
        report.version = kafka.version;
        await measureRates(rig, report);
        await measureMemory(rig, report);
      });
    await (running ? measure(running) : Server.with(await kafkaLaunch(signal), ({ address }) => measure(address)));
  }).catch((error: unknown) => report.problems.push(messageOf(error)));
  return report;
}

async function withRig(kafka: KafkaAddress, context: Context, use: (rig: Rig) => Promise<void>): Promise<void> {
  const id = randomUUID();
  const topics = { delay: `delay-${id}`, target: `target-${id}`, original: `original-${id}`, copy: `copy-${id}` };
  const url = `kafka://${LOOPBACK}:${kafka.port}`;
  const sinks = { out: { url, topics: [topics.target] } };
  // Its session must outlast the time for which it is stopped.
  const sources = { in: { url, topic: topics.delay, to: 'out', group: id, sessionTimeout: '60s' } };
  const args = ['--sinks', JSON.stringify(sinks), '--sources', JSON.stringify(sources)];
  const traffic = new Traffic(kafka.port, context);
  try {
    await traffic.create(Object.values(topics));
    await withTarryServer(
      context.signal,
      async ({ address }) => {
        const tarry = connect(`http://guest:guest@${LOOPBACK}:${address.httpPort}`);
        await retry(context, async () => {
          const idle = (await tarry.bridges()).find(({ state }) => state !== 'running');
          if (idle) throw new Error(`the ${idle.role} is ${idle.state}: ${idle.lastError?.message}`);
        });
        await use({ context, traffic, topics, tarry, pids: { tarry: address.pid, kafka: kafka.pid } });
      },
      { args },
    );
  } finally {
    await traffic.close();
  }
}

/** Each round's records are in their topic before its time starts, so neither side shares the machine with the producer. */
async function measureRates({ context, traffic, topics, pids }: Rig, report: KafkaReport): Promise<void> {
  const { rounds, roundCount: count } = context.settings;
  const headersOf = () => ({ 'x-deliver-in': String(DELAY_MS), 'x-target-topic': topics.target });
  const timed = async (work: () => Promise<void>): Promise<Throughput> => {
    const [meter, startMs] = [startMeter({ pids: () => pids }), nowMs()];
    await work();
    return meter({ count, elapsedMs: nowMs() - startMs });
  };
  const next = await traffic.reader(topics.original);
  let total = 0;

  const copy = async (): Promise<Throughput> => {
    await traffic.fill(topics.original, count, headersOf);
    return timed(() => traffic.copy(next, topics.copy, count));
  };
  const delay = async (): Promise<Throughput> => {
    process.kill(pids.tarry, 'SIGSTOP');
    total = await traffic.fill(topics.delay, count, headersOf);
    return timed(() => {
      process.kill(pids.tarry, 'SIGCONT');
      return reach(context, 'records in the target', total, () => traffic.size(topics.target));
    });
  };
  context.note('a copy and a delay, in turns');
  report.pairs.push(...(await takeTurns(rounds, copy, delay)));
  context.note('a check that each record has arrived once');
  for (const topic of [topics.copy, topics.target]) await traffic.audit(topic, total);
}

async function measureMemory({ context, traffic, topics, tarry, pids }: Rig, report: KafkaReport): Promise<void> {
  const headersOf = () => ({
    'x-deliver-in': String(Math.round(randomDelayMs(BACKLOG_DELAYS))),
    'x-target-topic': topics.target,
  });
  for (let step = 1, before = 0; step <= BACKLOG_STEPS; step++) {
    const pending = Math.round((context.settings.backlog * step) / BACKLOG_STEPS);
    context.note(`memory on the way to ${figure(pending)} pending`);
    const work = traffic
      .fill(topics.delay, pending - before, headersOf)
      .then(() => reach(context, 'pending messages', pending, () => tarry.count({ state: 'scheduled' })));
    const { anonMiB } = (await peakMemory(pids.tarry, work)) ?? memoryOf(pids.tarry);
    report.memory.push({ pending, anonMiB });
    before = pending;
  }
}

async function reach(context: Context, what: string, wanted: number, count: () => Promise<number>): Promise<void> {
  const found = await retry(context, async () => {
    const soFar = await count();
    if (soFar < wanted) throw new Error(`there are only ${soFar} of ${wanted} ${what}`);
    return soFar;
  });
  if (found > wanted) throw new Error(`there are ${found} ${what}, and should be ${wanted}`);
}

export function formatKafka({ machine, settings, version, pairs, memory, problems }: KafkaReport): string {
  const cpuUs = pairs.flatMap(([, { cpuUsByPart }]) => cpuUsByPart.tarry ?? []);
  const kept = (): string[] => [...pairCells(pairs, (ratio) => 100 * ratio), figure(TARGET), figure(median(cpuUs))];
  return [
    ...table(
      ['Work', 'Pairs', 'Copy, records/s', 'Through Tarry', 'Kept, %', '95% interval', 'Target', 'CPU, µs'],
      pairs.length > 0 ? [['From topic to topic', ...kept()]] : [],
    ),
    '',
    ...table(
      ['Pending', 'Peak RssAnon, MiB'],
      memory.map(({ pending, anonMiB }) => [figure(pending), figure(anonMiB)]),
    ),
    '',
    machineLine(machine),
    `Kafka ${version ?? 'did not start'}, one node, ${PARTITIONS} partitions, acks=all; values of ${settings.bodyBytes} bytes.`,
    `Medians of rounds of ${figure(settings.roundCount)} records; what is kept is the median over the pairs.`,
    `Tarry's time includes a delay of ${DELAY_MS} ms. CPU is Tarry's, for each record.`,
    ...problems.map((problem) => `FAILED: ${problem}`),
  ].join('\n');
}
