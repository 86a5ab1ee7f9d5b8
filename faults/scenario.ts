import { type Random, seededRandom } from './random.ts';

export interface Context {
  readonly seed: number;
  /** Made from the seed, for this scenario alone. */
  readonly random: Random;
  /** Asks for the few seconds' worth that CI runs. */
  readonly short: boolean;
  /** Set by `--soak`. */
  readonly soakMs?: number | undefined;
  /** After an abort, a scenario ends its servers and rejects. */
  readonly signal: AbortSignal;
  /** A line of progress. */
  note(line: string): void;
}

export interface Outcome {
  /** How many of each sort were injected, under a plural such as `kills` or `power cuts`. */
  readonly faults: Readonly<Record<string, number>>;
  /** How many messages, or other inputs, were followed to their end. */
  readonly checked: number;
  /** Empty if every promise held. */
  readonly problems: readonly string[];
  /** Lines for the report, such as measured figures. */
  readonly remarks?: readonly string[];
}

export interface Scenario {
  readonly name: string;
  run(context: Context): Promise<Outcome>;
}

/** By default, a silent context for the short form. */
export function contextOf({ seed = 1, ...rest }: Partial<Omit<Context, 'random'>> = {}): Context {
  return { seed, random: seededRandom(seed), short: true, signal: new AbortController().signal, note() {}, ...rest };
}

/** One outcome for a scenario that has several parts. */
export function sumOf(parts: readonly Outcome[]): Outcome {
  const faults: Record<string, number> = {};
  for (const [sort, count] of parts.flatMap((part) => Object.entries(part.faults))) {
    faults[sort] = (faults[sort] ?? 0) + count;
  }
  return {
    faults,
    checked: parts.reduce((sum, part) => sum + part.checked, 0),
    problems: parts.flatMap((part) => part.problems),
    remarks: parts.flatMap((part) => part.remarks ?? []),
  };
}
