/* Settings that are each well formed, and do not go together. */
import { SetupError } from '../core/errors.ts';
import type { Config } from './config.ts';
import { flagOf, SETTINGS, variableOf } from './settings.ts';

type Field = keyof Config;

export interface Origins {
  originOf(field: Field): string;
  isGiven(field: Field): boolean;
}

/** Ignoring one of the first would leave a port less protected than its operator thinks. */
const NEEDS: readonly (readonly [Field, Field])[] = [
  ['tlsKey', 'tlsCert'],
  ['tlsClientCa', 'tlsCert'],
  ['tlsClientCerts', 'tlsClientCa'],
  ['plainHost', 'tlsCert'],
  ['amqpsPort', 'tlsCert'],
  ['httpsPort', 'tlsCert'],
  ['frontTlsPort', 'tlsCert'],
  ['rocketmqTlsPort', 'tlsCert'],
  ['aliyunTlsPort', 'tlsCert'],
  ['frontPort', 'frontUpstream'],
  ['frontTlsPort', 'frontUpstream'],
  ['frontUpstreamPasswordFile', 'frontUpstream'],
];

/** The protocols whose ports are closed unless they are given. */
const OPTIONAL = ['front', 'rocketmq', 'aliyun'] as const;

export function checkTogether(config: Config, origins: Origins): void {
  const { originOf, isGiven } = origins;
  for (const [field, needed] of NEEDS) {
    // To say "none" is to turn it off on purpose.
    if (isGiven(field) && !isGiven(needed) && (config[field] !== undefined || field === 'plainHost')) {
      throw new SetupError(`${originOf(field)} has no effect without ${flagOf(SETTINGS[needed])}; add that`);
    }
  }
  checkOptionalPorts(config, origins);
  checkPorts(config, origins);
  checkAdmin(config, origins);
}

/** An upstream with no port is allowed: the node then only releases what has been scheduled. */
function checkOptionalPorts(config: Config, { originOf }: Origins): void {
  if (config.rocketmqAdvertise && config.rocketmqPort === undefined && config.rocketmqTlsPort === undefined) {
    const needed = flagOf(SETTINGS.rocketmqPort);
    throw new SetupError(`${originOf('rocketmqAdvertise')} has no effect without ${needed}; add that`);
  }
  if (config.tlsCert === undefined || config.plainHost !== undefined) return;
  for (const name of OPTIONAL) {
    if (config[`${name}Port`] === undefined || config[`${name}TlsPort`] !== undefined) continue;
    const remedy = `use ${flagOf(SETTINGS[`${name}TlsPort`])}`;
    throw new SetupError(
      `${originOf(`${name}Port`)} has no TLS, and ${originOf('plainHost')} closes such ports; ${remedy}`,
    );
  }
}

function checkPorts(config: Config, { originOf }: Origins): void {
  const secure = config.tlsCert !== undefined;
  const plain = ['amqpPort', 'httpPort', ...OPTIONAL.map((name) => `${name}Port` as const)] as const;
  const withTls = ['amqpsPort', 'httpsPort', ...OPTIONAL.map((name) => `${name}TlsPort` as const)] as const;
  const open = [...(secure && config.plainHost === undefined ? [] : plain), ...(secure ? withTls : [])];
  for (const field of open) {
    const port = config[field];
    const other = open.find((name) => name !== field && config[name] === port);
    if (port && other !== undefined) {
      throw new SetupError(`${originOf(field)} and ${originOf(other)} are both ${port}; give them different ports`);
    }
  }
}

function checkAdmin({ adminPassword, adminPasswordFile }: Config, { originOf, isGiven }: Origins): void {
  if (adminPassword !== undefined && adminPasswordFile !== undefined) {
    throw new SetupError(
      `${originOf('adminPassword')} and ${originOf('adminPasswordFile')} give two passwords; keep one`,
    );
  }
  if (isGiven('adminUser') && adminPassword === undefined && adminPasswordFile === undefined) {
    const remedy = `set ${variableOf(SETTINGS.adminPassword)} or ${flagOf(SETTINGS.adminPasswordFile)}`;
    throw new SetupError(`${originOf('adminUser')}: the administrator has no password; ${remedy}`);
  }
}
