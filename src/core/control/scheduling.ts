/* Scheduling a batch: all or nothing, and at most once for an idempotency key or a stretch of an import. */
import type { Rights } from '../access/rights.ts';
import { weightOf } from '../engine/gate.ts';
import { type Checked, checkContent, type Placed, wantKey } from '../engine/publishing.ts';
import { LATER, type Operation } from '../engine/requests.ts';
import type { Scope } from '../engine/scope.ts';
import { Refusal } from '../errors.ts';
import { BATCH_BYTES_MAX, BATCH_MESSAGES_MAX, BODY_BYTES_MAX } from '../limits.ts';
import { routingKeysOf } from '../message/address.ts';
import { type Content, newContent } from '../message/content.ts';
import { isOpen, NEVER, type Pending, UNNUMBERED } from '../message/entry.ts';
import { checkedHold, newHold } from '../message/hold.ts';
import { formatId, idOf, parseId } from '../message/id.ts';
import { keyIn, modeIn, scopedKey } from '../message/labels.ts';
import { deadline, hasTimingHeader } from '../message/timing.ts';
import { DAY_MS } from '../time/units.ts';
import { laneId } from '../topology/lane.ts';
import type { Acceptance, NewMessage, ScheduleOptions, Standing } from './types.ts';

const IDEMPOTENCY_MS = DAY_MS;

/** Each user has their own, so that nobody is given another's answer or progress. */
const ownKey = ({ vhost, user }: Rights, key: string): string => scopedKey(vhost, JSON.stringify(user) + key);

export const importMemoOf = (rights: Rights, id: string): string => `import:${ownKey(rights, id)}`;
const answerMemoOf = (rights: Rights, key: string): string => `idempotency:${ownKey(rights, key)}`;

/** Makes the change, having been checked. */
type Placement = () => Placed & { readonly routable: boolean };

export function scheduleBatch(
  rights: Rights,
  messages: readonly NewMessage[],
  options: ScheduleOptions,
): Operation<Acceptance[]> {
  const contents = messages.map(({ content }) => newContent(content));
  const bytes = contents.reduce((sum, { ref }) => sum + ref.bytes, 0);
  if (messages.length > BATCH_MESSAGES_MAX || bytes > BATCH_BYTES_MAX) {
    throw new Refusal(
      'limit-exceeded',
      `a batch may have at most ${BATCH_MESSAGES_MAX} messages and ${BATCH_BYTES_MAX} bytes`,
    );
  }
  const { idempotency, import: progress } = options;
  const answerMemo = idempotency && answerMemoOf(rights, idempotency.key);

  return {
    bytes: contents.reduce((sum, content) => sum + weightOf(content), 0),
    prepare(wants): void {
      for (const content of contents) wantKey(wants, rights.vhost, content);
      if (answerMemo) wants.memos.add(answerMemo);
      if (progress) wants.memos.add(importMemoOf(rights, progress.id));
    },
    decide(scope) {
      const { attempt, forwarding } = scope;
      const { routeSteps } = forwarding;
      // The first answer has no ids until its step has been accepted.
      if (answerMemo && attempt.changes.memos.get(answerMemo)) return LATER;
      const earlier = answerMemo && attempt.memo(answerMemo);
      if (earlier) return earlierAnswer(earlier.value, idempotency.fingerprint);
      if (progress) requireProgress(scope, rights, progress);

      const unheldKeys = messages.some(({ hold }) => hold) ? new Set<string>() : undefined;
      const placements = messages.map((message, index) => {
        try {
          const placement = check(scope, rights, message, contents[index] as Content);
          forwarding.requireRouteStepsLeft(routeSteps);
          if (unheldKeys) refuseToDisplaceInBatch(unheldKeys, message);
          return placement;
        } catch (error) {
          if (error instanceof Refusal) error.index = index;
          throw error;
        }
      });
      const placed = placements.map((place) => place());
      const answer = (): Acceptance[] =>
        placed.map(({ entry, outcome, routable }) => ({
          id: formatId(idOf(entry)),
          dueAt: entry.dueAt,
          outcome,
          routable,
        }));
      if (progress)
        attempt.setMemo(importMemoOf(rights, progress.id), {
          value: String(progress.offset + messages.length),
          dueAt: NEVER,
        });
      if (answerMemo) {
        const value = (): string => JSON.stringify([idempotency.fingerprint, answer()]);
        attempt.setMemo(answerMemo, { value, dueAt: deadline(attempt.now, IDEMPOTENCY_MS) });
      }
      return answer;
    },
  };
}

function earlierAnswer(stored: string, fingerprint: string): () => Acceptance[] {
  const [first, answer] = JSON.parse(stored);
  if (first === fingerprint) return () => answer;
  throw new Refusal(
    'idempotency-mismatch',
    'this idempotency key was used for another request: use a new key for each',
  );
}

function requireProgress({ attempt }: Scope, rights: Rights, { id, offset }: { id: string; offset: number }): void {
  const done = Number(attempt.memo(importMemoOf(rights, id))?.value ?? 0);
  if (done !== offset)
    throw new Refusal('import-moved', `${done} rows of this import are done, not ${offset}: go on from there`);
}

export function checkSize({ body }: Pick<Content, 'body'>): void {
  if (body.length <= BODY_BYTES_MAX) return;
  const why = `a body of ${body.length} bytes is larger than the limit of ${BODY_BYTES_MAX} bytes`;
  throw new Refusal('limit-exceeded', why);
}

export function check(
  scope: Scope,
  rights: Rights,
  { when, mandatory, restore, hold: terms }: NewMessage,
  content: Content,
): Placement {
  checkSize(content);
  if (restore) return checkRestore(scope, rights, restore, content);
  const { headers } = content.properties;
  const untimed = !when && !hasTimingHeader(headers);
  if (untimed && !terms && keyIn(headers) !== undefined) {
    throw new Refusal('invalid-argument', 'a message with a key needs a time: give delay, at or level');
  }
  const hold = terms && newHold(terms, rights.user, scope.attempt.now);
  const checked = scope.publishing.checkScheduled({ rights, content, mandatory: false }, { when, held: !!hold });
  if (hold) refuseToDisplace(scope, checked);
  const routable = scope.publishing.hasRoute(checked);
  if (mandatory && !routable)
    throw new Refusal('no-route', 'no queue would get this message: declare or bind one first');
  return () => {
    const { entry, outcome } = scope.publishing.schedule(checked, hold);
    return { entry, outcome, routable };
  };
}

/** A rollback could not bring back the message that a held one had replaced. */
function refuseToDisplace({ lanes }: Scope, { key, keeps }: Checked): void {
  const existing = key === undefined || keeps ? undefined : lanes.byKey(key);
  if (existing && !isOpen(existing)) throw displaces(existing.state);
}

/** A batch is checked before any of it is placed, so the lanes do not show its earlier messages yet. */
function refuseToDisplaceInBatch(unheldKeys: Set<string>, { content, hold, restore }: NewMessage): void {
  const { headers } = content.properties;
  const key = restore ? restore.key : keyIn(headers);
  if (key === undefined) return;
  if (!hold && !restore?.hold) unheldKeys.add(key);
  else if (!restore && unheldKeys.has(key) && modeIn(headers) !== 'keep') throw displaces('scheduled');
}

function displaces(state: Pending['state']): Refusal {
  const remedy = 'cancel that one first, or use another key';
  return new Refusal('conflict', `a held message cannot take the key of one that is ${state}: ${remedy}`);
}

/** What is pending under the id or the key stays: it is at least as new as the export. */
function checkRestore(
  { admission, attempt, lanes, topology }: Scope,
  rights: Rights,
  restore: NonNullable<NewMessage['restore']>,
  content: Content,
): Placement {
  const { vhost } = rights;
  rights.requireSchedule(restore.lane);
  checkContent(content);
  for (const name of queuesNamedBy(restore, content)) rights.requireSchedule({ kind: 'queue', name });
  const id = parseId(restore.id);
  if (!id) throw new Refusal('invalid-argument', `restore has ${JSON.stringify(restore.id)} for an id, which is none`);
  const key = restore.key === undefined ? undefined : scopedKey(vhost, restore.key);
  const lane = laneId({ vhost, ...restore.lane });
  // Ids are shared by all vhosts and can be foreseen, so one who chose an id could take another's message's.
  const isTrusted = rights.hasRole('administrator');
  const isInternal =
    restore.lane.kind === 'exchange' && topology.vhost(vhost).exchanges.get(restore.lane.name)?.definition.internal;
  if (!isTrusted && (isInternal || (content.properties.get('userId') ?? rights.user) !== rights.user)) {
    const what = isInternal ? 'for an internal exchange' : "with another's user id";
    throw new Refusal('access-refused', `only an administrator may restore a message ${what}`);
  }
  if (restore.hold && restore.reason)
    throw new Refusal('invalid-argument', 'restore has both a hold and a reason, but no message is held and parked');
  const hold = restore.hold && checkedHold({ ...restore.hold, user: isTrusted ? restore.hold.user : rights.user });
  const holderOfId = (): Pending | undefined => (isTrusted ? lanes.byId(restore.id) : undefined);
  if (key !== undefined) admission.requireKey(rights, key);
  if (holderOfId()?.lane !== lane) admission.admit(rights, [lane], key);
  return () => {
    const sameId = holderOfId();
    const existing = (sameId?.lane === lane ? sameId : undefined) ?? (key === undefined ? undefined : lanes.byKey(key));
    if (existing) return { entry: existing, outcome: 'kept', routable: true };
    attempt.changes.contents.push(content);
    const { dueAt, cause, onlyQueue, reason, detail, origin } = restore;
    const journey = isTrusted ? restore.journey : { ...restore.journey, id: undefined };
    // A copy for another destination cannot share the id.
    const copy = { ref: content.ref, journey, cause, key, id: isTrusted && !sameId ? id : undefined, onlyQueue };
    const entry = reason
      ? lanes.add({ ...copy, state: 'parked', seq: UNNUMBERED, lane, dueAt, reason, detail, origin })
      : lanes.schedule(lane, dueAt, { ...copy, hold }, rights.user);
    return { entry, outcome: 'scheduled', routable: true };
  };
}

/** A queue's lane routes by the message's own keys, which need not name that queue. */
function queuesNamedBy({ lane, onlyQueue, journey }: Standing, content: Content): readonly string[] {
  if (onlyQueue !== undefined) return [onlyQueue];
  return lane.kind === 'queue' ? routingKeysOf({ content, journey }) : [];
}
