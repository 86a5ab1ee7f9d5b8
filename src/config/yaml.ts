/* YAML's values as they were typed, so that quotes make no difference and a vhost named 007 keeps its zeros. */
import { type Document, isAlias, isMap, isScalar, isSeq, parseDocument } from 'yaml';
import { SetupError } from '../core/errors.ts';
import type { Given } from './source.ts';
import type { RawValue } from './values.ts';

const BY_NAME = 'write each by name, as in {"orders": {"url": "amqp://user@host"}}';

export function isBlank(node: unknown): boolean {
  return node === null || (isScalar(node) && node.value === null);
}

export function rawValue(node: unknown, document: Document, origin: string): RawValue {
  const value = resolve(node, document);
  return isSeq(value) ? value.items.map((item) => textOf(resolve(item, document), origin)) : textOf(value, origin);
}

/** Maps of options by name, as JSON. No message quotes anything, because a secret can slip into any place. */
export function nestedValue(node: unknown, document: Document, origin: string): string {
  const mapOf = (map: unknown, read: (value: unknown) => unknown): object => {
    const resolved = resolve(map, document);
    if (!isMap(resolved)) throw new SetupError(`${origin}: ${BY_NAME}`);
    const entries = resolved.items.map(({ key, value }) => [textOf(key, origin), read(value)] as const);
    if (new Map(entries).size < entries.length) throw new SetupError(`${origin}: a name is given twice; keep one`);
    return Object.fromEntries(entries);
  };
  const option = (value: unknown): unknown => (isBlank(value) ? null : rawValue(value, document, origin));
  return JSON.stringify(mapOf(node, (options) => mapOf(options, option)));
}

/** The same from a flag or a variable. JSON is YAML too. */
export function nestedText({ raw, origin }: Given): Given {
  if (String(raw).trim() === 'none') return { raw: '{}', origin };
  const document = parseDocument(String(raw), { prettyErrors: false, uniqueKeys: false });
  if (document.errors.length + document.warnings.length > 0)
    throw new SetupError(`${origin}: is neither JSON nor YAML; ${BY_NAME}`);
  return { raw: nestedValue(document.contents, document, origin), origin };
}

function resolve(node: unknown, document: Document): unknown {
  return isAlias(node) ? node.resolve(document) : node;
}

function textOf(node: unknown, origin: string): string {
  if (!isScalar(node)) throw new SetupError(`${origin}: takes a plain value or a list of plain values`);
  const text = node.source ?? '';
  // A comment in another encoding does no harm, but a value would be misread.
  if (text.includes('\ufffd')) throw new SetupError(`${origin}: is not UTF-8 text; save the file as UTF-8`);
  return text;
}
