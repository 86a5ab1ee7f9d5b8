import { type UseMutationResult, type UseQueryResult, useMutation, useQuery } from '@tanstack/react-query';
import { createContext, useContext } from 'react';
import type { Identity, Role, Tarry } from '../../../src/client/index.ts';
import { queryClient } from './connection.ts';
import { describeError } from './States.tsx';
import { toast } from './Toasts.tsx';

export type Right = 'configure' | 'write' | 'read';

export interface Rights extends Identity {
  hasRole(role: Role): boolean;
  /** With no name: whether there is any name for which they may. */
  may(right: Right, name?: string): boolean;
}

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

/** Patterns are PCRE's. What JavaScript cannot read is left for the broker to judge. */
function matches(pattern: string, name: string): boolean {
  const source = pattern.replace(/^\(\?i\)/, '');
  if (/\\[AzZQhpP]|\[:/.test(source)) return true;
  try {
    return new RegExp(source, source === pattern ? '' : 'i').test(name);
  } catch {
    return true;
  }
}

/** This only decides what is offered. The broker decides what is done. */
export function rightsOf(identity: Identity): Rights {
  return {
    ...identity,
    hasRole: (role) => identity.roles.includes(role) || identity.roles.includes('administrator'),
    may(right, name) {
      const pattern = identity.permission?.[right];
      if (!pattern || pattern === '^$') return false;
      return name === undefined || matches(pattern, name || 'amq.default');
    },
  };
}

export interface QueryOptions {
  /** 5 seconds unless set. */
  refetchMs?: number | false;
  enabled?: boolean;
  /** Shows the last key's data until the new key's has come. */
  keepPrevious?: boolean;
}

export function useBrokerQuery<T>(
  key: readonly unknown[],
  load: (tarry: Tarry, signal: AbortSignal) => Promise<T>,
  { refetchMs = 5000, enabled = true, keepPrevious = false }: QueryOptions = {},
): UseQueryResult<T> {
  const tarry = useTarry();
  return useQuery<T>({
    queryKey: ['vhost', tarry.vhost, ...key],
    queryFn: ({ signal }) => load(tarry, signal),
    refetchInterval: refetchMs,
    refetchOnWindowFocus: refetchMs !== false,
    enabled,
    placeholderData: keepPrevious ? (previous) => previous : undefined,
  });
}

export interface ActionOptions<Input, Result> {
  /** What the toast says. */
  done?: (result: Result, input: Input) => string | undefined;
  onSuccess?: (result: Result, input: Input) => void;
  /** The caller shows the error, so there is no toast for it. */
  inline?: boolean;
}

/** A change. Whatever comes of it, all that is on the screen is loaded again. */
export function useAction<Input = void, Result = unknown>(
  act: (tarry: Tarry, input: Input) => Promise<Result>,
  { done, onSuccess, inline = false }: ActionOptions<Input, Result> = {},
): UseMutationResult<Result, Error, Input> {
  const tarry = useTarry();
  return useMutation({
    mutationFn: (input: Input) => act(tarry, input),
    onSuccess(result, input) {
      const text = done?.(result, input);
      if (text) toast(text);
      onSuccess?.(result, input);
    },
    onError(error) {
      if (!inline) toast(describeError(error), 'danger');
    },
    onSettled: () => void queryClient.invalidateQueries(),
  });
}
