import { Refusal, SetupError } from '../core/errors.ts';
import type { Config } from './config.ts';
import { readConfigFile } from './file.ts';
import { CONFIG_VARIABLE, flagOf, SETTINGS, type Setting } from './settings.ts';
import type { Given, Source } from './source.ts';
import { SAME_AS_STORE } from './stores.ts';
import { parsePath } from './values.ts';
import { readVariables } from './variables.ts';

/** By each setting's key, and `config` for the file. */
export type Flags = Readonly<Record<string, string | undefined>>;

/** Flags beat variables, which beat the file. */
export async function loadConfig(input: {
  flags: Flags;
  env: NodeJS.ProcessEnv;
}): Promise<{ config: Config; warnings: string[] }> {
  const { flags, env } = input;
  const variables = readVariables(env);
  const given: Source = new Map([...(await readNamedFile(flags, env)), ...variables.source, ...readFlags(flags)]);
  const winner = (setting: Setting): Given =>
    given.get(setting) ?? { raw: setting.fallback, origin: `the default of ${flagOf(setting)}` };
  const fields = Object.entries<Setting>(SETTINGS).map(([field, setting]) => [
    field,
    parseGiven(winner(setting), setting.parse),
  ]);
  const config: Config = Object.fromEntries(fields);
  if (config.amqpPort !== 0 && config.amqpPort === config.httpPort) {
    const origins = `${winner(SETTINGS.amqpPort).origin} and ${winner(SETTINGS.httpPort).origin}`;
    throw new SetupError(`${origins} are both ${config.amqpPort}; give AMQP and HTTP different ports`);
  }
  if (config.store !== undefined && flags.data !== undefined) {
    throw new SetupError(
      `--data and ${winner(SETTINGS.store).origin} name two stores; keep one, or add --store embedded`,
    );
  }
  if (config.outbox === SAME_AS_STORE) {
    if (config.store === undefined) {
      throw new SetupError(`${winner(SETTINGS.outbox).origin}: the store is not PostgreSQL; give the outbox's own URL`);
    }
    config.outbox = config.store;
  }
  return { config, warnings: variables.warnings };
}

function readFlags(flags: Flags): Source {
  const source = new Map<Setting, Given>();
  for (const setting of Object.values(SETTINGS)) {
    const raw = flags[setting.key];
    if (raw !== undefined) source.set(setting, { raw, origin: flagOf(setting) });
  }
  return source;
}

async function readNamedFile(flags: Flags, env: NodeJS.ProcessEnv): Promise<Source> {
  const raw = flags.config ?? (env[CONFIG_VARIABLE]?.trim() || undefined);
  if (raw === undefined) return new Map();
  const origin = flags.config === undefined ? CONFIG_VARIABLE : '--config';
  return readConfigFile({ path: parseGiven({ raw, origin }, parsePath), origin });
}

function parseGiven<Value>({ raw, origin }: Given, parse: Setting<Value>['parse']): Value {
  try {
    return parse(raw);
  } catch (error) {
    if (error instanceof SetupError || error instanceof Refusal) throw new SetupError(`${origin}: ${error.message}`);
    throw error;
  }
}
