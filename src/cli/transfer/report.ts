/* What an import says, to people and to scripts. */
import type { MessageInput } from '../../api/types.ts';
import { formatDuration } from '../../core/time/duration.ts';
import { defined } from '../flags.ts';
import { type Column, cut, fields, table as tableOf } from '../table.ts';
import { count } from '../words.ts';
import type { Findings } from './check.ts';
import type { Addressed, Item } from './mapper.ts';
import { DELIMITERS } from './read/csv-header.ts';
import type { Table } from './read/table.ts';
import type { Rules } from './rules.ts';
import type { Tally } from './send.ts';

const VALUE_COLUMNS_MAX = 60;

export function readingAsJson({ format, encoding, header }: Table, rules: Rules, findings: Findings): object {
  return defined({
    format,
    encoding,
    delimiter: header?.delimiter,
    headerLine: header?.line,
    timezone: findings.localTimes > 0 ? rules.timezone : undefined,
    rows: findings.rows,
    overdue: findings.overdue,
    warnings: [...findings.warnings],
  });
}

export function readingAsLines({ source, encoding, header }: Table, rules: Rules, findings: Findings): string[] {
  const { rows, localTimes, overdue } = findings;
  const delimiter = Object.entries(DELIMITERS).find(([, mark]) => mark === header?.delimiter)?.[0];
  const format = header
    ? `CSV, ${encoding}, separated by ${delimiter ?? header.delimiter}, header on line ${header.line}`
    : `JSON Lines, ${encoding}`;
  return fields([
    ['File', `${source.name}: ${count(rows, 'row')} (${format})`],
    ['Fields', fieldsOf(findings.samples[0], rules)],
    ['Time zone', localTimes > 0 ? `${rules.timezone}, for ${count(localTimes, 'local time')}` : undefined],
    ['Due at once', overdue > 0 ? `${count(overdue, 'row')}, whose time has passed` : undefined],
  ]);
}

function fieldsOf(item: Item | undefined, { defaults, plusMs }: Rules): string | undefined {
  if (item === undefined) return undefined;
  const { origins, members } = item.layout;
  const parts = [...origins].map(([field, { template }]) => `${field} = ${template.text}`);
  for (const [field, text] of defaults) parts.push(`${field} = ${cut(text, VALUE_COLUMNS_MAX)} by default`);
  if (members !== undefined) parts.push('body = the row as JSON');
  if (plusMs !== undefined) parts.push(`time plus ${formatDuration(plusMs)}`);
  return parts.join(', ');
}

export function sampleAsJson({ line, vhost, message }: Item): object {
  const { at } = message;
  return { line, vhost, ...message, at: typeof at === 'number' ? new Date(at).toISOString() : at };
}

export function samplesAsLines(samples: readonly Addressed[], screenColumns: number | undefined): string[] {
  const place: Column<Addressed> = { title: 'LINE', cell: ({ line }) => String(line), alignRight: true };
  return tableOf<Addressed>(
    [
      ...(samples[0]?.line === undefined ? [] : [place]),
      { title: 'TO', cell: ({ vhost, message }) => destinationOf(message) + (vhost === '/' ? '' : ` in ${vhost}`) },
      { title: 'KEY', cell: ({ message }) => message.key },
      { title: 'DUE', cell: ({ message }) => dueOf(message) },
      {
        title: 'BODY',
        cell: ({ message }) => (message.body ?? `base64 ${message.bodyBase64}`).slice(0, 1000),
        cut: true,
      },
    ],
    screenColumns,
  )(samples);
}

function destinationOf({ queue, topic, tag = '', exchange = topic, routingKey = tag }: MessageInput): string {
  return queue ?? (exchange ? `${exchange} (${routingKey})` : routingKey);
}

function dueOf({ at, delay, level }: MessageInput): string | undefined {
  if (delay !== undefined) return `in ${formatDuration(Number(delay))}`;
  if (level !== undefined) return `level ${level}`;
  return typeof at === 'number' ? new Date(at).toISOString() : at;
}

export function sentBy({ scheduled, replaced, kept }: Tally): number {
  return scheduled + replaced + kept;
}

export function outcomeAsLines(tally: Tally, { rows, localTimes }: Findings): string[] {
  const sent = sentBy(tally);
  if (rows === 0) return ['There are no rows to import.'];
  if (sent === 0) {
    const zone = localTimes > 0 ? ', in this time zone or another' : '';
    return [
      `Nothing to do: ${rows === 1 ? 'the row was' : `all ${count(rows)} rows were`} imported before${zone}.`,
      'To import a second time, add --again.',
    ];
  }
  const { scheduled, replaced, kept } = tally;
  const details = [
    `${count(scheduled)} new`,
    replaced > 0 && `${count(replaced)} replaced a pending message with the same key`,
    kept > 0 && `${count(kept)} left out because pending already`,
  ].filter(Boolean);
  return [
    `Imported ${count(sent, 'row')}${details.length > 1 ? `: ${details.join(', ')}` : ''}.`,
    ...(sent < rows ? [`Another run had imported the other ${count(rows - sent)}.`] : []),
  ];
}
