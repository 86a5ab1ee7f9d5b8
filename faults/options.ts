import { randomInt } from 'node:crypto';
import { Command, InvalidArgumentError } from 'commander';
import { messageOf } from '../src/core/errors.ts';
import { parseDuration } from '../src/core/time/duration.ts';
import type { Scenario } from './scenario.ts';

export interface Options {
  readonly scenarios: readonly Scenario[];
  readonly seed: number;
  readonly short: boolean;
  readonly soakMs: number | undefined;
  readonly json: boolean;
}

const SOAK = 'soak';
const SEEDS = 2 ** 32;

/** Throws a `CommanderError`, which has been printed, for bad arguments and after the help. */
export function parseOptions(args: readonly string[], all: readonly Scenario[]): Options {
  const usual = all.filter(({ name }) => name !== SOAK);
  const names = usual.map(({ name }) => name).join(', ');
  const choose = (list: string): Scenario[] =>
    [...new Set(list.split(','))].map((name) => {
      const scenario = usual.find((each) => each.name === name);
      if (!scenario) throw new InvalidArgumentError(`There is no scenario '${name}'. Choose from ${names}.`);
      return scenario;
    });

  const command = new Command('npm run faults --')
    .description('Injects faults into the built broker, and checks that its promises hold.')
    .option('--only <names>', `some of ${names}, with commas between them`, choose)
    .option('--seed <number>', "repeats a run's choices, though not a real process's timing (default: random)", seedOf)
    .option('--short', 'a few seconds of each scenario')
    .option('--soak <duration>', 'mixed traffic for this long, such as 30m, in place of the scenarios', soakMsOf)
    .option('--json', 'print the report as JSON')
    .exitOverride()
    .parse(args, { from: 'user' });
  const { only, seed, short, soak, json } = command.opts();
  if (soak !== undefined && only) command.error('error: --soak runs alone, so drop --only');
  return {
    scenarios: soak === undefined ? (only ?? usual) : all.filter(({ name }) => name === SOAK),
    seed: seed ?? randomInt(SEEDS),
    short: short === true,
    soakMs: soak,
    json: json === true,
  };
}

function seedOf(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < SEEDS) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number below ${SEEDS}.`);
}

function soakMsOf(text: string): number {
  let soakMs: number;
  try {
    soakMs = parseDuration(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
  if (soakMs < 1000) throw new InvalidArgumentError('It must be a second or more. A bare number counts milliseconds.');
  return soakMs;
}
