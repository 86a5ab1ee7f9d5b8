import { invalid } from './errors.ts';
import { base64Of } from './values.ts';

export interface Address {
  /** With no credentials, so it may be shown, and with no slash at the end. */
  readonly base: string;
  readonly authorization: string | undefined;
}

const FORM = 'write it as http://user:password@host:15672, with any / ? # @ or % in the password percent-encoded';

/** No error repeats the text, which holds a password. */
export function parseAddress(text: string | URL, token?: string): Address {
  if (!URL.canParse(String(text))) throw invalid('url', `is not a URL; ${FORM}`);
  const url = new URL(text);
  if (/^amqps?:$/.test(url.protocol)) throw invalid('url', `is for AMQP, and this client speaks HTTP; ${FORM}`);
  if (!/^https?:$/.test(url.protocol)) throw invalid('url', `must start with http:// or https://; ${FORM}`);
  // A slash in a password ends the host early, and leaves the rest of the password in the path.
  if (url.pathname.includes('@') || url.hash) throw invalid('url', `has a stray @ or #; ${FORM}`);
  if (url.search) throw invalid('url', `takes no query, and the vhost is an option; ${FORM}`);
  const authorization = token === undefined ? basicOf(url) : bearerOf(url, token);
  return { base: url.origin + url.pathname.replace(/\/+$/, ''), authorization };
}

/** Fetch would refuse a bad one too, but with an error that quotes it. */
function bearerOf({ username, password }: URL, token: string): string {
  if (username || password) throw invalid('token', 'cannot be given with a user in the URL; drop one of the two');
  if (typeof token === 'string' && /^[!-~]+$/.test(token)) return `Bearer ${token}`;
  throw invalid('token', 'must be the text that the broker gave, with no space or line break');
}

function basicOf({ username, password }: URL): string | undefined {
  if (username === '' && password === '') return undefined;
  try {
    return `Basic ${base64Of(new TextEncoder().encode(decodeURIComponent(`${username}:${password}`)))}`;
  } catch {
    throw invalid('url', `has a stray % in its user or password; ${FORM}`);
  }
}
