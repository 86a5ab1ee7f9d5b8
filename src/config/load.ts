import { within } from '../bridges/options.ts';
import { SetupError } from '../core/errors.ts';
import { readPasswordFile, withOwnPassword, withPassword } from './bridges.ts';
import type { Config } from './config.ts';
import { readConfigFile } from './file.ts';
import { CONFIG_VARIABLE, flagOf, SETTINGS, type Setting } from './settings.ts';
import type { Given, Source } from './source.ts';
import { SAME_AS_STORE } from './stores.ts';
import { checkTogether, type Origins } from './together.ts';
import { parseGiven, parsePath, passwordWarning } from './values.ts';
import { readVariables } from './variables.ts';
import { nestedText } from './yaml.ts';

/** By each setting's key, and `config` for the file. A switch with no value is `true`. */
export type Flags = Readonly<Record<string, string | true | undefined>>;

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
    parseGiven(setting.nested ? nestedText(winner(setting)) : winner(setting), setting.parse),
  ]);
  const config: Config = Object.fromEntries(fields);
  const originOf = (field: keyof Config): string => winner(SETTINGS[field]).origin;
  const isGiven = (field: keyof Config): boolean => given.has(SETTINGS[field]);
  checkTogether(config, { originOf, isGiven });
  if (config.store !== undefined && flags.data !== undefined) {
    throw new SetupError(`--data and ${originOf('store')} name two stores; keep one, or add --store embedded`);
  }
  if (config.outbox === SAME_AS_STORE) {
    if (config.store === undefined) {
      throw new SetupError(`${originOf('outbox')}: the store is not PostgreSQL; give the outbox's own URL`);
    }
    config.outbox = config.store;
  }
  await readPasswords(config, originOf, env);
  const spaced = passwordWarning(config.adminPassword ?? '');
  return { config, warnings: [...variables.warnings, ...(spaced ? [`for ${config.adminUser}, ${spaced}`] : [])] };
}

async function readPasswords(config: Config, originOf: Origins['originOf'], env: NodeJS.ProcessEnv): Promise<void> {
  const fromFile = async (field: 'adminPasswordFile' | 'frontUpstreamPasswordFile'): Promise<string | undefined> =>
    config[field] && readPasswordFile(config[field], originOf(field));
  config.adminPassword ??= await fromFile('adminPasswordFile');
  const { frontUpstream } = config;
  if (frontUpstream !== undefined) {
    const passwords = [config.frontUpstreamPassword, await fromFile('frontUpstreamPasswordFile')];
    config.frontUpstream = within(originOf('frontUpstream'), () => withPassword(frontUpstream, passwords));
  }
  for (const field of ['sinks', 'sources'] as const) {
    const origin = originOf(field);
    config[field] = await Promise.all(config[field].map((bridge) => withOwnPassword(bridge, { origin, env })));
  }
}

function readFlags(flags: Flags): Source {
  const source = new Map<Setting, Given>();
  for (const setting of Object.values(SETTINGS)) {
    const raw = flags[setting.key];
    if (raw !== undefined) source.set(setting, { raw: String(raw), origin: flagOf(setting) });
  }
  return source;
}

async function readNamedFile(flags: Flags, env: NodeJS.ProcessEnv): Promise<Source> {
  const raw = flags.config?.toString() ?? (env[CONFIG_VARIABLE]?.trim() || undefined);
  if (raw === undefined) return new Map();
  const origin = flags.config === undefined ? CONFIG_VARIABLE : '--config';
  return readConfigFile({ path: parseGiven({ raw, origin }, parsePath), origin });
}
