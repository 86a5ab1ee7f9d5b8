/* A compiled schema says whether an input is good. Only a bad one is walked, to name its first fault in plain words. */
import type { Static, TSchema } from 'typebox';
import { Compile, type Validator } from 'typebox/schema';
import { nearest } from '../core/spelling.ts';
import { child, invalid, isPlainObject, requireText, shown } from './fields.ts';
import { type ProblemError, problem } from './problem.ts';

/** The keywords that our schemas use. */
interface Shape {
  readonly type?: string;
  readonly properties?: Readonly<Record<string, Shape>>;
  readonly required?: readonly string[];
  readonly items?: Shape;
  readonly anyOf?: readonly Shape[];
  readonly enum?: readonly string[];
  readonly minimum?: number;
  readonly maximum?: number;
  readonly minItems?: number;
  readonly maxItems?: number;
  /** A secret, which no error may repeat. */
  readonly writeOnly?: boolean;
  readonly 'x-max-bytes'?: number;
  /** Continues "must be", where the type alone would not say enough. */
  readonly 'x-expected'?: string;
}

/** What other systems call our fields. */
const SYNONYMS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    at: 'dueAt deliverAt runAt time when',
    body: 'payload data content message',
    delay: 'in after deliverIn delaySeconds',
    group: 'shardingKey messageGroup',
    hold: 'held transaction transactional',
    keyPrefix: 'prefix',
    roles: 'tags role',
    ttl: 'expiration',
    timezone: 'tz zone',
    receipts: 'receiptHandle ids',
  }).flatMap(([ours, theirs]) => theirs.split(' ').map((name) => [name, ours] as const)),
);

const validators = new WeakMap<object, Validator>();

export function validate<S extends TSchema>(schema: S, value: unknown, path = ''): asserts value is Static<S> {
  if (!fits(schema, value)) throw faultOf(schema, value, path);
}

function fits(schema: object, value: unknown): boolean {
  let validator = validators.get(schema);
  if (!validator) {
    validator = Compile(schema) as Validator;
    validators.set(schema, validator);
  }
  return validator.Check(value);
}

function faultOf(shape: Shape, value: unknown, path: string): ProblemError {
  if (shape.properties && isPlainObject(value)) return faultOfObject(shape, value, path);
  if (shape.items && Array.isArray(value)) return faultOfArray(shape, shape.items, value, path);
  if (shape.anyOf?.[0]?.properties && isPlainObject(value)) return faultOfAction(shape.anyOf, value, path);
  if (shape.type === 'string' && typeof value === 'string' && !shape.enum) {
    if (value === '') return invalid(path, 'must not be empty');
    requireText(path, value, shape['x-max-bytes']);
  }
  const complaint = `must be ${expected(shape)}${shape.writeOnly ? '' : `, not ${shown(value)}`}`;
  if (!path) return invalid(path, `the input ${complaint}`);
  const isOver = typeof value === 'number' && shape.maximum !== undefined && value > shape.maximum;
  return problem(isOver ? 'limit-exceeded' : 'invalid-argument', complaint, { field: path });
}

function faultOfObject(shape: Shape, value: Record<string, unknown>, path: string): ProblemError {
  const { properties = {}, required = [] } = shape;
  const unknown = Object.keys(value).find((name) => !Object.hasOwn(properties, name));
  if (unknown !== undefined) return invalid(child(path, unknown), unknownField(unknown, Object.keys(properties)));
  for (const [name, inner] of Object.entries(properties)) {
    if (value[name] !== undefined) {
      if (!fits(inner, value[name])) return faultOf(inner, value[name], child(path, name));
    } else if (required.includes(name)) return invalid(child(path, name), `is missing; give ${expected(inner)}`);
  }
  return invalid(path, 'has fields that are hidden or inherited; give a plain object');
}

function unknownField(name: string, known: readonly string[]): string {
  if (known.length === 0) return 'is not known; this operation takes no fields';
  // Any two letters are within two edits of any other two.
  const alike = name.length > 2 && name.length < 64 ? nearest(name, known) : undefined;
  const meant = known.find((ours) => ours === SYNONYMS.get(name)) ?? alike;
  return `is not a known field; ${meant ? `did you mean ${meant}?` : `the fields are ${known.join(', ')}`}`;
}

function faultOfArray({ minItems = 0, maxItems }: Shape, items: Shape, value: unknown[], field: string): ProblemError {
  if (value.length < minItems) return invalid(field, 'must not be empty');
  if (maxItems !== undefined && value.length > maxItems) {
    const complaint = `has ${value.length} items, and the limit is ${maxItems}; send them in several requests`;
    return problem('limit-exceeded', complaint, { field, status: 413 });
  }
  const index = value.findIndex((item) => !fits(items, item));
  return faultOf(items, value[index], `${field}[${index}]`);
}

/** For a choice of objects, which their `action` tells apart. */
function faultOfAction(choices: readonly Shape[], value: Record<string, unknown>, path: string): ProblemError {
  const actionsOf = (choice: Shape): readonly string[] => choice.properties?.action?.enum ?? [];
  const chosen = choices.find((choice) => actionsOf(choice).includes(value.action as string));
  if (chosen) return faultOfObject(chosen, value, path);
  const wanted = expected({ enum: choices.flatMap(actionsOf) });
  const complaint =
    value.action === undefined ? `is missing; give ${wanted}` : `must be ${wanted}, not ${shown(value.action)}`;
  return invalid(child(path, 'action'), complaint);
}

function expected(shape: Shape): string {
  if (shape['x-expected']) return shape['x-expected'];
  if (shape.enum) return `one of ${shape.enum.join(', ')}`;
  switch (shape.type) {
    case 'string':
      return 'text';
    case 'boolean':
      return 'true or false';
    case 'array':
      return 'an array';
    case 'integer':
      return `a whole number from ${shape.minimum} to ${shape.maximum}`;
    default:
      return 'an object';
  }
}
