/* Reads a request's JSON, strictly and within bounds. */
import { isAscii, isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import { type ProblemError, problem } from '../api/problem.ts';
import { messageOf } from '../core/errors.ts';
import type { Flight } from './in-flight.ts';

export const SMALL_BODY_BYTES_MAX: number = 1 << 20;
/** Fits a full batch in base64, or one 16 MiB body of which every byte is written as `\u0000`. */
export const MESSAGES_BODY_BYTES_MAX: number = 100 << 20;
/** Parsed, `{}` takes twenty times its bytes, so bytes alone do not bound the memory. */
const VALUES_MAX = 2_000_000;

const JSON_TYPE = /^application\/(?:[\w.-]+\+)?json\s*(?:;\s*charset="?utf-?8"?\s*)?;?$/i;
const [QUOTE, BACKSLASH, COMMA, OPEN_ARRAY, OPEN_OBJECT] = Buffer.from('"\\,[{');

/** Undefined for an empty body, whatever its type is said to be. */
export async function readJson(request: IncomingMessage, bytesMax: number, flight: Flight): Promise<unknown> {
  const bytes = await readBytes(request, bytesMax, flight);
  if (bytes.length === 0) return undefined;
  const { 'content-type': type = '', 'content-encoding': encoding = 'identity' } = request.headers;
  if (!JSON_TYPE.test(type)) throw notJson();
  if (encoding !== 'identity') {
    throw problem('bad-request', 'a compressed request is not supported; send it with no Content-Encoding', {
      status: 415,
    });
  }
  if (!isUtf8(bytes)) throw problem('bad-request', 'the request is not UTF-8; convert it, or put bytes in bodyBase64');
  if (bytes.length > VALUES_MAX && countValues(bytes) > VALUES_MAX) throw tooLarge(`${VALUES_MAX} JSON values`);
  try {
    // Latin-1 is a plain copy, where UTF-8 is decoded byte by byte.
    return JSON.parse(isAscii(bytes) ? bytes.toString('latin1') : bytes.toString().replace(/^\ufeff/, ''));
  } catch (error) {
    // The parser quotes the text around where it stopped, which may be a password.
    const cause = messageOf(error).replace(
      /^(Unexpected token|".*is not valid JSON$).*/s,
      'a token is out of place; quote each string',
    );
    throw problem('bad-request', `the request is not JSON: ${cause}`);
  }
}

export function notJson(): ProblemError {
  const detail = "the request must be JSON in UTF-8; with curl, add -H 'Content-Type: application/json' or use --json";
  return problem('bad-request', detail, { status: 415 });
}

/** After a refusal the rest is read and dropped, because a client that is cut off while sending may miss the answer. */
export function readBytes(request: IncomingMessage, bytesMax: number, flight: Flight): Promise<Buffer> {
  const { signal } = flight;
  let reserved = 0;
  const reserve = (total: number): void => {
    if (total > bytesMax) throw tooLarge(`${bytesMax} bytes`);
    flight.reserve(Math.max(0, total - reserved));
    reserved = Math.max(reserved, total);
  };
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    reserve(Number(request.headers['content-length'] ?? 0));
    const chunks: Buffer[] = [];
    let length = 0;
    const stop = (): void => {
      request.off('data', onData).off('end', onEnd);
      signal.removeEventListener('abort', onAbort);
    };
    const fail = (error: unknown): void => {
      stop();
      reject(error);
    };
    const onAbort = (): void => fail(signal.reason);
    const onData = (chunk: Buffer): void => {
      length += chunk.length;
      chunks.push(chunk);
      try {
        reserve(length);
      } catch (error) {
        fail(error);
      }
    };
    const onEnd = (): void => {
      stop();
      resolve(Buffer.concat(chunks, length));
    };
    request.on('data', onData).on('end', onEnd);
    signal.addEventListener('abort', onAbort);
  });
}

function tooLarge(limit: string): ProblemError {
  return problem('limit-exceeded', `the request is over the limit of ${limit}; send less at a time`, { status: 413 });
}

function countValues(json: Buffer): number {
  let count = 0;
  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === COMMA || byte === OPEN_ARRAY || byte === OPEN_OBJECT) count++;
    else if (byte === QUOTE) for (at++; at < json.length && json[at] !== QUOTE; at++) if (json[at] === BACKSLASH) at++;
  }
  return count;
}
