export const KINDS = {
  lost: 'lost',
  early: 'early',
  doubled: 'enqueued twice',
  unmarked: 'repeated without a mark',
  afterCancel: 'delivered after a cancel',
  afterAck: 'delivered after an ack',
  uncommitted: 'delivered without a commit',
  outOfOrder: 'out of order',
  neverSent: 'never sent',
  altered: 'altered',
  denied: 'called not pending before its time',
  late: 'scheduled for a later time than was set',
  stuck: 'did not drain',
  miscounted: 'counts that differ from a scan',
  unexpected: 'unexpected answers',
} as const;

export type Kind = keyof typeof KINDS;

export interface Finding {
  readonly kind: Kind;
  readonly detail: string;
}

export interface Verdict {
  /** Messages that were confirmed or delivered. */
  readonly checked: number;
  /** Only the kinds that were found. */
  readonly counts: Readonly<Partial<Record<Kind, number>>>;
  /** A line for each of those, with its first examples. */
  readonly problems: readonly string[];
}

const EXAMPLES_MAX = 3;

export class Findings {
  readonly #byKind = new Map<Kind, { count: number; examples: string[] }>();

  add({ kind, detail }: Finding): void {
    const found = this.#byKind.get(kind) ?? { count: 0, examples: [] };
    this.#byKind.set(kind, found);
    if (++found.count <= EXAMPLES_MAX) found.examples.push(detail);
  }

  verdict(checked: number): Verdict {
    const all = [...this.#byKind];
    return {
      checked,
      counts: Object.fromEntries(all.map(([kind, { count }]) => [kind, count])),
      problems: all.map(([kind, { count, examples }]) => [`${KINDS[kind]}: ${count}`, ...examples].join('\n  ')),
    };
  }
}
