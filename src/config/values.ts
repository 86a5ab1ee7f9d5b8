import { isIP } from 'node:net';
import { homedir } from 'node:os';
import { Refusal, SetupError } from '../core/errors.ts';
import { NAME_BYTES_MAX } from '../core/limits.ts';
import { parseDuration } from '../core/time/duration.ts';
import { parseDelayLevels } from '../core/time/levels.ts';
import { quote } from '../core/time/typed.ts';
import { CLIENT_CERTS, type ClientCerts, LOG_LEVELS, type LogLevel } from './config.ts';
import type { Given } from './source.ts';

/** A setting as typed. Only a file can give a list. */
export type RawValue = string | readonly string[];

const TIMEOUT_MS_MIN = 100;
const TIMEOUT_MS_MAX = 3_600_000;

const SWITCHES = new Map([
  ...['yes', 'true', 'on', '1'].map((word) => [word, true] as const),
  ...['no', 'false', 'off', '0'].map((word) => [word, false] as const),
]);

/** Lets a flag turn off what a variable or the file has set. */
export function orNone<Value>(parse: (raw: RawValue) => Value): (raw: RawValue) => Value | undefined {
  return (raw) => (single(raw) === 'none' ? undefined : parse(raw));
}

export function parsePath(raw: RawValue): string {
  const text = single(raw);
  // Some platforms hand secrets round as text in variables, and any later error would quote it.
  if (text.includes('-----BEGIN')) throw new SetupError('takes the path of a file, not what is in it');
  // In double quotes, YAML reads the \t of "C:\tarry" as a tab.
  if (/\p{Cc}/u.test(text)) throw wrong(text, 'has a control character; in YAML, put backslashes in single quotes');
  // No shell expands this in a file, and a directory named ~ is a hazard.
  return text.replace(/^~(?=$|\/)/, () => homedir());
}

/** Even a mistyped one must not become a directory that has the password in its name. */
export function looksLikeUrl(text: string): boolean {
  return /^\s*postgres(ql)?:|:\/\/|:[^/\\]*@|password=/i.test(text);
}

export function parseDataDirectory(raw: RawValue): string {
  if (looksLikeUrl(single(raw))) throw new SetupError('takes a directory; a PostgreSQL URL goes in --store');
  return parsePath(raw);
}

export function parseHost(raw: RawValue): string {
  const text = single(raw);
  const host = text.replace(/^\[(.*)\]$/, '$1');
  if (isIP(host) !== 0 || (/^[\w.-]{1,253}$/.test(host) && /[a-z]/i.test(host))) return host;
  throw wrong(text, 'is not an address or host name; write it with no scheme or port, as in 127.0.0.1 or 0.0.0.0');
}

export function parsePort(raw: RawValue): number {
  const text = single(raw);
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw wrong(text, 'is not a port; use a whole number from 1 to 65535, or 0 for any free port');
}

export function parseVhosts(raw: RawValue): string[] {
  const listed = typeof raw === 'string' ? raw.split(',').map((name) => name.trim()) : raw;
  const names = listed.filter((name) => name !== '');
  for (const name of names) {
    if (Buffer.byteLength(name) > NAME_BYTES_MAX) throw wrong(name, `is longer than ${NAME_BYTES_MAX} bytes`);
    if (/\p{Cc}/u.test(name)) throw wrong(name, 'has a control character; separate names with commas');
  }
  return [...new Set(['/', ...names])];
}

export function parseLevels(raw: RawValue): number[] {
  return parseDelayLevels(typeof raw === 'string' ? raw : raw.join(';'));
}

export function parseTimeout(raw: RawValue): number {
  const text = single(raw);
  const ms = parseDuration(text);
  if (ms >= TIMEOUT_MS_MIN && ms <= TIMEOUT_MS_MAX) return ms;
  throw wrong(text, 'is not between 100ms and 1h; a plain number is milliseconds, so write seconds as in 10s');
}

export function parseLogLevel(raw: RawValue): LogLevel {
  const text = single(raw);
  const level = LOG_LEVELS.find((name) => name === text.toLowerCase().replace(/^warning$/, 'warn'));
  if (level !== undefined) return level;
  throw wrong(text, `is not a log level; use one of ${LOG_LEVELS.join(', ')}`);
}

export function parseSwitch(raw: RawValue): boolean {
  const text = single(raw);
  const on = SWITCHES.get(text.toLowerCase());
  if (on !== undefined) return on;
  throw wrong(text, 'is neither yes nor no');
}

export function parseDiskFree(raw: RawValue): number | undefined {
  const text = single(raw);
  if (text === 'auto') return undefined;
  if (text === '0') return 0;
  const [, amount, prefix = '', binary] = /^(\d{1,15}(?:\.\d+)?)\s*([kmgt])(i)?b?$/i.exec(text) ?? [];
  const bytes = Math.round(Number(amount) * (binary ? 1024 : 1000) ** ('kmgt'.indexOf(prefix.toLowerCase()) + 1));
  if (Number.isSafeInteger(bytes)) return bytes;
  throw wrong(text, 'is not a size; write it with a unit, as in 500MB or 2GiB, or use auto, or 0 for no alarm');
}

export function parseClientCerts(raw: RawValue): ClientCerts {
  const text = single(raw);
  const rule = CLIENT_CERTS.find((name) => name === text.toLowerCase());
  if (rule !== undefined) return rule;
  throw wrong(text, `is neither ${CLIENT_CERTS.join(' nor ')}`);
}

/** It is not quoted, in case it is `user:password`. */
export function parseUser(raw: RawValue): string {
  const text = single(raw);
  if (Buffer.byteLength(text) <= NAME_BYTES_MAX && !/[:\p{Cc}]/u.test(text)) return text;
  throw new SetupError(`a user's name is up to ${NAME_BYTES_MAX} bytes, with no colon or control character`);
}

/** Line breaks and blank lines at the end are left by `echo` and by editors. Spaces on the line itself count. */
export function withoutLineEnds(text: string): string {
  const end = text.trimEnd().length;
  return text.slice(0, end) + text.slice(end).split(/[\r\n]/)[0];
}

/** The one rule for a new password, wherever it comes from, so that one secret serves the broker and the commands. */
export function parsePassword(raw: RawValue): string {
  const password = withoutLineEnds(oneValue(raw));
  if (password.trim() === '') throw new SetupError('is empty, or only spaces');
  if (/\p{Cc}/u.test(password))
    throw new SetupError('has several lines or a control character; give it alone, on one line');
  if (password.includes('\ufffd')) throw new SetupError('is not UTF-8 text; save the password as UTF-8');
  return password;
}

/** Nobody sees such a space, and the `echo` of Windows adds one. */
export function passwordWarning(password: string): string | undefined {
  return password === password.trim()
    ? undefined
    : 'the password begins or ends with a space, which counts as part of it';
}

/** Puts where the user wrote it before any complaint. */
export function parseGiven<Value>({ raw, origin }: Given, parse: (raw: RawValue) => Value): Value {
  try {
    return parse(raw);
  } catch (error) {
    if (error instanceof SetupError || error instanceof Refusal) throw new SetupError(`${origin}: ${error.message}`);
    throw error;
  }
}

export function oneValue(raw: RawValue): string {
  if (typeof raw !== 'string') throw new SetupError('takes one value, not a list');
  return raw;
}

function single(raw: RawValue): string {
  const text = oneValue(raw).trim();
  if (text === '') throw new SetupError('is empty; give a value, or leave it out for the default');
  return text;
}

function wrong(text: string, complaint: string): SetupError {
  return new SetupError(`${quote(text)} ${complaint}`);
}
