import type { Context } from '../command.ts';
import { Failure, failureOf, usage } from '../failure.ts';
import { wholeNumber } from '../flags.ts';
import { startProgress } from '../progress.ts';
import { count } from '../words.ts';
import { check, type Findings } from './check.ts';
import { failBeforeSending } from './destinations.ts';
import { findRound } from './identity.ts';
import { Mapper } from './mapper.ts';
import { DELIMITERS } from './read/csv-header.ts';
import { Source } from './read/source.ts';
import { type Format, openTable, type Table } from './read/table.ts';
import { outcomeAsLines, readingAsJson, readingAsLines, sampleAsJson, samplesAsLines, sentBy } from './report.ts';
import { type RuleFlags, type Rules, rulesOf } from './rules.ts';
import { send, type Tally } from './send.ts';

export interface ImportFlags extends RuleFlags {
  dryRun?: boolean;
  again?: boolean;
  format?: Format;
  encoding?: string;
  delimiter?: keyof typeof DELIMITERS;
  headerLine?: string;
}

/** A file that has passed the check. */
interface Checked {
  readonly table: Table;
  readonly rules: Rules;
  readonly findings: Findings;
  readonly now: number;
}

export async function importFile(context: Context, flags: ImportFlags, path: string): Promise<void> {
  const rules = rulesOf(flags, context.timezone);
  const headerLine = wholeNumber('--header-line', flags.headerLine);
  if (path === '-' && context.stdin.isTTY) throw usage('standard input is a terminal; name a file, or pipe one in');
  const source = await Source.open(path, context);
  try {
    const table = await openTable(source, {
      format: flags.format,
      encoding: flags.encoding,
      delimiter: flags.delimiter && DELIMITERS[flags.delimiter],
      headerLine,
      named: new Set([...rules.needed.keys(), ...rules.ignored]),
    });
    const checked = await checkAll(context, table, rules);
    await (flags.dryRun ? preview(context, checked) : sendAll(context, checked, flags.again ?? false));
  } finally {
    await source.close();
  }
}

async function checkAll(context: Context, table: Table, rules: Rules): Promise<Checked> {
  const { out, signal } = context;
  const now = Date.now();
  const progress = startProgress(context, { label: 'Checking', total: table.source.sizeBytes, percentOnly: true });
  const findings = await check(table, rules, { now, signal, onProgress: progress.update }).finally(progress.stop);
  for (const warning of findings.warnings) out.warn(warning);
  const { rows, badRows, faults } = findings;
  if (badRows === 0) return { table, rules, findings, now };

  for (const line of readingAsLines(table, rules, findings)) out.note(line);
  for (const fault of faults) out.note(String(fault));
  if (badRows > faults.length) out.note(`... and ${count(badRows - faults.length)} more`);
  const which = out.json ? ` (first, ${faults[0]})` : '';
  const message = `${count(badRows)} of ${count(rows, 'row')} cannot be imported, so nothing was sent${which}`;
  throw new Failure('invalid-argument', message, { rows, badRows, faults });
}

function preview({ out, stdout }: Context, { table, rules, findings }: Checked): Promise<void> {
  const { samples, rows } = findings;
  return out.result({ dryRun: true, ...readingAsJson(table, rules, findings), sample: samples.map(sampleAsJson) }, [
    ...readingAsLines(table, rules, findings),
    '',
    ...samplesAsLines(samples, stdout.columns),
    ...(rows > samples.length ? [`... and ${count(rows - samples.length)} more`] : []),
    '',
    `Dry run: ${count(rows, 'row')} can be imported. Nothing was sent.`,
  ]);
}

async function sendAll(context: Context, { table, rules, findings, now }: Checked, again: boolean): Promise<void> {
  const { out, signal } = context;
  const { rows, digest, vhosts } = findings;
  const client = await context.connect();
  const round = await findRound(client, { digest, rows, vhosts, again, signal }).catch(failBeforeSending);
  const tally: Tally = { done: round.done, scheduled: 0, replaced: 0, kept: 0, unrouted: 0 };

  if (round.done < rows) {
    const warnings = await findings.destinations.check(client, signal);
    for (const line of readingAsLines(table, rules, findings)) out.note(line);
    for (const warning of warnings) out.warn(warning);
    for (const warning of warnings) findings.warn(warning);
    if (round.done > 0) out.note(`Going on after ${count(round.done, 'row')} that an earlier run imported.`);
    const progress = startProgress(context, { label: 'Importing', total: rows });
    try {
      await send(table, new Mapper(rules, now), {
        client,
        round,
        signal,
        tally,
        onProgress: () => progress.update(tally.done),
      });
    } catch (error) {
      throw unfinished(error, tally.done, rows);
    } finally {
      progress.stop();
    }
    if (tally.unrouted > 0 && warnings.length === 0) {
      out.warn(`${count(tally.unrouted, 'row')} had no route; a message that still has none when due is parked`);
    }
  }
  const { done, ...outcomes } = tally;
  const imported = sentBy(tally);
  await out.result(
    { id: round.id, ...readingAsJson(table, rules, findings), imported, doneBefore: done - imported, ...outcomes },
    outcomeAsLines(tally, findings),
  );
}

function unfinished(error: unknown, done: number, rows: number): Failure {
  const { code, message, details } = failureOf(error);
  const state = `the broker has confirmed ${count(done)} of ${count(rows, 'row')}`;
  const advice = 'the same command goes on from there if the rows are unchanged';
  return new Failure(code, `${message}; ${state}, and ${advice}`, { ...details, rows, done });
}
