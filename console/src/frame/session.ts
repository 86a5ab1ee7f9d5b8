import { failureOfAnswer, failureOfConnection } from '../../../src/client/http.ts';
import { brokerFetch, brokerUrl, isLoggedOut, queryClient } from '../kit/connection.ts';

const ADDRESS = { base: brokerUrl, authorization: undefined };
const TIMEOUT_MS = 30_000;

async function changeSession(init: RequestInit): Promise<void> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await brokerFetch(`${brokerUrl}v1/session`, { ...init, signal }).catch((error: unknown) => {
    throw failureOfConnection(ADDRESS, false, error);
  });
  if (response.status !== 204) throw failureOfAnswer(ADDRESS, false, response.status, await response.text());
}

export async function logIn(login: { user: string; password: string }): Promise<void> {
  await changeSession({ method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(login) });
  // Nothing that the last user saw may be shown to this one.
  queryClient.getQueryCache().clear();
  isLoggedOut.set(false);
}

export async function logOut(): Promise<void> {
  await changeSession({ method: 'DELETE' });
  isLoggedOut.set(true);
}
