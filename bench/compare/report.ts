import { FAULTS } from '../ledger.ts';
import type { Settings } from '../options.ts';
import { sum } from '../process-usage.ts';
import { figure, type Machine, machineLine, table } from '../report.ts';
import { ROWS, type Row, ratioOf, summarise } from './rows.ts';
import type { Measurement } from './session.ts';
import { judge, type Verdict } from './targets.ts';

interface Results {
  readonly machine: Machine;
  readonly settings: Settings;
  readonly contenders: readonly Measurement[];
  /** A line for each peer that is not installed. */
  readonly skipped: readonly string[];
}

export interface Comparison extends Results {
  /** For each contender after the first, by row: how many times better the first did. */
  readonly ratios: readonly Readonly<Record<string, number | undefined>>[];
  readonly targets: readonly Verdict[];
}

export function buildComparison(results: Results): Comparison {
  const { contenders, settings } = results;
  const [first, ...others] = contenders;
  const ratios = others.map((other) =>
    Object.fromEntries(ROWS.map((row) => [row.title, first && ratioOf(row, first, other)])),
  );
  // A report gets passed around, so it has no login.
  const address = settings.url && { url: settings.url.replace(/\/\/.*@/, '//') };
  return { ...results, settings: { ...settings, ...address }, ratios, targets: judge(contenders, settings) };
}

/** Markdown that also reads well on a terminal. */
export function formatComparison(report: Comparison): string {
  return [figuresTable(report), ratiosTable(report), targetsTable(report), notesOf(report)]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

function figuresTable({ contenders }: Comparison): string[] {
  const line = (title: string, cell: (contender: Measurement) => string): string[] => [title, ...contenders.map(cell)];
  const total = (title: string, count: (typeof FAULTS)[number] | 'sent' | 'roundedEarly'): string[] =>
    line(`Messages ${title}`, ({ audits }) => figure(sum(audits.map((audit) => audit[count]))));
  const measured = ROWS.filter((row) => contenders.some((contender) => summarise(row, contender)));
  return table(
    line('', ({ name }) => name),
    [
      line('Syncs before it confirms', ({ syncs }) => yesOrNo(syncs, '?')),
      ...measured.map((row) => line(row.title, (contender) => cellOf(row, contender))),
      ...(['sent', ...FAULTS] as const).map((count) => total(count, count)),
      total('under 1 ms ahead', 'roundedEarly'),
    ],
  );
}

function ratiosTable({ contenders: [first, ...others], ratios }: Comparison): string[] {
  const rows = ROWS.filter(({ title }) => ratios.some((ratio) => ratio[title] !== undefined));
  if (rows.length === 0) return [];
  return table(
    [`Times better that ${first?.name} did`, ...others.map(({ name }) => name)],
    rows.map(({ title }) => [title, ...ratios.map((ratio) => times(ratio[title]))]),
  );
}

function targetsTable({ targets }: Comparison): string[] {
  if (targets.every(({ holds }) => holds === undefined)) return [];
  return table(
    ['Target', 'Against', 'Needed', 'Measured', 'Holds'],
    targets.map((each) => [
      each.figure,
      each.peer,
      times(each.needed),
      times(each.ratio),
      yesOrNo(each.holds, 'not measured'),
    ]),
  );
}

function notesOf({ machine, settings, contenders, skipped }: Comparison): string[] {
  return [
    machineLine(machine),
    `Medians of ${settings.runs} runs, ± half their range. ${figure(settings.bodyBytes)}-byte bodies; ` +
      `at most ${figure(settings.unconfirmed)} unconfirmed over AMQP.`,
    `Backlog ${figure(settings.backlog)}; burst ${figure(settings.burst)}, and ${figure(settings.tarryBurst)} for ` +
      `Tarry over AMQP; with keys ${figure(settings.keyed)}; undelayed ${figure(settings.undelayed)}; ` +
      `lateness ${figure(settings.latenessCount)} at ${figure(settings.latenessRate)}/s.`,
    ...skipped,
    ...contenders
      .filter(({ counted }) => counted === false)
      .map(({ name }) => `${name}: the backlog was confirmed, but AMQP cannot count it.`),
    ...contenders.flatMap(({ name, problems }) => problems.map((problem) => `FAILED ${name}: ${problem}`)),
  ];
}

function cellOf(row: Row, contender: Measurement): string {
  const { median, spread } = summarise(row, contender) ?? {};
  return figure(median) + (spread === undefined ? '' : ` ±${Math.round(spread * 100)}%`);
}

function times(ratio: number | undefined): string {
  return ratio === undefined ? '-' : `${figure(ratio)}×`;
}

function yesOrNo(answer: boolean | undefined, otherwise: string): string {
  if (answer === undefined) return otherwise;
  return answer ? 'yes' : 'no';
}
