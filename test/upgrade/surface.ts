/* Every name that users' programs, scripts and dashboards can depend on, one to a line. */

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { METHOD_NAMES } from '../../src/amqp/codec/methods.ts';
import { STATUS_OF } from '../../src/api/problem.ts';
import { CODES_BY_EXIT, EXIT } from '../../src/cli/failure.ts';
import { CONNECTION_FLAGS, JSON_FLAG, VARIABLES } from '../../src/cli/flags.ts';
import { COMMANDS } from '../../src/cli/registry.ts';
import { connect } from '../../src/client/index.ts';
import { CONFIG_VARIABLE, flagOf, SETTINGS, URL_VARIABLE, variableOf } from '../../src/config/settings.ts';
import { ADVISORY_CODES } from '../../src/core/doctor/types.ts';
import { PARK_REASONS } from '../../src/core/message/entry.ts';
import { POLICY_KEYS } from '../../src/core/topology/policy.ts';
import { openApiDocument } from '../../src/http/openapi.ts';
import { RABBIT_ROUTES } from '../../src/http/rabbit/routes.ts';
import { createHttpServer } from '../../src/http/server.ts';
import { REQUEST } from '../../src/rocketmq/remoting/codes.ts';
import { scrapeText } from '../metrics/scrape.ts';
import { ROOT } from '../project/tree.ts';
import { startBroker } from '../support/broker.ts';

const SOURCE = join(ROOT, 'src');
/** The pages' own. */
const PRIVATE_ROUTE = /^HEAD |\*|\/docs\/|\/assets\/|\/v1\/session/;

function exported() {
  const { exports } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const entries = Object.entries(exports).flatMap(([path, { types }]) =>
    types ? [[`tarrymq${path.slice(1)}`, join(SOURCE, types.replace(/^.\/dist|\.d(?=\.ts$)/g, ''))]] : [],
  );
  const rootNames = entries.map(([, file]) => file);
  const options = { noLib: true, types: [], module: ts.ModuleKind.NodeNext };
  const host = ts.createCompilerHost(options);
  // An export that lies elsewhere is still named, and parsing the whole broker takes seconds.
  host.fileExists = (file) => /src\/(api|client|embedded)\/|package\.json$/.test(file) && ts.sys.fileExists(file);
  const program = ts.createProgram({ rootNames, options, host });
  const checker = program.getTypeChecker();
  return entries.flatMap(([name, file]) =>
    checker
      .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)))
      .map((symbol) => `${name} ${symbol.name}`),
  );
}

const methodsOf = (object, path = '') =>
  Object.entries(object).flatMap(([name, value]) =>
    typeof value === 'object' ? methodsOf(value, `${path}${name}.`) : path + name,
  );

const flagsOf = (flags = []) => flags.flatMap(({ usage }) => usage.match(/(?<!\S)--?[\w-]+/g));

const commandsOf = (specs = [], parent = '') =>
  specs.flatMap(({ usage, flags, subcommands }) => {
    const name = parent + usage.split(' ')[0];
    return [name, ...flagsOf(flags).map((flag) => `${name} ${flag}`), ...commandsOf(subcommands, `${name} `)];
  });

/** The names of its properties and choices at any depth, without following references. */
function fieldsOf(schema) {
  if (typeof schema !== 'object' || schema === null) return [];
  const { properties = {}, ...rest } = schema;
  const choices = Object.entries(properties).flatMap(([name, one]) => one.enum?.map((is) => `${name}=${is}`) ?? []);
  return [
    ...Object.keys(properties),
    ...choices,
    ...[...Object.values(properties), ...Object.values(rest)].flatMap(fieldsOf),
  ];
}

function fields() {
  const { paths, components } = JSON.parse(JSON.stringify(openApiDocument()));
  const operations = Object.values(paths).flatMap(Object.values);
  return [
    ...Object.entries(components.schemas).map(([name, schema]) => [name, fieldsOf(schema)]),
    ...operations.map(({ operationId, parameters = [], ...rest }) => [
      operationId,
      [...parameters.map(({ name }) => name).filter((name) => name && name !== 'vhost'), ...fieldsOf(rest)],
    ]),
  ].flatMap(([owner, names]) => names.map((name) => `${owner}.${name}`));
}

/** For names that no table lists. */
function inSource(pattern, folder = SOURCE) {
  const files = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.ts'));
  return files.flatMap((name) => readFileSync(join(folder, name), 'utf8').match(pattern) ?? []);
}

export async function publicSurface() {
  const broker = await startBroker();
  const { server, clock, log } = broker;
  const http = await createHttpServer({ broker: server.broker, clock, log });
  await http.close();
  const pairs = (object) => Object.entries(object).map((pair) => pair.join(' '));
  const kinds = {
    export: exported(),
    client: methodsOf(connect()),
    command: [
      'serve',
      'serve --config',
      ...commandsOf(COMMANDS),
      ...flagsOf([...CONNECTION_FLAGS, JSON_FLAG]).map((flag) => `* ${flag}`),
    ],
    'exit-code': Object.values(EXIT),
    'cli-error': Object.values(CODES_BY_EXIT).flat(),
    variable: [CONFIG_VARIABLE, URL_VARIABLE, ...Object.values(VARIABLES)],
    advisory: ADVISORY_CODES,
    setting: Object.values(SETTINGS).flatMap((one) => [one.key, variableOf(one), ...(one.secret ? [] : [flagOf(one)])]),
    route: [...http.routes.filter((route) => !PRIVATE_ROUTE.test(route)), ...Object.keys(RABBIT_ROUTES)],
    field: fields(),
    problem: pairs(STATUS_OF),
    'park-reason': PARK_REASONS,
    'policy-key': POLICY_KEYS,
    header: inSource(/(?<=')x-(?!expected|frame-options|content-type-options)[a-z-]*[a-z](?=')/g),
    metric: [
      ...(await scrapeText(broker)).match(/(?<=^# TYPE )\w+/gm),
      ...inSource(/(?<=')tarry_\w+(?=')/g, join(SOURCE, 'metrics')),
    ],
    amqp: METHOD_NAMES,
    rocketmq: Object.values(REQUEST),
  };
  const lines = Object.entries(kinds).flatMap(([kind, names]) => names.map((name) => `${kind} ${name}`));
  return [...new Set(lines)].sort();
}
