/* Flags that several commands share. */
import type { Filter, PendingState } from '../api/types.ts';
import { URL_VARIABLE } from '../config/settings.ts';
import type { Flag } from './command.ts';
import { usage } from './failure.ts';

/** A secret has no flag, because other users of a machine can see a command line. */
export const VARIABLES = {
  token: 'TARRY_TOKEN',
  password: 'TARRY_PASSWORD',
  caFile: 'TARRY_CA_FILE',
  clientCert: 'TARRY_CLIENT_CERT',
  clientKey: 'TARRY_CLIENT_KEY',
} as const;

export const CONNECTION_FLAGS: readonly Flag[] = [
  {
    usage: '--url <url>',
    help: `http://user:password@host:port (default: ${URL_VARIABLE}, or guest on 127.0.0.1:15672)`,
  },
  { usage: '--vhost <name>', help: 'virtual host (default: /)' },
  { usage: '--ca-file <file>', help: `for https, trust this CA alone (default: ${VARIABLES.caFile})` },
  { usage: '--client-cert <file>', help: `for https, show this certificate (default: ${VARIABLES.clientCert})` },
  { usage: '--client-key <file>', help: `its key, if that is in another file (default: ${VARIABLES.clientKey})` },
];
export const JSON_FLAG: Flag = { usage: '--json', help: 'print JSON, for scripts' };
export const YES_FLAG: Flag = { usage: '-y, --yes', help: 'do not ask first' };
export const TIMEZONE_FLAG: Flag = { usage: '--timezone <zone>', help: 'for local times (default: your own)' };

export const LANE_FLAGS: readonly Flag[] = [
  { usage: '--queue <name>', help: 'only messages sent to this queue' },
  { usage: '--exchange <name>', help: 'only messages sent to this exchange' },
];

export const DESTINATION_FILTER_FLAGS: readonly Flag[] = [
  ...LANE_FLAGS,
  { usage: '--topic <name>', help: 'only messages sent to this topic' },
];

export const TARGET_FLAGS: readonly Flag[] = [
  { usage: '--key <key>', help: 'the message with this key' },
  { usage: '--id <id>', help: 'the message with this id' },
];

export const STATE_FLAG: Flag = {
  usage: '--state <state>',
  help: 'only messages in this state',
  choices: ['scheduled', 'held', 'parked'],
};

export const FILTER_FLAGS: readonly Flag[] = [
  STATE_FLAG,
  ...DESTINATION_FILTER_FLAGS,
  { usage: '--key-prefix <text>', help: 'only keys that start with this' },
  { usage: '--due-from <time>', help: 'only messages due at or after this' },
  { usage: '--due-before <time>', help: 'only messages due before this' },
  TIMEZONE_FLAG,
];

export interface FilterFlags {
  state?: PendingState;
  queue?: string;
  exchange?: string;
  topic?: string;
  keyPrefix?: string;
  dueFrom?: string;
  dueBefore?: string;
}

/** Empty if no filter flag was given. */
export function filterOf(flags: FilterFlags, timezone: string): Filter {
  atMostOne(flags, 'queue', 'exchange', 'topic');
  const { state, queue, exchange, topic, keyPrefix, dueFrom, dueBefore } = flags;
  const zone = (dueFrom ?? dueBefore) === undefined ? undefined : timezone;
  return defined({ state, queue, exchange, topic, keyPrefix, dueFrom, dueBefore, timezone: zone });
}

export function defined<T extends object>(value: T): T {
  return Object.fromEntries(Object.entries(value).filter(([, member]) => member !== undefined)) as T;
}

export function flagName(key: string): string {
  return `--${key.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
}

export function atMostOne<Flags extends object>(flags: Flags, ...keys: (keyof Flags & string)[]): void {
  const given = keys.filter((key) => flags[key] !== undefined).map(flagName);
  if (given.length > 1) throw usage(`${given.join(' and ')} do not go together; give one of them`);
}

export function wholeNumber(flag: string, text: string | undefined, min = 1): number | undefined {
  if (text === undefined) return undefined;
  if (isWhole(text, min)) return Number(text);
  throw usage(`${flag} is "${text}"; give a whole number, ${min} or more`);
}

export function numberOrDefault(what: string, text: string, min: number): number | 'default' {
  if (text === 'default') return text;
  if (isWhole(text, min)) return Number(text);
  throw usage(`${what} is "${text}"; give a whole number, ${min} or more, or the word default`);
}

function isWhole(text: string, min: number): boolean {
  return /^\d{1,15}$/.test(text) && Number(text) >= min;
}
