import { type Call, type Operation, type ResultOf, ROUTES } from '../api/operations.ts';

/** Carries calls to a broker. It fails with a `TarryError`, or with the reason of the call's signal. */
export interface Transport {
  send<O extends Operation>(call: Call<O>): Promise<ResultOf<O>>;
  close(): Promise<void>;
}

export function isChange(operation: Operation): boolean {
  return ROUTES[operation][0] !== 'GET';
}
