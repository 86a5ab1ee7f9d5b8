/* The first step from a row to a message: the text of each field, from cells, templates and defaults. */
import { quote } from '../../core/time/typed.ts';
import { damageTo } from './cells.ts';
import { Fault, refusal } from './faults.ts';
import { FIELD_KINDS, type Field } from './fields.ts';
import type { Layout, Origin } from './layout.ts';
import type { Row } from './read/row.ts';
import { fill, isJson, isWholeColumn } from './template.ts';

/** Undefined if the row has no value for it. An export is `exact`: its spaces and empty texts are meant. */
export function fieldText(field: Field, origin: Origin, row: Row, exact: boolean): string | undefined {
  const { template, indexes } = origin;
  const isBody = field === 'body';
  if (!isWholeColumn(template)) return filled(isBody, origin, row);
  const index = indexes[0] ?? -1;
  const cell = row.cells[index];
  if (cell === undefined && isBody && index >= row.cells.length) {
    throw refusal(`the row ends after ${row.cells.length} of ${row.columns.length} cells; add the missing ones`);
  }
  if (cell === undefined || exact) return cell;
  if (!isBody && FIELD_KINDS[field] !== 'json') requireFlat(row, index);
  const text = isBody ? cell : cell.trim();
  if (!isBody || row.json === undefined) requireUndamaged(text);
  return text === '' ? undefined : text;
}

/** The row as a JSON object. CSV has no types, so all its values are strings. */
export function rowAsBody(row: Row, { members = [] }: Layout): string {
  if (row.json !== undefined) return row.json;
  let json = '';
  for (const [index, member] of members.entries()) {
    if (member === undefined) continue;
    json += `,${member}:${JSON.stringify(row.cells[index]?.trim() ?? '')}`;
  }
  return `{${json.slice(1)}}`;
}

/** For a row of CSV that is its own body, where any cell may be the id that its consumer needs. */
export function damageInBody({ line, columns, cells, json }: Row, { members, ignored }: Layout): Fault | undefined {
  if (members === undefined || json !== undefined) return undefined;
  for (const [index, cell = ''] of cells.entries()) {
    const damage = ignored[index] || members[index] === undefined ? undefined : damageTo(cell.trim());
    if (damage !== undefined) return new Fault(line, `${damage}, or let it pass with --ignore`, columns[index]);
  }
  return undefined;
}

function filled(isBody: boolean, { template, indexes }: Origin, row: Row): string {
  const values = indexes.map((index, position) => {
    const text = row.cells[index]?.trim() ?? '';
    if (!isBody) requireFlat(row, index);
    // Every such row would get the same key, and replace the one before.
    if (!isBody && /^(?:|NULL|\\N)$/.test(text)) {
      throw refusal(`${quote(template.columns[position] ?? '')} has no value, and ${template.text} needs one`);
    }
    requireUndamaged(text);
    return text;
  });
  if (!isJson(template)) return fill(template, values);
  const json = fill(
    template,
    values.map((text) => JSON.stringify(text).slice(1, -1)),
  );
  try {
    JSON.parse(json);
    return json;
  } catch {
    throw refusal(`${quote(json)} is not JSON; put the column in quotes, as in {"id":"{id}"}`);
  }
}

function requireUndamaged(text: string): void {
  const damage = damageTo(text);
  if (damage !== undefined) throw refusal(damage);
}

function requireFlat({ nested, cells }: Row, index: number): void {
  if (nested?.includes(index)) throw refusal(`${quote(cells[index] ?? '')} is not text or a number; write one value`);
}
