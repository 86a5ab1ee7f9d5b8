import { Agent, type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';

export interface HttpOptions {
  readonly patienceMs: number;
  readonly signal?: AbortSignal | undefined;
}

/** Calls `/v1` of a started Tarry. It uses node:http, because what `fetch` adds to each call would flatter a ratio. */
export class Http {
  readonly #agent = new Agent({ keepAlive: true });
  readonly #port: number;
  readonly #options: HttpOptions;

  constructor(port: number, options: HttpOptions) {
    this.#port = port;
    this.#options = options;
  }

  /** Fails on any status but 2xx. `elapsedMs` ends with the last byte of the answer, before it is parsed. */
  async call<T>(method: string, path: string, body?: object): Promise<{ result: T; elapsedMs: number }> {
    const { answer, elapsedMs } = await this.#send(method, path, body);
    return { result: (answer === '' ? undefined : JSON.parse(answer)) as T, elapsedMs };
  }

  async scrape(): Promise<void> {
    await this.#send('GET', '/metrics');
  }

  async countScheduled(): Promise<number> {
    return (await this.call<{ scheduled: number }>('GET', '/v1/stats')).result.scheduled;
  }

  async #send(method: string, path: string, body?: object): Promise<{ answer: string; elapsedMs: number }> {
    const { patienceMs, signal } = this.#options;
    const target = { host: '127.0.0.1', port: this.#port, auth: 'guest:guest', agent: this.#agent };
    const headers = body ? { 'content-type': 'application/json' } : {};
    const startMs = performance.now();
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const sent = request({ ...target, method, path, headers, signal, timeout: patienceMs }, resolve);
      sent.on('timeout', () => sent.destroy(new Error(`no answer to ${method} ${path} within the --patience`)));
      sent.on('error', reject).end(body && JSON.stringify(body));
    });
    const answer = await text(response);
    const elapsedMs = performance.now() - startMs;
    if ((response.statusCode ?? 0) >= 300) throw new Error(`${method} ${path}: ${response.statusCode} ${answer}`);
    return { answer, elapsedMs };
  }
}
