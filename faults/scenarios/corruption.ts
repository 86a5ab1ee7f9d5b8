/* Flipped bits, garbled and zeroed sectors, and files that are cut short or gone, one at a time, in a stopped store. */
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../src/core/errors.ts';
import { harm } from '../corruption/harm.ts';
import { makeSpecimens } from '../corruption/specimen.ts';
import { type Fate, problemsOf, runTrial } from '../corruption/trial.ts';
import { fork } from '../random.ts';
import type { Context, Outcome, Scenario } from '../scenario.ts';

const TRIALS = { full: 210, short: 6 };
const AT_ONCE = 2;

export const corruption: Scenario = {
  name: 'corruption',
  async run(context) {
    const folder = await mkdtemp(join(tmpdir(), 'tarry-damage-'));
    try {
      return await runTrials(folder, context);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  },
};

async function runTrials(folder: string, { random, short, signal, note }: Context): Promise<Outcome> {
  const specimens = await makeSpecimens(folder, random, signal);
  const problems: string[] = [];
  for (const { name, path } of specimens) {
    for (const problem of await problemsOf(path, signal)) problems.push(`in the ${name} store, unharmed, ${problem}`);
  }
  const fates: Record<Fate, number> = { refused: 0, reported: 0, harmless: 0 };
  let checked = 0;
  const count = short ? TRIALS.short : TRIALS.full;
  const trials = Array.from({ length: count }, () => fork(random)).entries();
  const work = async (): Promise<void> => {
    for (const [number, dice] of trials) {
      if (signal.aborted) return;
      const specimen = dice.pick(specimens);
      const scratch = join(folder, String(number));
      const data = join(scratch, 'data');
      await cp(specimen.path, data, { recursive: true });
      const how = await harm(data, dice);
      const complain = (problem: string): void => void problems.push(`${specimen.name} store, ${how}: ${problem}`);
      // A signal of its own takes the listeners of its stores away with it.
      await runTrial({ specimen, data, signal: AbortSignal.any([signal]), complain }).then(
        (fate) => fates[fate]++,
        (error) => complain(messageOf(error)),
      );
      checked += specimen.holdings.size;
      await rm(scratch, { recursive: true });
      if (number % 50 === 49) note(`${number + 1} of ${count} corruptions`);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  signal.throwIfAborted();
  const remarks = [
    `the broker refused ${fates.refused}, started and reported ${fates.reported}, and lost nothing to ${fates.harmless}`,
  ];
  return { faults: { corruptions: count }, checked, problems, remarks };
}
