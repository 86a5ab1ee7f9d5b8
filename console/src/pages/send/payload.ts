/* A message as it is typed, and as it is sent. */
import { type Headers, type Schedule, TarryError } from '../../../../src/client/index.ts';
import type { Place } from '../lane/LaneLink.tsx';

export interface PayloadDraft extends Place {
  /** For a topic, the tag. */
  routingKey: string;
  body: string;
  headers: string;
  contentType: string;
  group: string;
  ttl: string;
  priority: string;
}

export function firstPayload(place: Place = { kind: 'queue', name: '' }): PayloadDraft {
  return { ...place, routingKey: '', body: '', headers: '', contentType: '', group: '', ttl: '', priority: '' };
}

/** The broker judges their values. */
function headersOf(json: string, complaint: string): Headers | undefined {
  if (json.trim() === '') return undefined;
  try {
    const headers = JSON.parse(json);
    if (json.trimStart().startsWith('{')) return headers;
  } catch {
    // It gets the same complaint as JSON that is no object.
  }
  throw new TarryError('invalid-argument', complaint, { field: 'headers' });
}

export function payloadOf(draft: PayloadDraft, badHeaders: string): Schedule['message'] {
  const { kind, name, routingKey, body } = draft;
  const addresses = {
    queue: { queue: name },
    exchange: { exchange: name, routingKey },
    topic: { topic: name, tag: routingKey || undefined },
  };
  return {
    ...addresses[kind],
    body,
    headers: headersOf(draft.headers, badHeaders),
    contentType: draft.contentType || undefined,
    group: draft.group || undefined,
    ttl: draft.ttl || undefined,
    priority: draft.priority === '' ? undefined : Number(draft.priority),
  };
}
