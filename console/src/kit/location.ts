/* A place is `#/page?name=value`. It is all after the #, so the console works under any path of a proxy. */
import { createStore, useStore } from './store.ts';

export type Params = Record<string, string | undefined>;

export interface Place {
  readonly path: string;
  readonly params: Params;
}

export interface NavigateOptions {
  /** Leaves no step for the Back button. */
  replace?: boolean;
}

function readPlace(): Place {
  const [, path, query] = /^#?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { path: path || '/', params: Object.fromEntries(new URLSearchParams(query)) };
}

const place = createStore(readPlace());
addEventListener('hashchange', () => place.set(readPlace()));

/** It stays in the present vhost, unless `params` names another. */
export function hrefOf(path: string, params: Params = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries({ vhost: place.get().params.vhost, ...params }))
    if (value !== undefined) query.set(name, value);
  // Keys and times are full of colons, which need no escape here.
  const text = String(query).replaceAll('%3A', ':');
  return text ? `#${path}?${text}` : `#${path}`;
}

export function navigate(path: string, params?: Params, { replace = false }: NavigateOptions = {}): void {
  const href = hrefOf(path, params);
  if (href === location.hash) return;
  history[replace ? 'replaceState' : 'pushState'](null, '', href);
  place.set(readPlace());
}

function setParams(changes: Params, options?: NavigateOptions): void {
  const { path, params } = place.get();
  navigate(path, { ...params, ...changes }, options);
}

export function usePlace(): Place {
  return useStore(place);
}

/** The setter merges, and `undefined` removes a parameter. */
export function useParams(): [Params, typeof setParams] {
  return [usePlace().params, setParams];
}
