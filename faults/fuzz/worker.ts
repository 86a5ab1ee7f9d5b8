/* The side of the fuzzer that may die: it feeds the parsers, and says on its standard output how far it has come. */
import { writeSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { seededRandom } from '../random.ts';
import { mutate } from './mutate.ts';

export interface Target {
  readonly name: string;
  readonly samples: readonly Buffer[];
  /** The errors that its callers answer. Any other is a crash. */
  readonly refusals: readonly (abstract new (
    ...args: never[]
  ) => Error)[];
  /** Parses it and uses the result. False counts as a refusal. */
  read(input: Buffer): unknown;
}

export interface Order {
  readonly seed: number;
  /** For each target. */
  readonly inputs: number;
}

export type Report =
  | { readonly at: string }
  | { readonly problem: string }
  | { readonly target: string; readonly accepted: number; readonly slowestMs: number };

const INPUTS_PER_REPORT = 100;
/** Of the processor, so a loaded machine does not count. */
const INPUT_MS_MAX = 1000;

const tell = (report: Report): void => void writeSync(1, `${JSON.stringify(report)}\n`);

export async function work(targets: readonly Target[], order: Order): Promise<void> {
  for (const target of targets) await feed(target, order);
}

async function feed({ name, samples, refusals, read }: Target, { seed, inputs }: Order): Promise<void> {
  const random = seededRandom(crc32(name, seed));
  const told = new Set<string>();
  let [accepted, slowestMs] = [0, 0];
  for (let index = 0; index < inputs; index++) {
    if (index % INPUTS_PER_REPORT === 0) tell({ at: `${name}, from input ${index}` });
    const input = samples[index] ?? mutate(samples, random);
    const complain = (what: string): void => {
      const sort = what.slice(0, 12);
      const shown = `${input.length} bytes, ${input.toString('hex', 0, 200)}`;
      if (!told.has(sort)) tell({ problem: `${name}, input ${index}: ${what.slice(0, 600)} (${shown})` });
      told.add(sort);
    };
    const before = process.cpuUsage();
    try {
      if ((await read(input)) !== false) accepted++;
    } catch (error) {
      const isRefusal = index >= samples.length && refusals.some((sort) => error instanceof sort);
      if (!isRefusal) complain(String((error as Error).stack));
    }
    const { user, system } = process.cpuUsage(before);
    const ms = Math.round((user + system) / 1000);
    if (ms > INPUT_MS_MAX) complain(`it took longer than the limit: ${ms} ms`);
    slowestMs = Math.max(slowestMs, ms);
  }
  if (accepted <= samples.length || accepted === inputs)
    tell({ problem: `${name}: ${accepted} of ${inputs} inputs were accepted, so they try only one side of it` });
  tell({ target: name, accepted, slowestMs });
}
