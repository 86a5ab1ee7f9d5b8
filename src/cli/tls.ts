/* Node's own `fetch` takes no CA and no client certificate, so this stands in for as much of it as the client uses. */
import { X509Certificate } from 'node:crypto';
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { Agent, request } from 'node:https';
import { Readable } from 'node:stream';
import { createSecureContext, type SecureContext } from 'node:tls';
import type { Fetch } from '../client/index.ts';
import { readText } from '../config/text-file.ts';
import { parseGiven, parsePath } from '../config/values.ts';
import { messageOf } from '../core/errors.ts';
import { usage } from './failure.ts';

export interface TlsFiles {
  caFile?: string;
  clientCert?: string;
  clientKey?: string;
}

/** As `fetch` allows between two pieces of an answer. */
const SILENCE_MS_MAX = 300_000;

export async function fetchWith(files: TlsFiles): Promise<Fetch> {
  const agent = new Agent({ secureContext: await secureContextOf(files), keepAlive: true, timeout: SILENCE_MS_MAX });
  return async (url, { method, headers, body, signal }) => {
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      const options = { agent, method, headers: headers as OutgoingHttpHeaders, signal: signal ?? undefined };
      const sent = request(url, options, resolve).on('error', reject);
      sent.on('timeout', () => sent.destroy(new Error('the broker has gone silent'))).end(body);
    });
    const init = { status: answer.statusCode, headers: answer.headers as Record<string, string> };
    if (init.status !== 204) return new Response(Readable.toWeb(answer) as ReadableStream, init);
    answer.resume();
    return new Response(null, init);
  };
}

async function secureContextOf({ caFile, clientCert, clientKey = clientCert }: TlsFiles): Promise<SecureContext> {
  if (clientKey !== undefined && clientCert === undefined) throw usage('--client-key needs --client-cert');
  const [ca, cert, key] = await Promise.all([
    readPem('--ca-file', caFile, 'CERTIFICATE'),
    readPem('--client-cert', clientCert, 'CERTIFICATE'),
    readPem('--client-key', clientKey, 'PRIVATE KEY'),
  ]).catch((error: unknown) => {
    throw usage(messageOf(error));
  });
  try {
    // A CA that does not parse would be passed over without a word.
    if (ca) new X509Certificate(ca);
    return createSecureContext({ ca, cert, key });
  } catch (error) {
    throw usage(`cannot use the files for TLS (${messageOf(error)}); a key must be its certificate's, and unencrypted`);
  }
}

async function readPem(flag: string, path: string | undefined, holds: string): Promise<string | undefined> {
  if (path === undefined) return undefined;
  const file = { path: parseGiven({ raw: path, origin: flag }, parsePath), origin: flag };
  const text = await readText(file, 'convert it to PEM');
  if (text.includes(`${holds}-----`)) return text;
  throw usage(`${path} holds no ${holds.toLowerCase()} in PEM; name a file that does in ${flag}`);
}
