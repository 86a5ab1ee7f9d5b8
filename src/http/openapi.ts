/* The OpenAPI 3.1 document, made from the routes and the schemas that check real requests. */
import { STATUS_CODES } from 'node:http';
import type { TObject, TSchema } from 'typebox';
import { isPlainObject } from '../api/fields.ts';
import { fieldInPath, type Operation, publicPath, ROUTES } from '../api/operations.ts';
import { Problem, SCHEMAS } from '../api/schemas/operations.ts';

/** By the word after `/v1/`: the heading that a route comes under, and what its `{name}` is. */
const SECTIONS: Readonly<Record<string, { tag: string; name?: string }>> = {
  messages: { tag: 'Messages', name: "The message's id." },
  keys: { tag: 'Messages by key', name: "The message's key." },
  export: { tag: 'Import and export' },
  imports: { tag: 'Import and export', name: "The import's id." },
  queues: { tag: 'Queues', name: "The queue's name." },
  topics: { tag: 'Topics and consumer groups', name: "The topic's name." },
  'check-backs': { tag: 'Messages' },
  exchanges: { tag: 'Exchanges', name: "The exchange's name." },
  due: { tag: 'Messages' },
  levels: { tag: 'Messages' },
  jobs: { tag: 'Jobs', name: "The job's id." },
  schedules: { tag: 'Recurring schedules', name: "The schedule's name." },
  whoami: { tag: 'Access' },
  users: { tag: 'Access', name: "The user's name." },
  permissions: { tag: 'Access', name: "The user's name." },
  tokens: { tag: 'Access', name: "The token's id." },
  'access-keys': { tag: 'Access', name: "The access key's id." },
  vhosts: { tag: 'Vhosts', name: "The vhost's name." },
  limits: { tag: 'Vhosts' },
  tracing: { tag: 'Vhosts' },
  policies: { tag: 'Policies', name: "The policy's name." },
  release: { tag: 'Pausing and pacing' },
  definitions: { tag: 'Definitions', name: "The vhost's name." },
  trace: { tag: 'Broker', name: "The message's key or id." },
};

/** These concern the whole broker, or have their vhost in the path. */
const WITHOUT_VHOST = /^\/v1\/(activity|bridges|users|tokens|vhosts|definitions|access-keys\/|permissions$)/;
const BODY_IS_OPTIONAL: readonly Operation[] = [
  'declareQueue',
  'declareExchange',
  'releaseById',
  'releaseByKey',
  'receive',
  'putTopic',
  'putGroup',
  'receiveInGroup',
  'takeCheckBacks',
  'createToken',
  'createAccessKey',
  'pauseRelease',
  'resumeRelease',
];

const VHOST = {
  name: 'vhost',
  in: 'query',
  description: 'The virtual host.',
  schema: { type: 'string', default: '/' },
};
const IDEMPOTENCY_KEY = {
  name: 'Idempotency-Key',
  in: 'header',
  description: 'A repeat within a day gets the first answer, and changes nothing.',
  schema: { type: 'string' },
};

const PROBLEM = { description: 'A problem', content: { 'application/problem+json': { schema: Problem } } };
/** Its answer is a stream, so it is none of the operations. */
const BACKUP = {
  operationId: 'backup',
  summary: 'Take a backup of the embedded store',
  tags: ['Broker'],
  responses: { 200: { description: 'OK', content: { 'application/octet-stream': {} } }, default: PROBLEM },
};

export function openApiDocument(): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const operation of Object.keys(ROUTES) as Operation[]) {
    const [method, route] = ROUTES[operation];
    const path = publicPath(route);
    paths[path] = { ...paths[path], [method.toLowerCase()]: describe(operation) };
  }
  paths['/v1/backup'] = { get: BACKUP };
  const schemas: Record<string, unknown> = {};
  return {
    openapi: '3.1.0',
    info: { title: 'Tarry', version: '1', description: 'Schedule messages for later, control them, and receive them.' },
    security: [{ basic: [] }, { bearer: [] }],
    paths: hoist(paths, schemas),
    components: {
      schemas,
      securitySchemes: { basic: { type: 'http', scheme: 'basic' }, bearer: { type: 'http', scheme: 'bearer' } },
    },
  };
}

function describe(operation: Operation): object {
  const [method, path, status] = ROUTES[operation];
  const { summary, input, result } = SCHEMAS[operation];
  const { tag = 'Broker', name } = SECTIONS[path.split('/')[2] ?? ''] ?? {};
  const parameters: object[] = Object.entries({ [fieldInPath(path)]: name, group: "The consumer group's name." })
    .filter(([place]) => publicPath(path).includes(`{${place}}`))
    .map(([place, description]) => ({
      name: place,
      in: 'path',
      required: true,
      description,
      schema: { type: 'string' },
    }));
  if (input && method === 'GET') parameters.push(...queryOf(input as TObject));
  if (operation === 'schedule' || operation === 'scheduleBatch') parameters.push(IDEMPOTENCY_KEY);
  if (!WITHOUT_VHOST.test(path)) parameters.push(VHOST);
  return {
    operationId: operation,
    summary,
    tags: [tag],
    parameters,
    requestBody: input && method !== 'GET' ? bodyOf(operation, input) : undefined,
    responses: {
      [status]: { description: STATUS_CODES[status], content: result && { 'application/json': { schema: result } } },
      default: PROBLEM,
    },
  };
}

function queryOf({ properties }: TObject): object[] {
  return Object.entries(properties).map(([name, schema]) => {
    const { description, anyOf, ...rest } = schema as Record<string, unknown>;
    // In a query, "a number or text" is text.
    return { name, in: 'query', description, schema: anyOf ? { type: 'string' } : rest };
  });
}

function bodyOf(operation: Operation, schema: TSchema): object {
  const [example] = (schema as { examples?: unknown[] }).examples ?? [];
  const required = !BODY_IS_OPTIONAL.includes(operation);
  return { required, content: { 'application/json': { schema, example } } };
}

/** A copy in which each schema with a title has moved to `named`, so that generated clients get good type names. */
function hoist(value: unknown, named: Record<string, unknown>): unknown {
  if (Array.isArray(value)) return value.map((item) => hoist(item, named));
  if (!isPlainObject(value)) return value;
  const entries = Object.entries(value).filter(([name]) => name !== 'x-expected');
  const copy = Object.fromEntries(entries.map(([name, inner]) => [name, hoist(inner, named)]));
  if (typeof value.title !== 'string') return copy;
  named[value.title] = copy;
  return { $ref: `#/components/schemas/${value.title}` };
}
