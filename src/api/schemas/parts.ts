/* What the schemas are made of. One with a `title` becomes a named component of the OpenAPI document. */
import Type, {
  type TInteger,
  type TObject,
  type TProperties,
  type TSchema,
  type TSchemaOptions,
  type TString,
} from 'typebox';
import { NAME_BYTES_MAX } from '../../core/limits.ts';
import { isPlainObject, isText } from '../fields.ts';
import type * as T from '../types.ts';

export const optional = Type.Optional;

export function object<P extends TProperties>(properties: P, options: TSchemaOptions = {}): TObject<P> {
  return Type.Object(properties, { additionalProperties: false, ...options });
}

export function text(description: string, options: TSchemaOptions = {}): TString {
  return Type.String({ description, ...options });
}

/** JSON Schema counts characters, and AMQP counts bytes. */
export function shortText(description: string, options: TSchemaOptions = {}): TString {
  const schema = text(description, { 'x-max-bytes': NAME_BYTES_MAX, ...options });
  return Type.Refine(schema, (value) => isText(value, NAME_BYTES_MAX));
}

export function name(description: string): TString {
  return shortText(description, { minLength: 1 });
}

export function whole(description: string, minimum = 0, maximum = Number.MAX_SAFE_INTEGER): TInteger {
  return Type.Integer({ description, minimum, maximum });
}

export function flag(description: string): Type.TBoolean {
  return Type.Boolean({ description });
}

export function choice<const C extends string[]>(values: readonly [...C], description: string): Type.TEnum<C> {
  return Type.Enum(values, { type: 'string', description });
}

/** The same schema under each of these names. */
export function each<const Name extends string, S extends TSchema>(names: readonly Name[], schema: S): Record<Name, S> {
  return Object.fromEntries(names.map((name) => [name, schema])) as Record<Name, S>;
}

export function timestamp(description: string): TString {
  return text(description, { format: 'date-time' });
}

export function duration(description: string): Type.TUnsafe<T.Duration> {
  return numberOrText(
    `${description} Milliseconds, or text such as \`30m\`, \`1h30m\` or \`PT30M\`.`,
    'milliseconds or text such as "30m"',
  );
}

export function instant(description: string): Type.TUnsafe<T.Instant> {
  return numberOrText(
    `${description} Epoch milliseconds, RFC 3339, or a local time with \`timezone\`.`,
    'epoch milliseconds or text such as "2027-03-07T16:21:00+08:00"',
  );
}

export function numberOrText(description: string, expected: string): Type.TUnsafe<number | string> {
  return Type.Unsafe(Type.Union([Type.String(), Type.Number()], { description, 'x-expected': expected }));
}

/** An object whose values are checked where they are read. */
export function record<Value>(description: string): Type.TUnsafe<Record<string, Value>> {
  return Type.Refine(Type.Unsafe({ type: 'object', additionalProperties: true, description }), isPlainObject);
}

export const Timezone = shortText('For a local time: a name such as `Asia/Shanghai`, or an offset.', { minLength: 1 });
