import { messageOf } from '../src/core/errors.ts';
import type { Options } from './options.ts';
import type { Result } from './report.ts';
import { type Context, contextOf, type Outcome, type Scenario } from './scenario.ts';

/** One after another, since each wants the machine to itself. A failure does not stop the next, and an abort does. */
export async function runAll(
  { scenarios, seed, short, soakMs }: Omit<Options, 'json'>,
  { signal, note }: Pick<Context, 'signal' | 'note'>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const scenario of scenarios) {
    if (signal.aborted) break;
    const { name } = scenario;
    const context = contextOf({ seed, short, soakMs, signal, note: (line) => note(`${name}: ${line}`) });
    context.note(`starting with seed ${seed}`);
    const startMs = performance.now();
    const outcome = await outcomeOf(scenario, context);
    for (const problem of outcome.problems) context.note(problem);
    results.push({ name, ...outcome, seconds: (performance.now() - startMs) / 1000 });
  }
  return results;
}

async function outcomeOf(scenario: Scenario, context: Context): Promise<Outcome> {
  try {
    const outcome = await scenario.run(context);
    return outcome.checked > 0 ? outcome : { ...outcome, problems: [...outcome.problems, 'nothing was checked'] };
  } catch (error) {
    const cause = context.signal.aborted ? context.signal.reason : error;
    return { faults: {}, checked: 0, problems: [`did not finish: ${messageOf(cause)}`] };
  }
}
