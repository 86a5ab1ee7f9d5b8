import type { MessageInput } from '../../api/types.ts';
import { Refusal } from '../../core/errors.ts';
import { flagName } from '../flags.ts';
import { fieldValue, timeOf } from './cells.ts';
import { Fault, refusal } from './faults.ts';
import { DESTINATION_FIELDS, FIELDS, type Field, RIVALS, TIME_FIELDS } from './fields.ts';
import { type Layout, layoutOf } from './layout.ts';
import type { Row } from './read/row.ts';
import { damageInBody, fieldText, rowAsBody } from './row-texts.ts';
import type { Rules } from './rules.ts';

const LAYOUTS_MAX = 256;

/** A row as it was understood. */
export interface Item {
  readonly line: number;
  readonly vhost: string;
  /** Its members are in the order of `FIELDS`, and its times in milliseconds. */
  readonly message: MessageInput;
  /** Set if `at` depends on the default zone: what the clock there shows. */
  readonly wallMs: number | undefined;
  readonly layout: Layout;
}

/** A message that need not come from a file. */
export type Addressed = Pick<Item, 'vhost' | 'message'> & { readonly line?: number | undefined };

/** Names the columns that a field came from, or else its flag. */
export function blame({ line, layout }: Pick<Item, 'line' | 'layout'>, field: Field | undefined, cause: string): Fault {
  if (field === undefined) return new Fault(line, cause);
  const columns = layout.origins.get(field)?.template.columns;
  return columns ? new Fault(line, cause, columns.join(' and ')) : new Fault(line, `${flagName(field)}: ${cause}`);
}

type Texts = Map<Field, string>;

/** Makes messages of rows. */
export class Mapper {
  /** The defaults that some row has needed. */
  readonly usedDefaults: Set<Field> = new Set();
  readonly #rules: Rules;
  readonly #now: number;
  readonly #layouts = new Map<string, Layout>();
  #latest: { columns: readonly string[]; layout: Layout } | undefined;
  /** What is being worked on, so that a refusal can be blamed on its column. */
  #field: Field | undefined;

  constructor(rules: Rules, now: number) {
    this.#rules = rules;
    this.#now = now;
  }

  layoutOf({ columns, line }: Pick<Row, 'columns' | 'line'>): Layout | Fault {
    if (this.#latest?.columns === columns) return this.#latest.layout;
    const shape = JSON.stringify(columns);
    const layout = this.#layouts.get(shape) ?? layoutOf(columns, line, this.#rules);
    if (layout instanceof Fault) return layout;
    if (this.#layouts.size >= LAYOUTS_MAX) this.#layouts.clear();
    this.#layouts.set(shape, layout);
    this.#latest = { columns, layout };
    return layout;
  }

  itemOf(row: Row): Item | Fault {
    const layout = this.layoutOf(row);
    if (layout instanceof Fault) return layout;
    try {
      const exact = row.cells[layout.origins.get('restore')?.indexes[0] ?? -1] !== undefined;
      const item = this.#item(row, layout, this.#texts(row, layout, exact), exact);
      return damageInBody(row, layout) ?? item;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return blame({ line: row.line, layout }, this.#field, error.message);
    }
  }

  #texts(row: Row, layout: Layout, exact: boolean): Texts {
    const { templates, defaults, plusMs } = this.#rules;
    const texts: Texts = new Map();
    this.#field = undefined;
    if (exact && (templates.size > 0 || plusMs !== undefined)) {
      throw refusal('an exported message is restored as it was; to change it with flags, add --ignore restore');
    }
    for (const [field, origin] of layout.origins) {
      this.#field = field;
      const text = fieldText(field, origin, row, exact);
      if (text !== undefined) texts.set(field, text);
    }
    for (const [field, text] of exact ? [] : defaults) {
      if (texts.has(field) || RIVALS[field]?.some((rival) => texts.has(rival))) continue;
      if (field === 'mode' && !texts.has('key')) continue;
      texts.set(field, text);
      this.usedDefaults.add(field);
    }
    this.#field = undefined;
    if (layout.members !== undefined) {
      texts.set('body', rowAsBody(row, layout));
      if (!texts.has('contentType')) texts.set('contentType', 'application/json');
    }
    if (!texts.has('body') && !texts.has('bodyBase64')) texts.set('body', '');
    if (texts.get('routingKey') === '') texts.delete('routingKey');
    if (!exact) this.#requireTimeAndPlace(texts, layout);
    return texts;
  }

  #requireTimeAndPlace(texts: Texts, { origins }: Layout): void {
    if (!TIME_FIELDS.some((field) => texts.has(field))) {
      this.#field = TIME_FIELDS.find((field) => origins.has(field));
      const remedy = this.#field ? 'fill it in, or give' : "add a column at or delay, or give --at '{COLUMN}' or";
      throw refusal(`the row has no time; ${remedy} a default such as --delay 30m (0 is now)`);
    }
    if (!DESTINATION_FIELDS.some((field) => texts.has(field))) {
      this.#field = DESTINATION_FIELDS.find((field) => origins.has(field));
      throw refusal('the row has no queue or exchange, and no topic; name one in the row, or give --queue');
    }
  }

  #item({ line }: Row, layout: Layout, texts: Texts, exact: boolean): Item {
    const { plusMs = 0, dateOrder, timezone, vhost } = this.#rules;
    const message: Partial<Record<Field, unknown>> = {};
    let wallMs: number | undefined;
    for (const field of FIELDS) {
      const text = texts.get(field);
      if (text === undefined || field === 'vhost' || field === 'timezone') continue;
      this.#field = field;
      if (field === 'at' && !exact) {
        const time = timeOf(text, { now: this.#now, dateOrder, timezone: texts.get('timezone') ?? timezone });
        message.at = time.instant + plusMs;
        if (time.wallMs !== undefined && !texts.has('timezone')) wallMs = time.wallMs + plusMs;
      } else if (field === 'level' && plusMs > 0) throw refusal('--plus cannot add to a level; give a delay instead');
      else message[field] = fieldValue(field, text, exact);
    }
    if (typeof message.delay === 'number') message.delay += plusMs;
    return { line, vhost: texts.get('vhost') ?? vhost, message: message as MessageInput, wallMs, layout };
  }
}
