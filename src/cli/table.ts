import stringWidth from 'string-width';
import { printable } from '../printable.ts';

export interface Column<Row> {
  title: string;
  cell(row: Row): string | undefined;
  alignRight?: boolean;
  /** May be cut to fit the screen. Only for the last column: a name that is cut cannot be copied. */
  cut?: boolean;
}

const GAP = '  ';
const CUT_COLUMNS_MIN = 20;
const CUT_COLUMNS_OFF_SCREEN = 60;
/** Keeps one long name from pushing every other row's cells off the screen. */
const PAD_COLUMNS_MAX = 48;
const graphemes = new Intl.Segmenter();

/** Lays out rows as they arrive. The first call gives the titles too, and later ones widen a column if they must. */
export function table<Row>(
  columns: readonly Column<Row>[],
  screenColumns?: number,
): (rows: readonly Row[]) => string[] {
  const widths = columns.map(() => 0);
  let titles = [columns.map(({ title }) => title)];
  return (rows) => {
    if (rows.length === 0) return [];
    const grid = [...titles, ...rows.map((row) => columns.map(({ cell }) => printable(cell(row) ?? '-')))];
    titles = [];
    for (const [index, width] of widths.entries()) {
      if (columns[index]?.cut) continue;
      const widest = grid.reduce((most, cells) => Math.max(most, widthOf(cells[index] ?? '')), width);
      widths[index] = Math.min(PAD_COLUMNS_MAX, widest);
    }
    const used = widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length);
    const room = screenColumns ? Math.max(CUT_COLUMNS_MIN, screenColumns - used) : CUT_COLUMNS_OFF_SCREEN;
    const fit = (text: string, index: number): string => {
      if (columns[index]?.cut) return cut(text, room);
      const padding = ' '.repeat(Math.max(0, (widths[index] ?? 0) - widthOf(text)));
      return columns[index]?.alignRight ? padding + text : text + padding;
    };
    return grid.map((cells) => cells.map(fit).join(GAP).trimEnd());
  };
}

export type Field = readonly [label: string, value: string | number | undefined];

/** One thing's fields, a line each. Those with no value are left out. */
export function fields(entries: readonly Field[]): string[] {
  const present = entries.filter(([, value]) => value !== undefined);
  const width = present.reduce((most, [label]) => Math.max(most, label.length), 0);
  return present.map(([label, value]) => `${label.padEnd(width)}${GAP}${value}`);
}

/** Cuts between whole characters, by their width on a screen. */
export function cut(text: string, columnsMax: number): string {
  if (widthOf(text) <= columnsMax) return text;
  let kept = '';
  let width = '...'.length;
  for (const { segment } of graphemes.segment(text)) {
    width += widthOf(segment);
    if (width > columnsMax) break;
    kept += segment;
  }
  return `${kept}...`;
}

function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}
