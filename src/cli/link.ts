/* Where the broker is, who logs in, and whom TLS trusts. */
import { parseAddress } from '../client/address.ts';
import { failureOfAnswer, failureOfConnection } from '../client/http.ts';
import { connect, type Fetch, type Tarry } from '../client/index.ts';
import { URL_VARIABLE } from '../config/settings.ts';
import { withoutLineEnds } from '../config/values.ts';
import type { Context, Io } from './command.ts';
import { usage } from './failure.ts';
import { defined, flagName, VARIABLES } from './flags.ts';
import { askHidden, hasTerminal } from './password.ts';
import type { TlsFiles } from './tls.ts';

const DEFAULT_URL = 'http://127.0.0.1:15672';

export interface LinkFlags extends TlsFiles {
  url?: string;
  vhost?: string;
}

export interface Link {
  connect(): Tarry;
  request: Context['request'];
}

export async function openLink(io: Io, flags: LinkFlags): Promise<Link> {
  const text = flags.url ?? variable(io, URL_VARIABLE) ?? DEFAULT_URL;
  parseAddress(text);
  const url = new URL(text);
  const files = tlsFilesOf(io, flags, url);
  const send: Fetch = Object.keys(files).length > 0 ? await (await import('./tls.ts')).fetchWith(files) : fetch;
  // A user in the URL beats a token, as a flag beats a variable.
  const token = url.username || url.password ? undefined : variable(io, VARIABLES.token);
  if (url.username && !url.password) url.password = encodeURIComponent(await loginPassword(io, url));
  else if (!url.username && !url.password && !token && !files.clientCert) {
    // As in AMQP clients.
    Object.assign(url, { username: 'guest', password: 'guest' });
  }
  const address = parseAddress(url, token);
  return {
    connect: () => connect(url, { vhost: flags.vhost, token, fetch: send }),
    async request(method, path) {
      const { base, authorization } = address;
      const changes = method !== 'GET';
      const headers: Record<string, string> = authorization ? { authorization } : {};
      const response = await send(base + path, { method, headers, redirect: 'manual', signal: io.signal }).catch(
        (error: unknown) => {
          io.signal.throwIfAborted();
          throw failureOfConnection(address, changes, error);
        },
      );
      if (response.ok) return response;
      throw failureOfAnswer(address, changes, response.status, await response.text());
    },
  };
}

/** Scripts pass an unset variable on as an empty one. */
function variable({ env }: Io, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

/** The variables may be set for another broker, so only a flag is refused when there is no TLS. */
function tlsFilesOf(io: Io, flags: LinkFlags, { protocol }: URL): TlsFiles {
  const names = ['caFile', 'clientCert', 'clientKey'] as const;
  if (protocol === 'https:') {
    return defined(Object.fromEntries(names.map((name) => [name, flags[name] ?? variable(io, VARIABLES[name])])));
  }
  const stray = names.find((name) => flags[name] !== undefined);
  if (stray) throw usage(`${flagName(stray)} is for TLS, which an http:// URL does not use; write https://`);
  return {};
}

async function loginPassword(io: Io, { username }: URL): Promise<string> {
  const given = withoutLineEnds(io.env[VARIABLES.password] ?? '');
  if (given) return given;
  if (!hasTerminal(io)) throw usage(`the URL names a user but no password; put that in ${VARIABLES.password}`);
  const [password = ''] = await askHidden(io, [`Password of ${decodeURIComponent(username)}: `]);
  return password;
}
