import { hashKey, type UseMutationResult, type UseQueryResult, useMutation, useQuery } from '@tanstack/react-query';
import { createContext, useContext, useEffect, useRef } from 'react';
import type { Tarry } from '../../../src/client/index.ts';
import { queryClient } from './connection.ts';
import type { Rights } from './rights.ts';
import { describeError } from './States.tsx';
import { toast } from './Toasts.tsx';

export const VhostContext = createContext<{ tarry: Tarry; rights: Rights } | undefined>(undefined);

function useVhost(): { tarry: Tarry; rights: Rights } {
  const context = useContext(VhostContext);
  if (!context) throw new Error('there is no vhost outside the frame');
  return context;
}

export function useTarry(): Tarry {
  return useVhost().tarry;
}

export function useIdentity(): Rights {
  return useVhost().rights;
}

export interface QueryOptions<T> {
  /** 5 seconds unless set. */
  refetchMs?: number | false | ((data: T) => number);
  /** What costs the broker much is not loaded again while it is shown, not even after a change. */
  isFinal?: (data: T) => boolean;
  enabled?: boolean;
  /** Shows the last key's data until the new key's has come, if only the key's last part has changed. */
  keepPrevious?: boolean;
}

const REFETCH_MS = 5000;

export function useBrokerQuery<T>(
  key: readonly unknown[],
  load: (tarry: Tarry, signal: AbortSignal) => Promise<T>,
  { refetchMs = REFETCH_MS, isFinal, enabled = true, keepPrevious = false }: QueryOptions<T> = {},
): UseQueryResult<T> {
  const tarry = useTarry();
  const isKept = (data: T | undefined): boolean => data !== undefined && isFinal?.(data) === true;
  const queryKey = ['vhost', tarry.vhost, ...key];
  const isAkin = (other: readonly unknown[] = []): boolean =>
    hashKey(other.slice(0, -1)) === hashKey(queryKey.slice(0, -1));
  return useQuery<T>({
    queryKey,
    queryFn: ({ signal }) => load(tarry, signal),
    staleTime: ({ state }) => (isKept(state.data) ? 'static' : 0),
    refetchInterval({ state: { data } }) {
      if (isKept(data)) return false;
      if (typeof refetchMs !== 'function') return refetchMs;
      return data === undefined ? REFETCH_MS : refetchMs(data);
    },
    refetchOnWindowFocus: refetchMs !== false,
    enabled,
    placeholderData: keepPrevious ? (previous, query) => (isAkin(query?.queryKey) ? previous : undefined) : undefined,
  });
}

export interface ActionOptions<Input, Result> {
  /** What the toast says. */
  done?: (result: Result, input: Input) => string | undefined;
  onSuccess?: (result: Result, input: Input) => void;
  /** The caller shows the error, so there is no toast for it, unless the caller has been closed meanwhile. */
  inline?: boolean;
}

/** A change. Whatever comes of it, all that is on the screen is loaded again. */
export function useAction<Input = void, Result = unknown>(
  act: (tarry: Tarry, input: Input) => Promise<Result>,
  { done, onSuccess, inline = false }: ActionOptions<Input, Result> = {},
): UseMutationResult<Result, Error, Input> {
  const tarry = useTarry();
  const isShown = useRef(false);
  useEffect(() => {
    isShown.current = true;
    return () => {
      isShown.current = false;
    };
  }, []);
  return useMutation({
    mutationFn: (input: Input) => act(tarry, input),
    onSuccess(result, input) {
      const text = done?.(result, input);
      if (text) toast(text);
      onSuccess?.(result, input);
    },
    onError(error) {
      if (!inline || !isShown.current) toast(describeError(error), 'danger');
    },
    onSettled: () => void queryClient.invalidateQueries(),
  });
}
