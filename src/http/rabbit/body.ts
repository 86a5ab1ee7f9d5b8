/* A request's JSON. Tools send flags and numbers as text, and fields that mean nothing here, and RabbitMQ takes both. */
import type { IncomingMessage } from 'node:http';
import { isPlainObject } from '../../api/fields.ts';
import { jsonOf, tableOf } from '../../api/headers.ts';
import { PROPERTIES_BYTES_MAX } from '../../api/limits.ts';
import { problem } from '../../api/problem.ts';
import { Item, type Json, type TableJson } from '../../core/admin/definitions-file.ts';
import { Refusal } from '../../core/errors.ts';
import type { Table } from '../../core/message/table.ts';
import { readJson } from '../body.ts';
import type { Flight } from '../in-flight.ts';

export const TABLE_JSON: TableJson = { tableOf, jsonOf };

export class Body extends Item {
  readonly json: Json;

  constructor(json: Json) {
    super(json, '');
    this.json = json;
  }

  has(key: string): boolean {
    return this.any(key) !== undefined;
  }

  whole(key: string, min: number, max = Number.MAX_SAFE_INTEGER): number {
    const given = this.any(key);
    const value = typeof given === 'string' && /^-?\d+$/.test(given) ? Number(given) : given;
    if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) return value;
    throw this.wrong(key, `must be a whole number from ${min} to ${max}`);
  }

  choice<const C extends string>(key: string, choices: readonly C[]): C {
    const choice = choices.find((candidate) => candidate === this.any(key));
    if (choice === undefined) throw this.wrong(key, `must be one of ${choices.join(', ')}`);
    return choice;
  }

  /** Small enough for an AMQP frame. */
  fields(key: string): Table {
    const table = this.table(key, TABLE_JSON);
    if (table.bytes.length <= PROPERTIES_BYTES_MAX) return table;
    throw this.wrong(key, `take ${table.bytes.length} bytes, and the limit is ${PROPERTIES_BYTES_MAX}`);
  }

  override wrong(key: string, complaint: string): Refusal {
    return new Refusal('invalid-argument', `${key} ${complaint}`);
  }
}

export async function readBody(request: IncomingMessage, bytesMax: number, flight: Flight): Promise<Body> {
  // Scripts leave the type to curl. A browser, which names its origin, must say JSON: no other site's form can.
  if (request.headers.origin === undefined) request.headers['content-type'] = 'application/json';
  const json = (await readJson(request, bytesMax, flight)) ?? (request.method === 'POST' ? undefined : {});
  if (!isPlainObject(json)) throw problem('bad-request', 'the request must be a JSON object');
  return new Body(json);
}
