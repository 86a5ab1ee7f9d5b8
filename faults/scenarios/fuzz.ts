import { fileURLToPath } from 'node:url';
import { supervise } from '../fuzz/supervisor.ts';
import type { Context, Outcome, Scenario } from '../scenario.ts';

const WORKER = fileURLToPath(new URL('../fuzz/main.js', import.meta.url));

export function fuzzParsers({ seed, short, signal }: Context, worker: readonly string[] = [WORKER]): Promise<Outcome> {
  return supervise({ worker, seed, signal, inputs: short ? 1000 : 10_000 });
}

/** Mutated input for every parser of ours, under caps on memory and time. */
export const fuzz: Scenario = { name: 'fuzz', run: (context) => fuzzParsers(context) };
