import { parse } from 'csv-parse/sync';
import { refusal } from '../faults.ts';
import { fieldNamed, fold } from '../fields.ts';

export const DELIMITERS = { comma: ',', semicolon: ';', tab: '\t', pipe: '|' } as const;
export const LINE_ENDS = ['\r\n', '\n', '\r'];

const LINES_SEARCHED_MAX = 50;
/** Excel's way to name the delimiter. */
const SEP_LINE = /^"?sep=(.)"?[,;\t]*\s*$/i;
const NUMBER_OR_DATE = /^\d[\d\s.,:/+TZ-]*$/;

export interface CsvHeader {
  readonly delimiter: string;
  readonly line: number;
  /** Where the line starts in the text. */
  readonly offset: number;
  readonly columns: readonly string[];
  /** Whether a space follows each delimiter, as in `queue, key, body`. */
  readonly spaced: boolean;
  readonly crlf: boolean;
}

export interface HeaderHints {
  readonly delimiter?: string | undefined;
  readonly headerLine?: number | undefined;
  /** The columns that flags speak of, folded. */
  readonly named: ReadonlySet<string>;
}

interface Candidate extends CsvHeader {
  readonly filled: number;
  /** How many of its cells are the names of fields, or of columns that flags speak of. */
  readonly known: number;
}

/** Finds the header and the delimiter in the start of a file: the reading that gives the most names that we know. */
export function findHeader(start: string, hints: HeaderHints): CsvHeader {
  const candidates = candidatesIn(start, hints);
  const known = Math.max(0, ...candidates.map((candidate) => candidate.known));
  const header = known > 0 ? firstAndWidest(candidates.filter((each) => each.known === known)) : byShape(candidates);
  if (header === undefined) {
    throw refusal(`found no header ${hints.headerLine ? `on line ${hints.headerLine}` : 'at the start of the file'}`);
  }
  if (hints.headerLine !== undefined) return header;
  // One known word could as well be a value, and taking its row for the header would lose the rows above.
  const rival = candidates.find(({ line, delimiter, filled }) => {
    return line < header.line && delimiter === header.delimiter && filled >= Math.max(2, header.filled);
  });
  if (rival !== undefined && known < 2 && !header.columns.some((name) => hints.named.has(fold(name)))) {
    throw refusal(`the header could be line ${rival.line} or line ${header.line}; say which with --header-line`);
  }
  if (known < 2 && header.columns.some((name) => NUMBER_OR_DATE.test(name))) {
    const remedy = 'add a line that names the columns, or point at it with --header-line';
    throw refusal(`line ${header.line} holds values, and no header was found above it; ${remedy}`);
  }
  return header;
}

/** With no known name to go by, a title is a line of one cell above a line of several. */
function byShape(candidates: readonly Candidate[]): Candidate | undefined {
  const wide = candidates.filter(({ filled }) => filled > 1);
  const lines = (some: readonly Candidate[]): number => new Set(some.map(({ line }) => line)).size;
  const first = firstAndWidest(wide);
  const isTable = lines(wide) > lines(candidates.filter(({ line }) => line >= (first?.line ?? 0))) / 2;
  return isTable ? first : firstAndWidest(candidates);
}

function firstAndWidest(candidates: readonly Candidate[]): Candidate | undefined {
  return candidates.toSorted((a, b) => a.line - b.line || b.filled - a.filled)[0];
}

function candidatesIn(start: string, { delimiter, headerLine, named }: HeaderHints): Candidate[] {
  let delimiters: string[] = delimiter === undefined ? Object.values(DELIMITERS) : [delimiter];
  const candidates: Candidate[] = [];
  let line = 0;
  for (const { 0: text, index: offset } of start.matchAll(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g)) {
    if (++line > (headerLine ?? LINES_SEARCHED_MAX)) break;
    const sep = candidates.length === 0 ? SEP_LINE.exec(text)?.[1] : undefined;
    if (sep !== undefined) delimiters = [delimiter ?? sep];
    if (sep !== undefined || /^[\s,;|"]*$/.test(text) || line < (headerLine ?? 0)) continue;
    for (const each of delimiters) {
      const cells = firstRecord(start.slice(offset), each);
      const columns = cells.map((cell) => cell.trim().replace(/^"(.*)"$/, '$1'));
      while (columns.at(-1) === '') columns.pop();
      const names = [...new Set(columns.map(fold))].filter((name) => name !== '');
      if (names.length === 0) continue;
      candidates.push({
        delimiter: each,
        line,
        offset,
        columns,
        spaced: columns.length > 1 && cells.slice(1, columns.length).every((cell) => cell.startsWith(' ')),
        crlf: text.endsWith('\r\n'),
        filled: columns.filter((name) => name !== '').length,
        known: names.filter((name) => named.has(name) || fieldNamed(name) !== undefined).length,
      });
    }
  }
  return candidates;
}

function firstRecord(text: string, delimiter: string): string[] {
  try {
    return parse(text, { delimiter, record_delimiter: LINE_ENDS, relax_quotes: true, to: 1 })[0] ?? [];
  } catch {
    // An open quote, as a title may have.
    return [];
  }
}
