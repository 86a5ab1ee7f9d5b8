import { quote } from '../../core/time/typed.ts';
import { Fault } from './faults.ts';
import {
  DESTINATION_FIELDS,
  FIELDS,
  type Field,
  fieldNamed,
  fold,
  misspeltField,
  RIVALS,
  TIME_FIELDS,
} from './fields.ts';
import type { Rules } from './rules.ts';
import { type Template, wholeColumn } from './template.ts';

/** Where a field's text comes from. */
export interface Origin {
  readonly template: Template;
  /** For each of the template's columns; -1 if the row lacks it. */
  readonly indexes: readonly number[];
}

/** What a list of columns means under the rules. A CSV file has one, and JSON Lines one for each shape of line. */
export interface Layout {
  readonly origins: ReadonlyMap<Field, Origin>;
  /** Set if the row itself is the body: the member that each column becomes, as JSON, or nothing if it has no name. */
  readonly members: readonly (string | undefined)[] | undefined;
  /** For each column, whether `--ignore` names it. */
  readonly ignored: readonly boolean[];
  readonly warnings: readonly string[];
}

/** A file with one of these is a file of messages. Any other is the user's own table. */
const MARKS_OF_MESSAGES: readonly Field[] = ['body', 'bodyBase64', 'queue', 'exchange', 'routingKey', 'restore'];
/** The only names that count in an own table, whose `type`, `user_id` or `timestamp` are not about the message. */
const ALWAYS_FIELDS: readonly Field[] = ['vhost', 'key', 'mode', 'at', 'delay', 'timezone', ...MARKS_OF_MESSAGES];

export function layoutOf(columns: readonly string[], line: number, rules: Rules): Layout | Fault {
  const folded = columns.map(fold);
  const ignored = folded.map((name) => rules.ignored.has(name));
  const origins = new Map<Field, Origin>();
  for (const [field, template] of rules.templates) {
    origins.set(field, { template, indexes: template.columns.map((name) => folded.indexOf(fold(name))) });
  }
  const named = columns.map((name, index) => (ignored[index] ? undefined : fieldOf(name, rules)));
  // Many a table has a `topic` of its own, which must not overrule the destination that the flags give.
  const flagsSayWhere = DESTINATION_FIELDS.some((field) => rules.templates.has(field) || rules.defaults.has(field));
  const isOwnTable = !named.some(
    (field) => field && (MARKS_OF_MESSAGES.includes(field) || (field === 'topic' && !flagsSayWhere)),
  );
  const hasTime = TIME_FIELDS.some(
    (field) => origins.has(field) || rules.defaults.has(field) || (field !== 'level' && named.includes(field)),
  );
  for (const [index, field] of named.entries()) {
    const counts = field && (!isOwnTable || ALWAYS_FIELDS.includes(field) || (field === 'level' && !hasTime));
    if (counts) origins.set(field, { template: wholeColumn(columns[index] ?? ''), indexes: [index] });
  }

  const hasBody = rules.defaults.has('body') || origins.has('body') || origins.has('bodyBase64');
  const rowIsBody = !hasBody && !origins.has('restore');
  const used = new Set([...origins.values()].flatMap(({ indexes }) => indexes.map((index) => folded[index])));
  const warnings: string[] = [];
  for (const [index, name] of columns.entries()) {
    const column = folded[index] ?? '';
    if (column === '' || (ignored[index] && !rowIsBody)) continue;
    if (folded.indexOf(column) < index && (used.has(column) || rowIsBody)) {
      return new Fault(line, 'two columns have this name; rename or remove one', name);
    }
    if (used.has(column) || ignored[index]) continue;
    const like = named[index] ?? misspeltField(name);
    const meant = like && !origins.has(like) && !isShadowed(like, rules) ? like : undefined;
    const remedy = `--map ${meant}=${shellWord(name)} makes it that field`;
    if (meant && !isOwnTable) {
      const cause = `this is no field, but looks like ${meant}; ${remedy}, and --ignore ${shellWord(name)} does not`;
      return new Fault(line, cause, name);
    }
    const fate = `the column ${quote(name)} ${rowIsBody ? 'only goes into the body' : 'is not used'}`;
    if (meant) warnings.push(`${fate}; ${remedy}`);
    else if (!rowIsBody) warnings.push(fate);
  }
  return {
    origins: new Map([...origins].sort(([a], [b]) => FIELDS.indexOf(a) - FIELDS.indexOf(b))),
    members: rowIsBody
      ? columns.map((name) => (name === '' ? undefined : JSON.stringify(memberName(name))))
      : undefined,
    ignored,
    warnings,
  };
}

function fieldOf(column: string, rules: Rules): Field | undefined {
  const field = fieldNamed(column);
  if (field === undefined || isShadowed(field, rules)) return undefined;
  // With --at '{timestamp}', that column is spoken for.
  return rules.needed.has(fold(column)) && !ALWAYS_FIELDS.includes(field) ? undefined : field;
}

function isShadowed(field: Field, { templates }: Rules): boolean {
  return templates.has(field) || (RIVALS[field] ?? []).some((rival) => templates.has(rival));
}

/** `Created At` and `CREATED_AT` give the body that `created_at` does. Camel case is deliberate, so it stays. */
function memberName(column: string): string {
  const name = column.replace(/\p{Cf}/gu, '').replace(/[\s-]+/g, '_');
  return /\p{Ll}\p{Lu}/u.test(name) ? name : name.toLowerCase();
}

function shellWord(text: string): string {
  return /^[\p{L}\d_.-]+$/u.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
