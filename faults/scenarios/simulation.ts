/* Many seeds of the simulation. `--seed N` begins with N, so a seed that failed is the first to run again. */
import { closeSync, mkdtempSync, openSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DAY_MS } from '../../src/core/time/units.ts';
import { type Context, type Outcome, type Scenario, sumOf } from '../scenario.ts';
import { PLANTS, seedThatCatches } from '../simulation/plants.ts';
import { type Result, simulate } from '../simulation/simulate.ts';

const SEEDS = 60;
const PROBLEMS_SHOWN = 3;
const PROBLEM_LENGTH_MAX = 600;

async function run({ seed: first, short, signal, note }: Context): Promise<Outcome> {
  const results: Result[] = [];
  const problems: string[] = [];
  for (let seed = first; results.length < (short ? 2 : SEEDS) && problems.length === 0; seed++) {
    signal.throwIfAborted();
    const result = await simulate(seed);
    if (results.push(result) % 20 === 0) note(`${results.length} seeds`);
    if (result.problems.length > 0) problems.push(await explain(seed, result));
  }
  const plants = short ? [] : PLANTS;
  for (const plant of plants) {
    signal.throwIfAborted();
    if ((await seedThatCatches(plant)) === undefined) problems.push(`a planted bug was missed: ${plant.name}`);
  }

  const { faults, checked } = sumOf(results.map(({ faults, messages }) => ({ faults, checked: messages, problems })));
  const counts = Object.entries(faults);
  const years = Math.round(results.reduce((sum, { passedMs }) => sum + passedMs, 0) / (365 * DAY_MS));
  return {
    // Under one name, so that they are not added to the faults of real processes.
    faults: { 'simulated faults': counts.reduce((sum, [, count]) => sum + count, 0), 'planted bugs': plants.length },
    checked,
    problems,
    remarks: [`${results.length} seeds, ${years} years: ${counts.map(([sort, n]) => `${n} ${sort}`).join(', ')}`],
  };
}

async function explain(seed: number, { problems }: Result): Promise<string> {
  const path = join(mkdtempSync(join(tmpdir(), 'tarry-simulation-')), `${seed}.log`);
  const file = openSync(path, 'w');
  const trace = (line: string): void => void writeSync(file, `${line}\n`);
  await simulate(seed, { trace });
  for (const problem of problems) trace(problem);
  closeSync(file);
  const shown = problems.slice(0, PROBLEMS_SHOWN).map((problem) => problem.slice(0, PROBLEM_LENGTH_MAX));
  return [`--only simulation --seed ${seed} fails, and its trace is in ${path}`, ...shown].join('\n  ');
}

export const simulation: Scenario = { name: 'simulation', run };
