import { QueryClient } from '@tanstack/react-query';
import { connect, type Tarry, TarryError } from '../../../src/client/index.ts';
import { createStore } from './store.ts';

/** Where the broker is, with a proxy's path if there is one. It ends in a slash. */
export const brokerUrl: string = new URL('.', location.href).href;

/** Only the frame's own check ends it, so one call that keeps failing cannot set off reload after reload. */
export const isAway = createStore(false);
export const isLoggedOut = createStore(false);

export const queryClient = new QueryClient({
  defaultOptions: {
    // The broker may be on this machine, so the browser's idea of being offline says nothing.
    queries: { networkMode: 'always', retry: false, gcTime: 60_000 },
    mutations: { networkMode: 'always' },
  },
});

isAway.subscribe(() => {
  if (!isAway.get()) void queryClient.invalidateQueries(undefined, { cancelRefetch: false });
});

/** Every request goes through here, so any of them may find that the broker has gone, or the login has ended. */
export async function brokerFetch(url: string, init: RequestInit): Promise<Response> {
  const headers = new Headers(init.headers);
  // The broker heeds the cookie only with this, which no other site can send.
  headers.set('tarry-console', '1');
  try {
    const response = await fetch(url, { ...init, headers });
    if (response.status === 401) isLoggedOut.set(true);
    // This one is a proxy's, since the broker's own failures are JSON.
    if (response.status >= 502 && !response.headers.get('content-type')?.includes('json')) isAway.set(true);
    return response;
  } catch (error) {
    if (!init.signal?.aborted) isAway.set(true);
    throw error;
  }
}

/** Queries come round again by themselves, and a person decides whether to repeat a change. */
export const broker: Tarry = connect(brokerUrl, { fetch: brokerFetch, retries: 0 });

export function isUnreachable(error: unknown): boolean {
  if (!(error instanceof TarryError)) return false;
  if (error.status === undefined) return error.code === 'connection-failed' || error.code === 'timeout';
  return error.code === 'bad-response' && error.status >= 502;
}
