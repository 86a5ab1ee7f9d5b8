import { finished } from 'node:stream/promises';
import { CsvError, type Options, Parser } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import { Fault } from '../faults.ts';
import { fieldNamed } from '../fields.ts';
import { unguard } from '../formulas.ts';
import { type CsvHeader, LINE_ENDS } from './csv-header.ts';
import { ROW_BYTES_MAX, type Row, type Rows } from './row.ts';
import { countLineBreaks } from './text.ts';

const QUOTING = 'put the whole cell in quotes, and double each quote inside it';
const OPEN_QUOTE = `a quote is opened and not closed; ${QUOTING}`;

/** The rows below the header, without the empty ones. */
export async function* readCsv(text: AsyncIterable<string>, header: CsvHeader): Rows {
  const dialect: Options = { delimiter: header.delimiter, record_delimiter: LINE_ENDS, trim: header.spaced };
  const rowOf = rowMaker(header);
  let rows: (Row | Fault)[] = [];
  // The parser's own count takes a CRLF inside quotes for two lines.
  let line = header.line;
  const take = ({ record, raw }: { record: string[]; raw: string }): undefined => {
    const breaks = record.reduce((sum, cell) => sum + countLineBreaks(cell), 0);
    if (breaks > 0 && !isWellQuoted(raw, dialect)) rows.push(new Fault(line, OPEN_QUOTE));
    else if (line > header.line && record.some((cell) => cell.trim() !== '')) rows.push(rowOf(record, line));
    line += 1 + breaks;
  };
  const parser = new Parser({
    ...dialect,
    // Databases and people leave quotes bare inside a cell, as in {"id":7} or 5" disk.
    relax_quotes: true,
    relax_column_count: true,
    max_record_size: ROW_BYTES_MAX,
    raw: true,
    on_record: take as unknown as Options['on_record'],
  });
  const ended = finished(parser.resume()).catch((error: unknown) => error);

  let skip = header.offset;
  for await (const chunk of text) {
    await new Promise((resolve) => parser.write(chunk.slice(skip), resolve));
    skip = Math.max(0, skip - chunk.length);
    if (parser.errored) break;
    yield rows;
    rows = [];
  }
  parser.end();
  const error = await ended;
  if (error instanceof CsvError) rows.push(new Fault(line, causeOf(error)));
  else if (error !== undefined) throw error;
  yield rows;
}

function rowMaker({ columns, crlf }: CsvHeader): (record: string[], line: number) => Row | Fault {
  const isExport = columns.some((name) => fieldNamed(name) === 'restore');
  // In a file of CRLF, a break inside a cell has been converted like any other. An export has not.
  const textOf = isExport ? unguard : (cell: string): string => (crlf ? cell.replaceAll('\r\n', '\n') : cell);
  return (record, line) => {
    if (record.some((cell, index) => index >= columns.length && cell.trim() !== '')) {
      const remedy = 'put quotes round a cell that holds the delimiter, such as "1,5"';
      return new Fault(line, `the row has ${record.length} cells and the header ${columns.length}; ${remedy}`);
    }
    return { line, columns, cells: record.map((cell) => (cell === '' ? undefined : textOf(cell))) };
  };
}

/** A bare quote at the start of a cell swallows the rows up to the next quote, which only strict reading shows. */
function isWellQuoted(raw: string, dialect: Options): boolean {
  try {
    parse(raw, dialect);
    return true;
  } catch {
    return false;
  }
}

function causeOf({ code }: CsvError): string {
  if (code === 'CSV_QUOTE_NOT_CLOSED') return OPEN_QUOTE;
  if (code === 'CSV_MAX_RECORD_SIZE') return `the row is longer than ${ROW_BYTES_MAX} bytes; look for an open quote`;
  return `text follows a closing quote, so the rest of the file was not read; ${QUOTING}`;
}
