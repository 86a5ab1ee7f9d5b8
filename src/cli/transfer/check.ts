/* The first pass: every row is read and checked, and nothing is sent. */
import { checkMessage } from '../../api/message-input.ts';
import { ProblemError } from '../../api/problem.ts';
import { quote } from '../../core/time/typed.ts';
import { flagName } from '../flags.ts';
import { count } from '../words.ts';
import { Destinations } from './destinations.ts';
import { Fault, refusal } from './faults.ts';
import { fieldNamed, fold } from './fields.ts';
import { Fingerprint } from './identity.ts';
import type { Layout } from './layout.ts';
import { blame, type Item, Mapper } from './mapper.ts';
import type { Table } from './read/table.ts';
import type { Rules } from './rules.ts';

const FAULTS_SHOWN_MAX = 20;
const WARNINGS_MAX = 20;
const SAMPLES_MAX = 5;
const COLUMNS_LISTED_MAX = 50;
/** More than a broker has. */
const VHOSTS_MAX = 20_000;

/** What the first pass found. Nothing in it grows with the file. */
export class Findings {
  rows = 0;
  badRows = 0;
  /** Rows whose time was read in the default zone. */
  localTimes = 0;
  /** Rows whose time has passed. */
  overdue = 0;
  /** Rows that are their own body. */
  rowBodies = 0;
  digest = '';
  readonly faults: Fault[] = [];
  readonly samples: Item[] = [];
  readonly vhosts: Set<string> = new Set();
  readonly warnings: Set<string> = new Set();
  readonly destinations: Destinations = new Destinations();

  addFault(fault: Fault): void {
    this.rows++;
    if (this.badRows++ < FAULTS_SHOWN_MAX) this.faults.push(fault);
  }

  addItem(item: Item, now: number): void {
    const { at } = item.message;
    if (this.rows++ < SAMPLES_MAX) this.samples.push(item);
    if (item.wallMs !== undefined) this.localTimes++;
    if (typeof at === 'number' && at <= now) this.overdue++;
    if (item.layout.members !== undefined) this.rowBodies++;
    if (this.vhosts.size < VHOSTS_MAX) this.vhosts.add(item.vhost);
    this.destinations.add(item);
  }

  warn(text: string): void {
    if (this.warnings.size < WARNINGS_MAX) this.warnings.add(text);
  }
}

export async function check(
  table: Table,
  rules: Rules,
  { now, signal, onProgress }: { now: number; signal: AbortSignal; onProgress(readBytes: number): void },
): Promise<Findings> {
  const findings = new Findings();
  const fingerprint = new Fingerprint();
  const mapper = new Mapper(rules, now);
  const columns = new ColumnsSeen(rules);
  if (table.header !== undefined) {
    columns.add(table.header.columns);
    columns.requireNeeded();
    const layout = mapper.layoutOf(table.header);
    if (layout instanceof Fault) throw refusal(String(layout));
  }
  let layout: Layout | undefined;
  for await (const rows of table.rows()) {
    signal.throwIfAborted();
    for (const row of rows) {
      if (!(row instanceof Fault)) columns.add(row.columns);
      const mapped = row instanceof Fault ? row : mapper.itemOf(row);
      const item = mapped instanceof Fault ? mapped : asTheBrokerWould(mapped, now);
      if (item instanceof Fault) {
        findings.addFault(item);
        continue;
      }
      findings.addItem(item, now);
      fingerprint.add(item);
      if (item.layout !== layout) for (const warning of item.layout.warnings) findings.warn(warning);
      layout = item.layout;
    }
    onProgress(table.source.readBytes);
  }
  await table.source.requireUnchanged();
  columns.requireNeeded();
  if (findings.rows > 0 && findings.badRows === 0) warnOfSurprises(findings, rules, mapper);
  findings.digest = fingerprint.digest();
  return findings;
}

function warnOfSurprises(findings: Findings, { defaults }: Rules, { usedDefaults }: Mapper): void {
  for (const field of defaults.keys()) {
    if (!usedDefaults.has(field))
      findings.warn(`${flagName(field)} has no effect: it is a default, and no row needs it`);
  }
  if (findings.rowBodies > 0 && findings.rowBodies < findings.rows) {
    findings.warn(
      `with no body, the line itself is the body: ${count(findings.rowBodies, 'row')}; --body '' makes it empty`,
    );
  }
}

function asTheBrokerWould(item: Item, now: number): Item | Fault {
  try {
    checkMessage(item.message, now);
    return item;
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error;
    const { detail, field: path = '' } = error.problem;
    const field = fieldNamed(path);
    return blame(item, field, field ? detail.replace(`${path}: `, '') : detail);
  }
}

/** A line of JSON may leave a member out, so only one that no line has is a mistake in the flags. */
class ColumnsSeen {
  readonly #missing: Map<string, string>;
  readonly #names = new Set<string>();

  constructor({ needed }: Rules) {
    this.#missing = new Map(needed);
  }

  add(columns: readonly string[]): void {
    if (this.#missing.size === 0) return;
    for (const name of columns) {
      this.#missing.delete(fold(name));
      if (this.#names.size < COLUMNS_LISTED_MAX) this.#names.add(quote(name));
    }
  }

  requireNeeded(): void {
    const [name] = this.#missing.values();
    if (name === undefined || this.#names.size === 0) return;
    throw refusal(`the flags name a column ${quote(name)}, but the columns are ${[...this.#names].join(', ')}`);
  }
}
