import { type Command, InvalidArgumentError, Option } from 'commander';

export const PARTS = ['growth', 'shapes', 'fairness', 'cold', 'space'] as const;
export type Part = (typeof PARTS)[number];
const SHAPES = ['ready', 'ttl', 'queues'] as const;
export type ShapeKind = (typeof SHAPES)[number];

const IMPLIED = { timeout: 14_400, latenessCount: 10_000, calls: 300 };
const SIZES = [1_000_000, 10_000_000, 30_000_000, 100_000_000];

export interface ScaleSettings {
  /** The parts to run. */
  readonly scale?: readonly Part[];
  readonly sizes: readonly number[];
  readonly shapes: readonly ShapeKind[];
  readonly shapeCount: number;
  readonly queues: number;
  readonly neighbourCount: number;
  readonly scatter: number;
  readonly evictLeadMs: number;
  readonly spaceCount: number;
  readonly idleMs: number;
  /** Seconds. */
  readonly settle: number;
  readonly plot?: string;
}

type Whole = (min: number, max: number) => (text: string) => number;

/** `others` are the flags that ask for another kind of run. */
export function addScaleOptions(program: Command, whole: Whole, others: readonly string[]): void {
  const count = whole(1, 1_000_000_000);
  const checked = whole(1, 20_000_000);
  const sizes = (text: string): number[] => [...new Set(text.split(',').map(count))].sort((a, b) => a - b);
  program
    .optionsGroup('Scale (Tarry only):')
    .addOption(
      new Option('--scale [parts]', `measure Tarry against itself instead (--timeout ${IMPLIED.timeout})`)
        .preset(PARTS.join())
        .argParser(someOf(PARTS))
        .conflicts([...others])
        .implies(IMPLIED),
    )
    .option('--sizes <counts>', 'growth: the backlogs to stop at, with commas', sizes, SIZES)
    .option('--plot <file>', 'growth: write lateness against backlog as SVG')
    .option('--shapes <names>', 'shapes: which to fill, with commas', someOf(SHAPES), [...SHAPES])
    .option('--shape-count <count>', 'shapes: messages in each', count, 10_000_000)
    .option('--queues <count>', 'shapes: how many in `queues`', whole(1, 100_000), 10_000)
    .option('--neighbour-count <count>', 'fairness: messages in the load, and in the burst', checked, 1_000_000)
    .option('--scatter <count>', 'cold: one message in this many belongs to the --burst', whole(1, 1000), 10)
    .option('--evict-lead-ms <ms>', 'cold: evict this long before the due time', whole(100, 600_000), 15_000)
    .option('--space-count <count>', 'space: messages to drain, and to cancel', checked, 1_000_000)
    .option('--idle-ms <ms>', 'how long a broker is watched to see it at rest', whole(10, 600_000), 10_000)
    .option('--settle <seconds>', 'longest wait for compaction to end or space to come back', whole(0, 86_400), 600);
}

function someOf<Name extends string>(known: readonly Name[]): (text: string) => Name[] {
  return (text) => {
    const names = text.split(',');
    if (names.some((name) => !known.includes(name as Name)))
      throw new InvalidArgumentError(`It must be some of ${known.join()}.`);
    return known.filter((name) => names.includes(name));
  };
}
