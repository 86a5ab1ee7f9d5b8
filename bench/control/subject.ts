import { Http, type HttpOptions } from '../client/http.ts';
import type { Settings } from '../options.ts';
import { withBroker } from '../servers/broker.ts';

export const QUEUE = 'timeouts';

export interface ControlContext extends HttpOptions {
  readonly settings: Settings;
  readonly signal: AbortSignal;
  note(text: string): void;
}

export interface Tarry {
  readonly http: Http;
  readonly httpPort: number;
  readonly pid: number | undefined;
}

/** Lends `use` a temporary Tarry that has one queue. */
export function withTarry<T>(context: ControlContext, use: (tarry: Tarry) => Promise<T>): Promise<T> {
  return withBroker({ kind: 'tarry', method: 'header' }, context.signal, async ({ httpPort = 0, pid }) => {
    const http = new Http(httpPort, context);
    await http.call('PUT', `/v1/queues/${QUEUE}`, {});
    return use({ http, httpPort, pid });
  });
}

export function requireEqual(what: string, actual: unknown, expected: unknown): void {
  if (actual !== expected) throw new Error(`${what} was ${actual}, not ${expected}`);
}
