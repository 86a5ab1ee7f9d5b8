import { FAULTS, type Lateness } from '../ledger.ts';
import type { Settings } from '../options.ts';
import { figure, type Machine, machineLine, table } from '../report.ts';
import type { Findings, Rate } from './trials.ts';

interface Figures {
  readonly name: string;
  schedule?: Rate;
  release?: Rate;
  peakAnonMiB?: number | undefined;
}

/** One contender's part of the comparison. */
export interface Side extends Figures {
  lateness?: Lateness | undefined;
}

/** Tarry in one state of its store. */
export interface Stage extends Figures {
  pending?: number;
  deadRows?: number;
  storeMiB?: number;
}

export interface PostgresReport extends Findings {
  readonly machine: Machine;
  readonly settings: Settings;
  database?: string;
  /** Tarry, then pg-boss. */
  readonly sides: Side[];
  /** The first is what the others are compared with. */
  readonly stages: Stage[];
}

type Row<Column> = [title: string, value: (column: Column) => number | undefined, better?: 'more' | 'less'];

const rateRows = (title: string, kind: 'schedule' | 'release'): Row<Figures>[] => [
  [`${title}, messages/s`, (figures) => figures[kind]?.perSecond, 'more'],
  ...(['client', 'node', 'database'] as const).map(
    (part): Row<Figures> => [`${title}, ${part} CPU µs/message`, (figures) => figures[kind]?.cpuUs[part]],
  ),
];
const RATE_ROWS = [...rateRows('Schedule', 'schedule'), ...rateRows('Release', 'release')];
const MEMORY_ROW: Row<Figures> = ['Node RssAnon, peak MiB', ({ peakAnonMiB }) => peakAnonMiB];

const STAGE_ROWS: readonly Row<Stage>[] = [
  ['Pending', ({ pending }) => pending],
  ['Dead rows, estimated', ({ deadRows }) => deadRows],
  ['Tables and indexes, MiB', ({ storeMiB }) => storeMiB],
  ...RATE_ROWS,
  MEMORY_ROW,
];

export function rateLine({ perSecond, cpuUs }: Rate, baseline?: Rate): string {
  const cpu = Object.entries(cpuUs).map(([part, us]) => `${part} ${figure(us)}`);
  const ratio = baseline ? `, ${times(perSecond, baseline.perSecond)} the baseline` : '';
  return `${figure(perSecond)}/s${ratio} (CPU µs/message: ${cpu.join(', ')})`;
}

/** Markdown that also reads well on a terminal. */
export function formatPostgres(report: PostgresReport): string {
  const { machine, settings, database = 'PostgreSQL', stages, audits, problems } = report;
  // An interruption spoils no finished figure, but a fault does.
  const comparable = audits.every((audit) => FAULTS.every((fault) => audit[fault] === 0));
  return [
    ...sidesTable(report, comparable),
    ...(stages.length > 0 ? ['', ...stagesTable(stages, comparable)] : []),
    '',
    `${machineLine(machine)} ${database}.`,
    `Backlog ${figure(settings.backlog)}; burst ${figure(settings.burst)}; ` +
      `lateness ${figure(settings.latenessCount)} at ${figure(settings.latenessRate)}/s; ` +
      `${figure(settings.bodyBytes)}-byte bodies; churn ${figure(settings.churn)}, ` +
      `and ${figure(settings.heldChurn)} with vacuum held back.`,
    'A ratio above 1 means that Tarry did better than pg-boss, or than its own baseline.',
    ...problems.map((problem) => `FAILED: ${problem}`),
  ].join('\n');
}

function sidesTable({ sides, audits }: PostgresReport, comparable: boolean): string[] {
  const rows: Row<Side>[] = [
    ...RATE_ROWS,
    ...(['p50', 'p99', 'max'] as const).map(
      (rank): Row<Side> => [`Lateness with backlog, ${rank} ms`, ({ lateness }) => lateness?.[`${rank}Ms`], 'less'],
    ),
    MEMORY_ROW,
    ...(['sent', ...FAULTS] as const).map(
      (count): Row<Side> => [
        `Messages ${count}, whole run`,
        ({ name }) => audits.reduce((sum, audit) => sum + (audit.contender === name ? audit[count] : 0), 0),
      ],
    ),
  ];
  const body = rows.map(([title, value, better]) => {
    const [ours, theirs] = sides.map(value);
    const ratio = better === 'more' ? times(ours, theirs) : times(theirs, ours);
    return [title, ...sides.map((side) => figure(value(side))), better && comparable ? ratio : ''];
  });
  return table(['', ...sides.map(({ name }) => name), 'Ratio'], body);
}

function stagesTable(stages: readonly Stage[], comparable: boolean): string[] {
  const body = STAGE_ROWS.map(([title, value, better]) => {
    const values = stages.map(value);
    const cells = values.map((each, index) => {
      const ratio = better && comparable && index > 0 && times(each, values[0]);
      return ratio ? `${figure(each)} (${ratio})` : figure(each);
    });
    return [title, ...cells];
  });
  return table(['Tarry', ...stages.map(({ name }) => name)], body);
}

function times(value = 0, base = 0): string {
  return value > 0 && base > 0 ? `${figure(value / base)}×` : '';
}
