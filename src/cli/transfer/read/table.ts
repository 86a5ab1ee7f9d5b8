import { refusal } from '../faults.ts';
import { readCsv } from './csv.ts';
import { type CsvHeader, findHeader, type HeaderHints } from './csv-header.ts';
import { readJsonLines } from './json-lines.ts';
import type { Rows } from './row.ts';
import { CHUNK_BYTES, type Source } from './source.ts';
import { encodingNamed, encodingOf, textOf } from './text.ts';

export type Format = 'csv' | 'jsonl';

export interface ReadOptions extends HeaderHints {
  readonly format?: Format | undefined;
  readonly encoding?: string | undefined;
}

/** A file whose encoding, format and header have been settled. */
export interface Table {
  readonly source: Source;
  readonly format: Format;
  readonly encoding: string;
  /** For CSV. */
  readonly header: CsvHeader | undefined;
  /** Reads from the start each time. */
  rows(): Rows;
}

export async function openTable(source: Source, options: ReadOptions): Promise<Table> {
  const encoding = options.encoding === undefined ? await encodingOf(source) : encodingNamed(options.encoding);
  const text = (): AsyncIterable<string> => textOf(source, encoding);
  let start = '';
  for await (const chunk of text()) {
    start += chunk;
    if (start.length >= CHUNK_BYTES) break;
  }
  const format = options.format ?? formatOf(source.name, start);
  if (format === 'jsonl' && /^\s*(?:\[\s*\{|\{\s*\n)/.test(start)) {
    const remedy = `jq -c '${start.trimStart().startsWith('[') ? '.[]' : '.'}'`;
    throw refusal(`${source.name} is JSON, but not one object on each line; convert it with ${remedy}`);
  }
  const header = format === 'csv' && start.trim() !== '' ? findHeader(start, options) : undefined;
  return { source, format, encoding, header, rows: () => (header ? readCsv(text(), header) : readJsonLines(text())) };
}

function formatOf(name: string, start: string): Format {
  return /\.(?:jsonl?|ndjson)$/i.test(name) || /^\s*(?:\[\s*)?\{\s*"/.test(start) ? 'jsonl' : 'csv';
}
