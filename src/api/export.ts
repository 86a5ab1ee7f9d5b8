/*
 * An exported line is a message that people can read, and a `restore` with the rest:
 *
 *   restore = the standing, the properties in base64 if the fields would not rebuild them, a digest of the line
 *
 * An edited line is refused. Its id may still be pending, in which case restoring does nothing, and its exact
 * properties overrule its fields, so either way the edit could be lost without a word.
 */
import { createHash } from 'node:crypto';
import type { Static } from 'typebox';
import { Malformed } from '../core/bytes.ts';
import type { NewMessage, PendingMessage, When } from '../core/control/types.ts';
import { TAKEN_PROPERTIES_BYTES_MAX } from '../core/limits.ts';
import { routingKeysOf } from '../core/message/address.ts';
import { type ContentParts, newContent } from '../core/message/content.ts';
import { parseId } from '../core/message/id.ts';
import { groupIn, MODE_HEADER } from '../core/message/labels.ts';
import { present } from '../core/message/present.ts';
import { Properties } from '../core/message/properties.ts';
import { ttlOf } from '../core/message/timing.ts';
import type { Session } from '../core/session.ts';
import { canonicalJson, child, defined, fromBase64, inField, invalid } from './fields.ts';
import { tableOf } from './headers.ts';
import { holdInputOf } from './hold.ts';
import { addressOf, bodyOf, payloadOf } from './payload.ts';
import { ProblemError, problem } from './problem.ts';
import { labelOf, propertiesOf } from './properties.ts';
import { Restore } from './schemas/restore.ts';
import { durationOf, timestampOf } from './times.ts';
import type * as T from './types.ts';
import { validate } from './validate.ts';

type Sealed = Omit<Static<typeof Restore>, 'check'>;

const REMEDY = 'undo the edit, or remove restore to send it as a new message';

export function exportOf(pending: PendingMessage, session: Session): T.MessageInput {
  const { id, lane, dueAt, cause, reason, detail, origin, onlyQueue, hold, journey, key } = pending;
  const content = pending.content ?? lostContent(pending);
  const { headers, ...payload } = payloadOf(content, session);
  const mode = key === undefined ? undefined : labelOf(content.properties, MODE_HEADER);
  const line = defined<T.MessageInput>({
    at: timestampOf(dueAt),
    key,
    mode: mode === 'keep' || mode === 'replace' ? mode : undefined,
    ...payload,
    headers: headers && withoutPluginDelay(headers),
    hold: holdInputOf(pending),
  });
  const properties = rebuilds(line, content.properties) ? undefined : content.properties.bytes.toString('base64');
  const standing = {
    id,
    lane: { kind: lane.kind, name: lane.name },
    dueAt,
    cause,
    reason,
    detail,
    origin,
    onlyQueue,
    hold,
    journey,
    properties,
  };
  // In one order, whichever way the journey was made, and with nothing undefined.
  const sealed: Sealed = JSON.parse(canonicalJson(standing));
  return { ...line, restore: { ...sealed, check: digestOf(line, content, sealed, '') } };
}

export function restoredOf(input: T.MessageInput, when: When | undefined, path: string): NewMessage {
  const field = child(path, 'restore');
  const { restore } = input;
  validate(Restore, restore, field);
  const { check, ...sealed } = restore;
  const { properties: encoded, ...standing } = sealed;
  if (!parseId(standing.id)) throw invalid(child(field, 'id'), `is not an id; ${REMEDY}`);
  if (!when || !('at' in when) || when.at !== standing.dueAt) {
    throw invalid(child(path, 'at'), `is no longer the exported ${timestampOf(standing.dueAt)}; ${REMEDY}`);
  }
  // Bounds the nesting before the digest walks it.
  if (encoded !== undefined && input.headers) tableOf(input.headers, child(path, 'headers'));
  const properties = encoded === undefined ? propertiesOf(input, path) : decode(child(field, 'properties'), encoded);
  if (properties.bytes.length > TAKEN_PROPERTIES_BYTES_MAX) {
    const complaint = `the properties take ${properties.bytes.length} bytes, and the limit is ${TAKEN_PROPERTIES_BYTES_MAX}`;
    throw problem('limit-exceeded', complaint, { field });
  }
  const content = { ...addressOf(input, path), properties, body: bodyOf(input, path) };
  inField(field, () => {
    // The core reads these later, when there is nobody to refuse.
    const message = { content: newContent(content), journey: standing.journey };
    for (const read of [routingKeysOf, ttlOf, present]) read(message);
    groupIn(properties.headers);
  });
  const holdIsSame = canonicalJson(input.hold) === canonicalJson(holdInputOf(standing));
  if (!holdIsSame || check !== digestOf(input, content, sealed, path)) {
    throw invalid(field, `the message has been edited since it was exported; ${REMEDY}`);
  }
  return { content, mandatory: input.mandatory, restore: { ...standing, key: input.key } };
}

/** A corrupt message has only its standing left. */
export function lostContent({ lane }: Pick<PendingMessage, 'lane'>): ContentParts {
  const [exchange, routingKey] = lane.kind === 'queue' ? ['', lane.name] : [lane.name, ''];
  return { exchange, routingKey, properties: Properties.NONE, body: Buffer.alloc(0) };
}

/** A negative `x-delay` has been served, and stays. Any other could not stand with `at`. */
export function withoutPluginDelay(headers: T.Headers): T.Headers | undefined {
  const { 'x-delay': delay, ...rest } = headers;
  if (delay === undefined || (typeof delay === 'number' && delay <= 0)) return headers;
  return Object.keys(rest).length > 0 ? rest : undefined;
}

function rebuilds(line: T.MessageInput, properties: Properties): boolean {
  try {
    return propertiesOf(line, '').bytes.equals(properties.bytes);
  } catch (error) {
    if (error instanceof ProblemError) return false;
    throw error;
  }
}

function decode(field: string, encoded: string): Properties {
  try {
    return inField(field, () => Properties.parse(fromBase64(field, encoded)));
  } catch (error) {
    throw error instanceof Malformed ? invalid(field, `${error.message}; ${REMEDY}`) : error;
  }
}

/** Of what the line means. Tools may reorder its fields or spell its times anew, and CSV cannot tell empty from absent. */
function digestOf(
  line: T.MessageInput,
  { exchange, routingKey, body }: ContentParts,
  sealed: Sealed,
  path: string,
): string {
  const { key, mode, group, contentType, contentEncoding, correlationId, replyTo, messageId, type, appId, userId } =
    line;
  const texts = [
    key,
    mode,
    group,
    contentType,
    contentEncoding,
    correlationId,
    replyTo,
    messageId,
    type,
    appId,
    userId,
  ];
  const ttl = line.ttl === undefined ? undefined : durationOf(child(path, 'ttl'), line.ttl);
  const scalars = [exchange, routingKey, ...texts, line.priority, line.timestamp, ttl].map((value) => `${value ?? ''}`);
  const meaning = canonicalJson([scalars, line.headers ?? {}, sealed]);
  return createHash('sha256').update(meaning).update(body).digest('hex').slice(0, 16);
}
