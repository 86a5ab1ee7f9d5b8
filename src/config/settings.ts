import { formatDuration } from '../core/time/duration.ts';
import { DEFAULT_DELAY_LEVELS_MS } from '../core/time/levels.ts';
import { parseBridges, parseFrontUpstream } from './bridges.ts';
import type { Config } from './config.ts';
import { ROCKETMQ_SETTINGS } from './rocketmq.ts';
import { parseOutbox, parseStore, parseVhostStores } from './stores.ts';
import {
  orNone,
  parseClientCerts,
  parseDataDirectory,
  parseDiskFree,
  parseHost,
  parseLevels,
  parseLogLevel,
  parsePassword,
  parsePath,
  parsePort,
  parseSwitch,
  parseTimeout,
  parseUser,
  parseVhosts,
  type RawValue,
} from './values.ts';

export interface Setting<Value = unknown> {
  /** The key in the YAML file. The flag and the variable are derived from it. */
  key: string;
  /** What stands for the value in `--help`. */
  placeholder: string;
  help: string;
  /** The default, as a user would type it. */
  fallback: string;
  parse(raw: RawValue): Value;
  /** It has no flag, because other users of the machine can see a command line. */
  secret?: true;
  /** It is a map of maps, which `parse` is given as JSON. */
  nested?: true;
}

export const SETTINGS: { readonly [Field in keyof Config]: Setting<Config[Field]> } = {
  data: {
    key: 'data',
    placeholder: 'dir',
    help: 'directory that holds the messages',
    fallback: './data',
    parse: parseDataDirectory,
  },
  store: {
    key: 'store',
    placeholder: 'url',
    help: 'a postgres:// URL that all nodes share, in place of --data',
    fallback: 'embedded',
    parse: parseStore,
  },
  vhostStores: {
    key: 'vhostStores',
    placeholder: 'pairs',
    help: 'vhosts with a database of their own, as vhost=URL, separated by spaces',
    fallback: 'none',
    parse: parseVhostStores,
  },
  outbox: {
    key: 'outbox',
    placeholder: 'url',
    help: 'a postgres:// URL where applications schedule by SQL, or "store" for that of --store',
    fallback: 'none',
    parse: parseOutbox,
  },
  sinks: {
    key: 'sinks',
    placeholder: 'yaml',
    help: 'outside destinations by name, as JSON or YAML',
    fallback: 'none',
    parse: parseBridges,
    nested: true,
  },
  sources: {
    key: 'sources',
    placeholder: 'yaml',
    help: 'outside queues to take messages from, by name, as JSON or YAML',
    fallback: 'none',
    parse: parseBridges,
    nested: true,
  },
  frontUpstream: {
    key: 'frontUpstream',
    placeholder: 'url',
    help: 'an amqp:// or amqps:// URL of the RabbitMQ behind the front',
    fallback: 'none',
    parse: orNone(parseFrontUpstream),
  },
  frontUpstreamPassword: {
    key: 'frontUpstreamPassword',
    placeholder: 'password',
    help: 'password of the user in --front-upstream',
    fallback: 'none',
    parse: orNone(parsePassword),
    secret: true,
  },
  frontUpstreamPasswordFile: {
    key: 'frontUpstreamPasswordFile',
    placeholder: 'file',
    help: 'file with the password of the user in --front-upstream; or set TARRY_FRONT_UPSTREAM_PASSWORD',
    fallback: 'none',
    parse: orNone(parsePath),
  },
  frontPort: {
    key: 'frontPort',
    placeholder: 'port',
    help: 'AMQP port that stands in front of --front-upstream',
    fallback: 'none',
    parse: orNone(parsePort),
  },
  frontTlsPort: {
    key: 'frontTlsPort',
    placeholder: 'port',
    help: 'the same with TLS',
    fallback: 'none',
    parse: orNone(parsePort),
  },
  ...ROCKETMQ_SETTINGS,
  diskFreeBytesMin: {
    key: 'diskFreeMin',
    placeholder: 'size',
    help: 'free space, such as 2GiB, under which publishers are blocked',
    fallback: 'auto',
    parse: parseDiskFree,
  },
  pauseRelease: {
    key: 'pauseRelease',
    placeholder: 'yes|no',
    help: 'start with release paused in every vhost, until it is resumed',
    fallback: 'no',
    parse: parseSwitch,
  },
  host: {
    key: 'host',
    placeholder: 'address',
    help: 'address to listen on',
    fallback: '127.0.0.1',
    parse: parseHost,
  },
  amqpPort: {
    key: 'amqpPort',
    placeholder: 'port',
    help: 'AMQP port; 0 picks a free one',
    fallback: '5672',
    parse: parsePort,
  },
  httpPort: {
    key: 'httpPort',
    placeholder: 'port',
    help: 'HTTP port; 0 picks a free one',
    fallback: '15672',
    parse: parsePort,
  },
  tlsCert: {
    key: 'tlsCert',
    placeholder: 'file',
    help: 'PEM certificate and its chain; turns TLS on',
    fallback: 'none',
    parse: orNone(parsePath),
  },
  tlsKey: {
    key: 'tlsKey',
    placeholder: 'file',
    help: 'PEM private key, unless it is in the file of --tls-cert',
    fallback: 'none',
    parse: orNone(parsePath),
  },
  tlsKeyPassword: {
    key: 'tlsKeyPassword',
    placeholder: 'password',
    help: 'password of an encrypted private key',
    fallback: 'none',
    parse: orNone(parsePassword),
    secret: true,
  },
  tlsClientCa: {
    key: 'tlsClientCa',
    placeholder: 'file',
    help: 'PEM authorities that sign client certificates',
    fallback: 'none',
    parse: orNone(parsePath),
  },
  tlsClientCerts: {
    key: 'tlsClientCerts',
    placeholder: 'rule',
    help: 'with --tls-client-ca: required or optional',
    fallback: 'required',
    parse: parseClientCerts,
  },
  amqpsPort: {
    key: 'amqpsPort',
    placeholder: 'port',
    help: 'AMQP port with TLS',
    fallback: '5671',
    parse: parsePort,
  },
  httpsPort: {
    key: 'httpsPort',
    placeholder: 'port',
    help: 'HTTP port with TLS',
    fallback: '15671',
    parse: parsePort,
  },
  plainHost: {
    key: 'plainHost',
    placeholder: 'address',
    help: 'with TLS on, the address of the ports without it, or "none"',
    fallback: '127.0.0.1',
    parse: orNone(parseHost),
  },
  adminUser: {
    key: 'adminUser',
    placeholder: 'name',
    help: 'name of the first administrator',
    fallback: 'admin',
    parse: parseUser,
  },
  adminPassword: {
    key: 'adminPassword',
    placeholder: 'password',
    help: 'password of the first administrator',
    fallback: 'none',
    parse: orNone(parsePassword),
    secret: true,
  },
  adminPasswordFile: {
    key: 'adminPasswordFile',
    placeholder: 'file',
    help: 'file with the password of the first administrator; or set TARRY_ADMIN_PASSWORD',
    fallback: 'none',
    parse: orNone(parsePath),
  },
  vhosts: {
    key: 'vhosts',
    placeholder: 'names',
    help: 'virtual hosts, separated by commas; / always exists',
    fallback: '/',
    parse: parseVhosts,
  },
  delayLevelsMs: {
    key: 'delayLevels',
    placeholder: 'delays',
    help: 'what x-delay-level 1, 2, ... stand for',
    fallback: DEFAULT_DELAY_LEVELS_MS.map(formatDuration).join(' '),
    parse: parseLevels,
  },
  handshakeTimeoutMs: {
    key: 'handshakeTimeout',
    placeholder: 'duration',
    help: 'how long an AMQP or RocketMQ client may take to log in',
    fallback: '10s',
    parse: parseTimeout,
  },
  logLevel: {
    key: 'logLevel',
    placeholder: 'level',
    help: 'debug, info, warn, error or silent',
    fallback: 'info',
    parse: parseLogLevel,
  },
};

export const CONFIG_VARIABLE = 'TARRY_CONFIG';
/** Read by the commands that talk to a broker, and not by `serve`. */
export const URL_VARIABLE = 'TARRY_URL';

/** The flags of `serve`, as Commander takes them. It is told no default, which would beat the variable and the file. */
export function serveFlags(): { syntax: string; help: string }[] {
  return Object.values<Setting>(SETTINGS)
    .filter(({ secret }) => !secret)
    .map((setting) => {
      const value = setting.parse === parseSwitch ? `[${setting.placeholder}]` : `<${setting.placeholder}>`;
      return { syntax: `${flagOf(setting)} ${value}`, help: `${setting.help} (default: ${setting.fallback})` };
    });
}

export function flagOf({ key }: Setting): string {
  return `--${key.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
}

export function variableOf({ key }: Setting): string {
  return `TARRY_${key.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
}
