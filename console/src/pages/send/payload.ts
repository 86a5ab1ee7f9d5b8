/* A message as it is typed, and as it is sent. */
import { type Headers, type LaneName, type Schedule, TarryError } from '../../../../src/client/index.ts';

export interface PayloadDraft extends LaneName {
  routingKey: string;
  body: string;
  headers: string;
  contentType: string;
  group: string;
  ttl: string;
  priority: string;
}

export function firstPayload(lane: LaneName = { kind: 'queue', name: '' }): PayloadDraft {
  return { ...lane, routingKey: '', body: '', headers: '', contentType: '', group: '', ttl: '', priority: '' };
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
  return {
    ...(kind === 'queue' ? { queue: name } : { exchange: name, routingKey }),
    body,
    headers: headersOf(draft.headers, badHeaders),
    contentType: draft.contentType || undefined,
    group: draft.group || undefined,
    ttl: draft.ttl || undefined,
    priority: draft.priority === '' ? undefined : Number(draft.priority),
  };
}
