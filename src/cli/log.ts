import type { Writable } from 'node:stream';
import { pino, stdSerializers, stdTimeFunctions } from 'pino';
import type { LogLevel } from '../config/config.ts';
import type { Log } from '../core/log.ts';
import { printable } from '../printable.ts';

/** Lines are dropped while this much waits for the reader: delivering messages matters more than logging it. */
export const BACKLOG_BYTES_MAX = 1024 * 1024;
const FLUSH_MS_MAX = 1000;
/** Nothing logs a secret on purpose, but the errors of libraries carry URLs, requests and whole clients. */
const SECRET_FIELDS = ['password', 'authorization', 'rawPacket'].flatMap((name) => [name, `*.${name}`]);
const PASSWORD_IN_URL = /(:\/\/[^\s:/"\\]*:)[^\s/"]*@/g;

export interface Output extends Writable {
  isTTY?: boolean;
  hasColors?(): boolean;
  _handle?: { setBlocking?(blocking: boolean): void };
}

/** Readable on a terminal, JSON otherwise. `flush` gives a slow reader a moment before the process exits. */
export async function openLog(output: Output, level: LogLevel): Promise<{ log: Log; flush(): Promise<void> }> {
  const format = output.isTTY ? await prettyFormat(output.hasColors?.() ?? false) : jsonFormat;
  // Node writes to a terminal synchronously, so Ctrl-S or a stalled SSH link would freeze the broker.
  if (output.isTTY) output._handle?.setBlocking?.(false);
  // A closed pipe or a full disk has nowhere to be reported.
  output.on('error', () => {});

  let dropped = 0;
  const write = (line: string): void => {
    if (output.writableLength > BACKLOG_BYTES_MAX) dropped++;
    else output.write(Buffer.from(format(line.replace(PASSWORD_IN_URL, '$1***@'))));
  };
  const log = pino(
    {
      level,
      base: { pid: process.pid },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      redact: { paths: [...SECRET_FIELDS, 'err.client'], censor: '***' },
      serializers: { err: stdSerializers.err, error: stdSerializers.err },
    },
    { write },
  );
  output.on('drain', () => {
    const lines = dropped;
    dropped = 0;
    if (lines > 0) log.warn({ lines }, 'log lines were dropped while stdout was full');
  });

  const flush = (): Promise<void> =>
    new Promise((resolve) => {
      setTimeout(resolve, FLUSH_MS_MAX).unref();
      output.write('', () => resolve());
    });
  return { log, flush };
}

/** JSON leaves DEL and the 8-bit controls raw, and `docker logs` ends at a terminal too. */
function jsonFormat(line: string): string {
  return `${printable(line.trimEnd())}\n`;
}

async function prettyFormat(colorize: boolean): Promise<(line: string) => string> {
  const { prettyFactory } = await import('pino-pretty');
  const pretty = prettyFactory({ colorize, ignore: 'pid', singleLine: true, translateTime: 'SYS:HH:MM:ss.l' });
  return (line) => pretty(JSON.parse(line, escapeEntry));
}

function escapeEntry(key: string, value: unknown): unknown {
  if (typeof value === 'string')
    return key === 'stack' ? value.split('\n').map(printable).join('\n') : printable(value);
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [printable(name), field]));
}
