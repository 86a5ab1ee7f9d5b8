import { constants } from 'node:os';
import { CommanderError } from 'commander';
import { messageOf } from '../src/core/errors.ts';

const EXIT = { sound: 0, failed: 1, usage: 2 } as const;

/** Runs a command that starts servers, which it must end at the signal. `main` says whether all was sound. */
export async function runCommand(
  main: (args: readonly string[], signal: AbortSignal) => Promise<boolean>,
): Promise<void> {
  let interruptedBy: NodeJS.Signals | undefined;
  const interruption = new AbortController();
  // The handlers stay, because npm passes on a Ctrl-C that the terminal has already delivered.
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => {
      interruptedBy ??= name;
      interruption.abort(new Error(`interrupted by ${name}`));
    });
  }

  // With nobody reading, the run ends. Reporting that error would raise it again, for ever.
  for (const output of [process.stdout, process.stderr]) output.on('error', (error) => interruption.abort(error));

  // Even a bug here must not leave a server running.
  process.on('uncaughtException', (error) => {
    console.error(error);
    interruption.abort(error);
  });

  try {
    const sound = await main(process.argv.slice(2), interruption.signal);
    if (interruptedBy) process.exitCode = 128 + constants.signals[interruptedBy];
    else process.exitCode = sound && !interruption.signal.aborted ? EXIT.sound : EXIT.failed;
  } catch (error) {
    // Commander has printed its own.
    if (!(error instanceof CommanderError)) console.error(`error: ${messageOf(error)}`);
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.sound : EXIT.usage;
  }
}
