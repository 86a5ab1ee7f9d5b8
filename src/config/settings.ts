import { formatDuration } from '../core/time/duration.ts';
import { DEFAULT_DELAY_LEVELS_MS } from '../core/time/levels.ts';
import type { Config } from './config.ts';
import { parseOutbox, parseStore, parseVhostStores } from './stores.ts';
import {
  parseHost,
  parseLevels,
  parseLogLevel,
  parsePath,
  parsePort,
  parseTimeout,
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
}

export const SETTINGS: { readonly [Field in keyof Config]: Setting<Config[Field]> } = {
  data: {
    key: 'data',
    placeholder: 'dir',
    help: 'directory that holds the messages',
    fallback: './data',
    parse: parsePath,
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
    help: 'how long an AMQP client may take to log in',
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

export function flagOf({ key }: Setting): string {
  return `--${key.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
}

export function variableOf({ key }: Setting): string {
  return `TARRY_${key.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
}
