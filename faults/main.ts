import { runCommand } from '../bench/command.ts';
import { describeMachine } from '../bench/report.ts';
import { parseOptions } from './options.ts';
import { formatReport } from './report.ts';
import { runAll } from './run.ts';
import { SCENARIOS } from './scenarios/index.ts';

await runCommand(async (args, signal) => {
  const options = parseOptions(args, SCENARIOS);
  const results = await runAll(options, { signal, note: console.error });
  const report = { machine: describeMachine(), seed: options.seed, results };
  console.log(options.json ? JSON.stringify(report, undefined, 2) : formatReport(report));
  return results.length > 0 && results.every(({ problems }) => problems.length === 0);
});
