import { figure, type Machine, machineLine, table } from '../bench/report.ts';
import { type Outcome, sumOf } from './scenario.ts';

export interface Result extends Outcome {
  readonly name: string;
  readonly seconds: number;
}

export interface Report {
  readonly machine: Machine;
  readonly seed: number;
  readonly results: readonly Result[];
}

export function formatReport({ machine, seed, results }: Report): string {
  const all = { ...sumOf(results), name: 'all', seconds: results.reduce((sum, { seconds }) => sum + seconds, 0) };
  const rows = results.map((result) => rowOf(result, faultsOf(result)));
  const total = results.length > 1 ? [rowOf(all, figure(Object.values(all.faults).reduce((a, b) => a + b, 0)))] : [];
  const section = (title: string, lines: (result: Result) => readonly string[] | undefined): string[] => {
    const found = results.flatMap((result) => lines(result)?.map((line) => `- ${result.name}: ${line}`) ?? []);
    return found.length > 0 ? ['', title, ...found] : [];
  };
  return [
    `${machineLine(machine)} Seed ${seed}.`,
    '',
    ...table(['Scenario', 'Faults injected', 'Checked', 'Problems', 'Seconds'], [...rows, ...total]),
    ...(total.length > 0 ? ['', `In all: ${faultsOf(all)}.`] : []),
    ...section('Remarks', ({ remarks }) => remarks),
    ...section('Problems', ({ problems }) => problems),
  ].join('\n');
}

function rowOf({ name, checked, problems, seconds }: Result, faults: string): string[] {
  return [name, faults, figure(checked), figure(problems.length), figure(Math.round(seconds))];
}

function faultsOf({ faults }: Outcome): string {
  const counts = Object.entries(faults).map(([sort, count]) => `${figure(count)} ${sort}`);
  return counts.join(', ') || 'none';
}
