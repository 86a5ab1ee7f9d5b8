import { arch, availableParallelism, cpus, release, totalmem, type } from 'node:os';
import { FAULTS, type Lateness } from './ledger.ts';
import { labelOf, type Measurement } from './measure.ts';
import type { Settings } from './options.ts';
import type { Throughput } from './workloads.ts';

export interface Machine {
  readonly cpu: string;
  readonly cores: number;
  readonly memoryGiB: number;
  readonly system: string;
  readonly node: string;
}

export interface Report {
  readonly machine: Machine;
  readonly settings: Settings;
  readonly brokers: readonly Measurement[];
  /** For each broker after the first, by row: how many times better the first did. */
  readonly ratios: readonly Readonly<Record<string, number>>[];
}

interface Row {
  readonly title: string;
  /** Rows without it have no ratio. */
  readonly better?: 'more' | 'less';
  value(broker: Measurement): number | undefined;
}

const throughputRows = (name: string, of: (broker: Measurement) => Throughput | undefined): Row[] => [
  { title: `${name}, messages/s`, better: 'more', value: (broker) => of(broker)?.perSecond },
  { title: `${name}, server CPU µs/message`, better: 'less', value: (broker) => of(broker)?.serverCpuUsPerMessage },
  { title: `${name}, generator CPU %`, value: (broker) => of(broker)?.generatorCpuPercent },
];

const latenessRows = (name: string, of: (broker: Measurement) => Lateness | undefined): Row[] =>
  (['p50', 'p99', 'max'] as const).map((rank) => ({
    title: `${name}, ${rank} ms`,
    better: 'less',
    value: (broker) => of(broker)?.[`${rank}Ms`],
  }));

const memoryRows = (name: string, kind: 'anonMiB' | 'rssMiB'): Row[] =>
  (['current', 'peak'] as const).map((moment) => ({
    title: `${name} with backlog, ${moment} MiB`,
    better: 'less',
    value: (broker) => broker.backlog?.memory?.[moment][kind],
  }));

const auditRow = (title: string, count: (typeof FAULTS)[number] | 'sent' | 'roundedEarly'): Row => ({
  title,
  value: ({ audits }) => (audits.length > 0 ? audits.reduce((sum, audit) => sum + audit[count], 0) : undefined),
});

const ROWS: readonly Row[] = [
  ...throughputRows('Schedule', (broker) => broker.backlog?.schedule),
  ...throughputRows('Burst', (broker) => broker.burst),
  ...latenessRows('Lateness', (broker) => broker.lateness),
  ...latenessRows('Lateness with backlog', (broker) => broker.backlog?.lateness),
  ...memoryRows('RssAnon', 'anonMiB'),
  ...memoryRows('VmRSS', 'rssMiB'),
  auditRow('Messages sent', 'sent'),
  ...FAULTS.map((fault) => auditRow(`Messages ${fault}`, fault)),
  auditRow('Messages under 1 ms ahead', 'roundedEarly'),
];

export function describeMachine(): Machine {
  return {
    cpu: cpus()[0]?.model ?? 'unknown CPU',
    cores: availableParallelism(),
    memoryGiB: Math.round(totalmem() / 2 ** 30),
    system: `${type()} ${release()} ${arch()}`,
    node: process.version,
  };
}

export function machineLine({ cpu, cores, memoryGiB, system, node }: Machine): string {
  return `${cpu}, ${cores} cores, ${memoryGiB} GiB; ${system}; Node ${node}.`;
}

export function buildReport(machine: Machine, settings: Settings, brokers: readonly Measurement[]): Report {
  const [first, ...others] = brokers;
  return { machine, settings, brokers, ratios: first ? others.map((other) => ratiosOf(first, other)) : [] };
}

/** Markdown that also reads well on a terminal. */
export function formatReport({ machine, settings, brokers, ratios }: Report): string {
  const head = ['', ...brokers.map(labelOf), ...ratios.map((_, index) => `1st vs ${ordinal(index + 2)}`)];
  const body = ROWS.map((row) => [
    row.title,
    ...brokers.map((broker) => figure(row.value(broker))),
    ...ratios.map((ratio) => (ratio[row.title] === undefined ? '' : `${figure(ratio[row.title])}×`)),
  ]);
  const notes = [
    machineLine(machine),
    `Backlog ${figure(settings.backlog)}; burst ${figure(settings.burst)}; ` +
      `lateness ${figure(settings.latenessCount)} at ${figure(settings.latenessRate)}/s; ` +
      `${figure(settings.bodyBytes)}-byte bodies; at most ${figure(settings.unconfirmed)} unconfirmed.`,
    ...(ratios.length > 0 ? ['A ratio above 1 means that the first broker did better.'] : []),
    ...brokers
      .filter(({ backlog }) => backlog?.counted === false)
      .map((broker) => `${labelOf(broker)}: the backlog was confirmed, but AMQP cannot count it.`),
    ...brokers.flatMap((broker) => broker.problems.map((problem) => `FAILED ${labelOf(broker)}: ${problem}`)),
  ];
  return [...table(head, body), '', ...notes].join('\n');
}

/** The figures of an unsound run are not worth comparing. */
function ratiosOf(first: Measurement, other: Measurement): Record<string, number> {
  if (first.problems.length > 0 || other.problems.length > 0) return {};
  const ratios: Record<string, number> = {};
  for (const { title, better, value } of ROWS) {
    const [ours = 0, theirs = 0] = [value(first), value(other)];
    if (better && ours > 0 && theirs > 0) ratios[title] = better === 'more' ? ours / theirs : theirs / ours;
  }
  return ratios;
}

export function table(head: readonly string[], body: readonly (readonly string[])[]): string[] {
  const widths = head.map((_, column) => Math.max(...[head, ...body].map((cells) => cells[column]?.length ?? 0)));
  const line = (cells: readonly string[]): string =>
    `| ${widths.map((width, column) => cells[column]?.[column === 0 ? 'padEnd' : 'padStart'](width)).join(' | ')} |`;
  const rule = widths.map((width, column) => (column === 0 ? '-' : ':').padStart(width, '-'));
  return [head, rule, ...body].map(line);
}

export function figure(value: number | undefined): string {
  if (value === undefined) return '-';
  const digits = Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString('en-US', digits);
}

function ordinal(position: number): string {
  return `${position}${{ 2: 'nd', 3: 'rd' }[position] ?? 'th'}`;
}
