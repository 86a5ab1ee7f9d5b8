import { messageOf } from '../../core/errors.ts';
import type { DateOrder } from '../../core/time/calendar.ts';
import { parseDuration } from '../../core/time/duration.ts';
import { usage } from '../failure.ts';
import { atMostOne, flagName } from '../flags.ts';
import { FIELDS, type Field, fieldNamed, fold, misspeltField } from './fields.ts';
import { parseTemplate, type Template, wholeColumn } from './template.ts';

export const FIELD_FLAGS = [
  'queue',
  'exchange',
  'routingKey',
  'topic',
  'tag',
  'key',
  'mode',
  'at',
  'delay',
  'level',
  'body',
  'headers',
  'group',
  'contentType',
  'ttl',
] as const satisfies readonly Field[];

export type RuleFlags = { [field in (typeof FIELD_FLAGS)[number]]?: string } & {
  map?: string[];
  ignore?: string[];
  plus?: string;
  dateOrder?: DateOrder;
  vhost?: string;
};

/** What the flags say about making messages of rows. */
export interface Rules {
  /** Fields that are made of columns. These beat a column of the field's own name. */
  readonly templates: ReadonlyMap<Field, Template>;
  /** For rows that have no value of their own. */
  readonly defaults: ReadonlyMap<Field, string>;
  /** Columns that are no field, whatever their name. Folded. */
  readonly ignored: ReadonlySet<string>;
  /** The columns that templates need: as they were typed, by their folded name. */
  readonly needed: ReadonlyMap<string, string>;
  readonly plusMs: number | undefined;
  readonly timezone: string;
  readonly dateOrder: DateOrder | undefined;
  readonly vhost: string;
}

export function rulesOf(flags: RuleFlags, timezone: string): Rules {
  const templates = new Map<Field, Template>();
  const defaults = new Map<Field, string>();
  for (const field of FIELD_FLAGS) {
    const text = flags[field];
    if (text === undefined) continue;
    const template = parseTemplate(text);
    if (template.columns.length > 0) templates.set(field, template);
    else defaults.set(field, template.literals.join(''));
  }
  for (const pair of flags.map ?? []) {
    const [field, column] = parseMapping(pair);
    if (templates.has(field)) throw usage(`${field} is mapped twice; give one --map or ${flagName(field)} for it`);
    templates.set(field, wholeColumn(column));
  }
  if ((templates.has('at') || defaults.has('at')) && flags.delay !== undefined) {
    throw usage('--delay counts from the import, so it cannot go with a time; to add to that time, use --plus');
  }
  atMostOne(flags, 'at', 'delay', 'level');
  atMostOne(flags, 'queue', 'exchange', 'topic');
  atMostOne(flags, 'queue', 'routingKey', 'tag');
  if (defaults.has('key')) {
    throw usage("--key names no column, so each row would replace the one before; write it as in --key 'order:{id}'");
  }
  return {
    templates,
    defaults,
    ignored: new Set(flags.ignore?.map(fold)),
    needed: new Map([...templates.values()].flatMap(({ columns }) => columns.map((name) => [fold(name), name]))),
    plusMs: flags.plus === undefined ? undefined : parsePlus(flags.plus),
    timezone,
    dateOrder: flags.dateOrder,
    vhost: flags.vhost ?? '/',
  };
}

function parsePlus(text: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    throw usage(`--plus: ${messageOf(error)}`);
  }
}

function parseMapping(pair: string): [Field, string] {
  const [, name = '', column = ''] = /^([^=]*)=(.*)$/s.exec(pair) ?? [];
  if (column.trim() === '') throw usage(`--map is "${pair}"; write FIELD=COLUMN, as in --map key=order_no`);
  const field = fieldNamed(name);
  if (field !== undefined) return [field, column];
  const meant = fieldNamed(column) ? `${column}=${name}` : misspeltField(name)?.concat(`=${column}`);
  const remedy = meant ? `did you mean ${meant}?` : `the fields are ${FIELDS.join(', ')}`;
  throw usage(`--map names "${name}", which is no field; ${remedy}`);
}
