import { FIELDS, type Field } from './fields.ts';
import { guard } from './formulas.ts';

/** What an export never has. */
const ABSENT: readonly Field[] = ['delay', 'level', 'timezone', 'mandatory'];
const COLUMNS = FIELDS.filter((field) => !ABSENT.includes(field));
/** Spreadsheets drop or mangle these. */
const CONTROLS = /[^\P{Cc}\t\r\n]/u;

/** Without the byte-order mark, Excel reads UTF-8 in the local code page. */
export const CSV_HEADER: string = `\ufeff${COLUMNS.join(',')}\r\n`;

export function csvLine(message: Partial<Record<Field, unknown>>): string {
  const { body, routingKey } = message;
  // For these two, empty and absent are the same.
  const values = { ...message, body: body || undefined, routingKey: routingKey || undefined };
  if (typeof body === 'string' && CONTROLS.test(body)) {
    Object.assign(values, { body: undefined, bodyBase64: Buffer.from(body).toString('base64') });
  }
  return COLUMNS.map((field) => cellOf(values[field])).join(',');
}

function cellOf(value: unknown): string {
  if (value === undefined) return '';
  const text = guard(typeof value === 'string' ? value : JSON.stringify(value));
  // A spreadsheet may split at semicolons or tabs too, which would start a new cell in the middle of this one.
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
