#!/usr/bin/env node
import type { Flags } from '../config/load.ts';
import { SetupError } from '../core/errors.ts';
import type { Io } from './command.ts';
import { EXIT } from './failure.ts';
import { runCli } from './program.ts';
import { watchSignals } from './signals.ts';

/** How long an interrupted command may take to put things in order. */
const WIND_UP_MS_MAX = 10_000;

// Before any slow import, so that an early signal is a clean stop too.
const signals = watchSignals(process);
const interruption = new AbortController();
let serving = false;

void signals.first.then(() => {
  if (serving) return;
  interruption.abort();
  const giveUp = (): never => process.exit(EXIT.interrupted);
  void signals.second.then(giveUp);
  setTimeout(giveUp, WIND_UP_MS_MAX).unref();
});

async function serve(flags: Flags): Promise<number> {
  serving = true;
  try {
    // A forced stop leaves handles open, so the process would not end by itself.
    process.exit(await (await import('./serve.ts')).serve(flags, signals));
  } catch (error) {
    if (error instanceof SetupError) throw error;
    // A bug in the broker is worth its stack.
    console.error(error);
    process.exit(EXIT.failed);
  }
}

const { stdin, stdout, stderr, env } = process;
const io: Io = { stdin, stdout, stderr, env, signal: interruption.signal };
process.exitCode = await runCli(process.argv.slice(2), io, serve);
if (serving) process.exit();
