/* From a cell's text to a field's value. What a spreadsheet has damaged is refused here, with the way to mend it. */
import { messageOf, Refusal } from '../../core/errors.ts';
import { readDateAndTime } from '../../core/time/calendar.ts';
import { parseDuration } from '../../core/time/duration.ts';
import { type InstantOptions, parseInstant } from '../../core/time/instant.ts';
import { invalidTime, quote, tidy } from '../../core/time/typed.ts';
import { refusal } from './faults.ts';
import { FIELD_KINDS, type Field } from './fields.ts';
import { tokensOf } from './read/json-text.ts';

/** How a spreadsheet shows a number of 12 digits or more. */
const ROUNDED = /^\d(?:[.,]\d+E\+?|E\+)0?(?:1[1-9]|[2-9]\d)$/i;
const CELL_ERROR = /^#(?:#{2,}|N\/A|(?:REF|VALUE|NUM|NULL|DIV\/0)!|NAME\?)$/;
/** Days since 1900, for the years 1927 to 2173. */
const DATE_SERIAL = /^\d{5}(?:[.,]\d+)?$/;
/** Some tools write 12 as 12.0, but 12.000 could be twelve thousand. */
const WHOLE = /^\d{1,15}(?:\.00?)?$/;
const EPOCH = /^\d+(?:\.\d+)?$/;

/** What a spreadsheet has done to the cell, if anything. */
export function damageTo(cell: string): string | undefined {
  if (ROUNDED.test(cell)) {
    return `${quote(cell)} is a long number that a spreadsheet has rounded; export it again with the column as text`;
  }
  return CELL_ERROR.test(cell) ? `${quote(cell)} is a spreadsheet's error; mend the cell and save it again` : undefined;
}

/** For every field but `at`. An export's numbers were written from doubles, so they are `trusted` to fit them. */
export function fieldValue(field: Field, text: string, trusted: boolean): unknown {
  switch (FIELD_KINDS[field]) {
    case 'word':
      return text.toLowerCase();
    case 'duration':
      return parseDuration(WHOLE.test(text) ? Number(text) : text);
    case 'whole':
      if (WHOLE.test(text)) return Number(text);
      if (field === 'timestamp' && /^\d+$/.test(text)) return text;
      throw refusal(`${quote(text)} is not a whole number; write digits only`);
    case 'boolean':
      if (/^(?:true|false|yes|no|1|0)$/i.test(text)) return /^[ty1]/i.test(text);
      throw refusal(`${quote(text)} is neither true nor false; write one of them`);
    case 'json':
      return objectOf(text, trusted);
    default:
      return text;
  }
}

export interface Time {
  readonly instant: number;
  /** For a local time, what the clock shows, counted as if it were UTC. */
  readonly wallMs: number | undefined;
}

export function timeOf(text: string, options: InstantOptions): Time {
  if (DATE_SERIAL.test(text)) {
    throw invalidTime(text, "looks like a spreadsheet's date serial; format the column as yyyy-mm-dd hh:mm:ss");
  }
  // Tables write this for "no time", and it would be delivered at once.
  if (/^0+(?:$|-00-00)/.test(text)) throw invalidTime(text, 'stands for no time; give one, or remove the row');
  const instant = withFlagsNamed(() => parseInstant(text, options));
  const tidied = tidy(text);
  if (EPOCH.test(tidied)) return { instant, wallMs: undefined };
  const { wallMs, rest } = readDateAndTime(text, tidied, options.dateOrder);
  return { instant, wallMs: rest === '' ? wallMs : undefined };
}

function withFlagsNamed(parse: () => number): number {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.message.endsWith('the date order')) error.message += ' with --date-order dmy or --date-order mdy';
    if (error.message.includes('epoch seconds;')) error.message += ", as --at '{COLUMN}000' does";
    throw error;
  }
}

function objectOf(text: string, trusted: boolean): object {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw refusal(`${quote(text)} is not JSON (${messageOf(error)}); write an object such as {"name":"value"}`);
  }
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw refusal(`${quote(text)} is not a JSON object; write one such as {"name":"value"}`);
  }
  if (trusted || !/\d{16}/.test(text)) return value;
  for (const token of tokensOf(text)) {
    if (!/^-?\d+$/.test(token) || Number.isSafeInteger(Number(token))) continue;
    throw refusal(`${token} would lose digits; put it in quotes, or write {"$type":"integer","value":"${token}"}`);
  }
  return value;
}
