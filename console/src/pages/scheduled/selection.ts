import { useState } from 'react';
import type { PendingMessage } from '../../../../src/client/index.ts';

export interface Selection {
  /** All that the filter chooses, on any page. */
  readonly isAll: boolean;
  /** The rows that may be selected, and those of them that are. */
  readonly offered: readonly PendingMessage[];
  readonly messages: readonly PendingMessage[];
  toggle(message: PendingMessage, isOn: boolean): void;
  select(what: 'all' | 'page' | 'none'): void;
}

/** A message that leaves the page leaves the selection, so nothing unseen is changed by mistake. */
export function useSelection(rows: readonly PendingMessage[]): Selection {
  const [ids, setIds] = useState<ReadonlySet<string> | 'all'>(new Set());
  const offered = rows.filter(({ mayChange }) => mayChange);
  const messages = offered.filter(({ id }) => ids === 'all' || ids.has(id));
  const keep = (kept: readonly PendingMessage[]): void => setIds(new Set(kept.map(({ id }) => id)));
  return {
    isAll: ids === 'all',
    offered,
    messages,
    toggle: (message, isOn) => keep(isOn ? [...messages, message] : messages.filter((each) => each !== message)),
    select: (what) => (what === 'all' ? setIds(what) : keep(what === 'page' ? offered : [])),
  };
}
