/* A spreadsheet runs a cell that starts like a formula, but takes one that starts with an apostrophe for text. */

/** An apostrophe is guarded too, so that exactly one can always be taken off. Alone, it stands for empty text. */
const NEEDS_GUARD = /^(?:[=+\-@＝＋－＠\s']|$)/;

export function guard(text: string): string {
  return NEEDS_GUARD.test(text) ? `'${text}` : text;
}

export function unguard(cell: string): string {
  return cell.startsWith("'") && NEEDS_GUARD.test(cell.slice(1)) ? cell.slice(1) : cell;
}
