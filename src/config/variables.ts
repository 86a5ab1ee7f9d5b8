import { nearest } from '../core/spelling.ts';
import { CONFIG_VARIABLE, SETTINGS, type Setting, URL_VARIABLE, variableOf } from './settings.ts';
import type { Given, Source } from './source.ts';

/** For a service named tarry-amqp, Kubernetes injects TARRY_AMQP_PORT=tcp://10.0.0.1:5672. */
const SERVICE_LINK = /^(?:tcp|udp|sctp):\/\//;

/** They belong to the commands that talk to a broker, though they may look like slips for settings. */
const CLIENT_VARIABLES = /^TARRY_(?:TOKEN|PASSWORD|CA_FILE|CLIENT_CERT|CLIENT_KEY)$/;

export function readVariables(env: NodeJS.ProcessEnv): { source: Source; warnings: string[] } {
  const settings = new Map<string, Setting>(Object.values(SETTINGS).map((setting) => [variableOf(setting), setting]));
  const source = new Map<Setting, Given>();
  const warnings: string[] = [];
  for (const [name, raw = ''] of Object.entries(env)) {
    // Compose files and shell scripts pass an unset variable on as an empty one.
    if (!name.startsWith('TARRY_') || name === CONFIG_VARIABLE || name === URL_VARIABLE || raw.trim() === '') continue;
    if (CLIENT_VARIABLES.test(name) || (name.endsWith('_PORT') && SERVICE_LINK.test(raw))) continue;
    const setting = settings.get(name);
    if (setting !== undefined) {
      source.set(setting, { raw, origin: name });
      continue;
    }
    const meant = nearest(name, [CONFIG_VARIABLE, ...settings.keys()]);
    if (meant !== undefined) warnings.push(`${name} is not a setting and is ignored; did you mean ${meant}?`);
  }
  return { source, warnings };
}
