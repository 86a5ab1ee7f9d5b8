import { type Call, isPoll, type Operation, type ResultOf, ROUTES } from '../api/operations.ts';
import type { Problem, ReceiveInput } from '../api/types.ts';
import type { Address } from './address.ts';
import { errorOfProblem, invalid, TarryError } from './errors.ts';
import { isChange, type Transport } from './transport.ts';
import type { Fetch } from './types.ts';
import { after, follow } from './waiting.ts';

const WAIT_MS_MAX = 60_000;

/** Failures that come before any of the request is sent. A browser tells none apart, so there all are in doubt. */
const UNREACHED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
const HANDSHAKE_REMEDIES: readonly (readonly [code: RegExp, remedy: string])[] = [
  [/^ERR_SSL_WRONG_VERSION_NUMBER$|^EPROTO$/, 'check that this port speaks TLS, or use http://'],
  [/^ERR_SSL_.*ALERT.*(CERT|UNKNOWN_CA)/, 'the broker wants a client certificate from a CA that it trusts'],
  [/ALTNAME/, "use a host name that is in the broker's certificate"],
  [/SELF_SIGNED|^UNABLE_TO_(GET_ISSUER|VERIFY)/, 'if its CA is a private one, name that file in NODE_EXTRA_CA_CERTS'],
  [/CERT/, "check the broker's certificate"],
];

interface SocketFailure {
  readonly code?: string;
  readonly syscall?: string;
  readonly message?: string;
}

/** Makes one attempt at each call. */
export class HttpTransport implements Transport {
  readonly #address: Address;
  readonly #timeoutMs: number;
  readonly #fetch: Fetch | undefined;

  constructor(address: Address, timeoutMs: number, fetch?: Fetch) {
    if (fetch !== undefined && typeof fetch !== 'function') throw invalid('fetch', 'must be a function');
    this.#fetch = fetch;
    this.#address = address;
    this.#timeoutMs = timeoutMs;
  }

  async send<O extends Operation>(call: Call<O>): Promise<ResultOf<O>> {
    const { url, init } = this.#request(call);
    const limitMs = Math.min(this.#timeoutMs + waitMsOf(call), 2 ** 31 - 1);
    const attempt = new AbortController();
    const forget = follow(attempt, call.signal);
    const stopTimer = after(limitMs, () => attempt.abort());
    let status: number;
    let text: string;
    try {
      // Following a redirect could turn a POST into a GET, and report its success.
      const response = await (this.#fetch ?? fetch)(url, { ...init, redirect: 'manual', signal: attempt.signal });
      status = response.status;
      text = await response.text();
    } catch (error) {
      call.signal?.throwIfAborted();
      const changes = isChange(call.operation);
      if (!attempt.signal.aborted) throw failureOfConnection(this.#address, changes, error);
      throw inDoubt(changes, 'timeout', `${this.#address.base} did not answer within ${limitMs} ms`);
    } finally {
      stopTimer();
      forget();
    }
    return this.#result(call, status, text) as ResultOf<O>;
  }

  /** The connections are those of `fetch`, and keep no process alive. */
  async close(): Promise<void> {}

  #request({ operation, vhost, name = '', group = '', input, idempotencyKey }: Call): {
    url: string;
    init: RequestInit;
  } {
    const [method, path] = ROUTES[operation];
    const query = new URLSearchParams({ vhost });
    const headers: Record<string, string> = {};
    const init: RequestInit = { method, headers };
    if (this.#address.authorization) headers.authorization = this.#address.authorization;
    if (idempotencyKey !== undefined) headers['idempotency-key'] = idempotencyKey;
    if (method === 'GET')
      for (const [field, value] of Object.entries(input ?? {})) query.append(field, textOf(field, value));
    else if (input !== undefined) {
      headers['content-type'] = 'application/json';
      init.body = JSON.stringify(input);
    }
    const filled = path.replace('{name}', encodeURIComponent(name)).replace('{group}', encodeURIComponent(group));
    return { url: `${this.#address.base}${filled}?${query}`, init };
  }

  #result({ operation }: Call, status: number, text: string): unknown {
    if (status === ROUTES[operation][2]) {
      const json = parseObject(text);
      if (json || status === 204) return json;
    }
    throw failureOfAnswer(this.#address, isChange(operation), status, text);
  }
}

/** For an answer other than the one that was expected. */
export function failureOfAnswer({ base }: Address, changes: boolean, status: number, text: string): TarryError {
  const json = parseObject(text);
  if (json && status >= 400 && isProblem(json)) return errorOfProblem({ ...json, status }, changes);
  const message = `${base} answered with status ${status}, but not as Tarry does; check the URL and any proxy`;
  return inDoubt(changes && (status < 400 || status >= 500), 'bad-response', message, { status });
}

/** For what `fetch` throws. */
export function failureOfConnection({ base }: Address, changes: boolean, error: unknown): TarryError {
  const { code = '', syscall, message } = ((error as Error).cause ?? error) as SocketFailure;
  const why = /^E[A-Z_]+$|^ERR_SSL_/.test(code) ? code : message || code;
  // Fetch refuses the ports of some other protocols, such as 6000.
  const isUnreached = UNREACHED.test(code) || syscall === 'connect' || message === 'bad port';
  const remedy = isUnreached
    ? 'check that the broker is running, and that this is its HTTP port'
    : HANDSHAKE_REMEDIES.find(([pattern]) => pattern.test(code))?.[1];
  if (remedy)
    return new TarryError('connection-failed', `cannot connect to ${base} (${why}); ${remedy}`, { cause: error });
  const hint = /HTTP\/1\.1 protocol/.test(why) ? '; check that this is the HTTP port, not the AMQP port' : '';
  return inDoubt(changes, 'connection-failed', `the connection to ${base} failed (${why})${hint}`, { cause: error });
}

function inDoubt(outcomeUnknown: boolean, code: TarryError['code'], message: string, details: object = {}): TarryError {
  const doubt = outcomeUnknown ? '; the outcome is unknown: the request may have been carried out' : '';
  return new TarryError(code, message + doubt, { ...details, outcomeUnknown });
}

/** In a query, null would become the text "null", and match the wrong messages. */
function textOf(field: string, value: unknown): string {
  if (typeof value === 'string' || typeof value === 'number') return String(value);
  throw invalid(field, 'must be text or a number; to leave it unset, omit it');
}

/** Only the broker reads durations, so one in text is allowed the most that it could be. */
function waitMsOf({ operation, input }: Call): number {
  if (!isPoll(operation)) return 0;
  const { wait = 0 } = input as ReceiveInput;
  return typeof wait === 'number' ? Math.max(0, Math.min(wait, WAIT_MS_MAX)) : WAIT_MS_MAX;
}

function parseObject(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

function isProblem(json: Partial<Problem>): json is Problem {
  return typeof json.code === 'string' && typeof json.detail === 'string';
}
