/* How the console's requests show who is logged in. */
import type { IncomingMessage } from 'node:http';
import { problem } from '../api/problem.ts';

/**
 * A page of another origin can add a header only if a preflight allows it, and none is ever allowed. SameSite alone
 * would let in the other ports of this host.
 */
export function isFromConsole({ headers }: IncomingMessage): boolean {
  return headers['tarry-console'] === '1';
}

export function requireConsole(request: IncomingMessage): void {
  if (isFromConsole(request)) return;
  const detail = 'this is for the console, which sends "Tarry-Console: 1"; a program uses Basic or a bearer token';
  throw problem('access-refused', detail);
}

export function secretOf(request: IncomingMessage): string | undefined {
  return new RegExp(`(?:^|;) *${nameOf(request)}=([\\w-]+)`).exec(request.headers.cookie ?? '')?.[1];
}

/** With no Path, a browser keeps it to the `/v1` that it called, whatever prefix a proxy has put before that. */
export function cookieFor(request: IncomingMessage, secret: string, lifeMs: number): string {
  // Origin tells of TLS that ends at a proxy.
  const isSecure = 'encrypted' in request.socket || request.headers.origin?.startsWith('https:');
  const attributes = `Max-Age=${lifeMs / 1000}; HttpOnly; SameSite=Strict${isSecure ? '; Secure' : ''}`;
  return `${nameOf(request)}=${secret}; ${attributes}`;
}

/** The ports of a host share their cookies, and two brokers there should not log each other's users out. */
function nameOf({ headers }: IncomingMessage): string {
  const port = /:(\d{1,5})$/.exec(headers.host ?? '')?.[1];
  return port === undefined ? 'tarry_session' : `tarry_session_${port}`;
}
