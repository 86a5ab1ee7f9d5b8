import { constants } from 'node:os';
import { CommanderError } from 'commander';
import { messageOf } from '../src/core/errors.ts';
import { type Measurement, measure } from './measure.ts';
import { parseOptions } from './options.ts';
import { buildReport, describeMachine, formatReport } from './report.ts';
import { checkTarget } from './servers/broker.ts';

const EXIT = { sound: 0, failed: 1, usage: 2 } as const;

async function main(args: readonly string[]): Promise<number> {
  const { targets, settings, json } = parseOptions(args);
  targets.forEach(checkTarget);

  let interruptedBy: NodeJS.Signals | undefined;
  const interruption = new AbortController();
  // The handlers stay, because npm passes on a Ctrl-C that the terminal has already delivered.
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => {
      interruptedBy ??= name;
      interruption.abort(new Error(`interrupted by ${name}`));
    });
  }

  // Even a bug here must not leave a server running.
  process.on('uncaughtException', (error) => {
    console.error(error);
    interruption.abort(error);
  });

  const brokers: Measurement[] = [];
  for (const target of targets) {
    if (interruption.signal.aborted) break;
    brokers.push(await measure(target, { settings, signal: interruption.signal, note: console.error }));
  }
  const report = buildReport(describeMachine(), settings, brokers);
  console.log(json ? JSON.stringify(report, undefined, 2) : formatReport(report));
  if (interruptedBy) return 128 + constants.signals[interruptedBy];
  const failed = interruption.signal.aborted || brokers.some(({ problems }) => problems.length > 0);
  return failed ? EXIT.failed : EXIT.sound;
}

try {
  process.exitCode = await main(process.argv.slice(2));
} catch (error) {
  // Commander has printed its own.
  if (!(error instanceof CommanderError)) console.error(`error: ${messageOf(error)}`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.sound : EXIT.usage;
}
