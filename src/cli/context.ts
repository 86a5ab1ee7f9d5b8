import { URL_VARIABLE } from '../config/settings.ts';
import { parseZone } from '../core/time/zone.ts';
import type { Context, Io } from './command.ts';
import { usage } from './failure.ts';
import { DEFAULT_URL } from './flags.ts';
import type { Output } from './output.ts';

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

/** No error quotes the URL: where it is malformed, there is no telling which part is the password. */
function brokerUrl(flags: SharedFlags, env: NodeJS.ProcessEnv): string {
  const url = flags.url ?? (env[URL_VARIABLE]?.trim() || DEFAULT_URL);
  const origin = flags.url === undefined ? URL_VARIABLE : '--url';
  if (/^amqps?:/i.test(url))
    throw usage(`${origin} is an AMQP address; give the HTTP one, such as http://127.0.0.1:15672`);
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  // An unescaped /, ? or # in a password pushes the @ past the host.
  if (
    !parsed ||
    !/^https?:$/.test(parsed.protocol) ||
    `${parsed.pathname}${parsed.search}${parsed.hash}`.includes('@')
  ) {
    throw usage(`${origin} is not like http://user:password@host:port; percent-encode any / ? # or % in the password`);
  }
  return url;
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
