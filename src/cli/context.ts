import { URL_VARIABLE } from '../config/settings.ts';
import { parseZone } from '../core/time/zone.ts';
import type { Context, Io } from './command.ts';
import type { Output } from './output.ts';

const DEFAULT_URL = 'http://127.0.0.1:15672';

export interface SharedFlags {
  url?: string;
  vhost?: string;
  timezone?: string;
}

export function contextOf(io: Io, out: Output, flags: SharedFlags): Context {
  if (flags.timezone !== undefined) parseZone(flags.timezone);
  return {
    ...io,
    out,
    timezone: flags.timezone ?? userZone(),
    connect: async () => {
      const url = brokerUrl(flags, io.env);
      const { connect } = await import('../client/index.ts');
      return connect(url, { vhost: flags.vhost });
    },
  };
}

/** With no user it is guest, as in AMQP clients. What is no URL is passed on, for the client to refuse. */
function brokerUrl(flags: SharedFlags, env: NodeJS.ProcessEnv): string | URL {
  const text = flags.url ?? (env[URL_VARIABLE]?.trim() || DEFAULT_URL);
  if (!URL.canParse(text)) return text;
  const url = new URL(text);
  return url.username || url.password ? url : Object.assign(url, { username: 'guest', password: 'guest' });
}

/** A `TZ` such as `CST-8` or `EST` gives no name that the broker takes, so its offset stands in. */
function userZone(): string {
  try {
    const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
    parseZone(timeZone);
    if (/^(?:UTC$|[A-Z][a-z]+\/)/.test(timeZone)) return timeZone;
  } catch {}
  const minutes = -new Date().getTimezoneOffset();
  return `${minutes < 0 ? '-' : '+'}${new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16)}`;
}
