import { parseZone } from '../core/time/zone.ts';
import type { Context, Io } from './command.ts';
import type { Link, LinkFlags } from './link.ts';
import type { Output } from './output.ts';

export interface SharedFlags extends LinkFlags {
  timezone?: string;
}

export function contextOf(io: Io, out: Output, flags: SharedFlags): Context {
  if (flags.timezone !== undefined) parseZone(flags.timezone);
  let opened: Promise<Link> | undefined;
  // Once, because it may ask for a password.
  const link = (): Promise<Link> => (opened ??= import('./link.ts').then(({ openLink }) => openLink(io, flags)));
  return {
    ...io,
    out,
    timezone: flags.timezone ?? userZone(),
    connect: async () => (await link()).connect(),
    request: async (method, path) => (await link()).request(method, path),
  };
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
