/*
 *   a delivery's handle = its receipt in `/v1`        a half message's handle = id . check-backs so far
 */
import { longPoll, whenOpen } from '../../api/waiting.ts';
import type { Acceptance, Resolution } from '../../core/control/types.ts';
import { Refusal } from '../../core/errors.ts';
import type { Session } from '../../core/session.ts';
import { MINUTE_MS } from '../../core/time/units.ts';
import { groupQueueOf, parseTags } from '../../core/topics/names.ts';
import { fromRocketMq, UNIQUE_KEY } from '../mapping.ts';
import type { PortOptions } from '../port.ts';
import { AliyunError, type ErrorCode } from './errors.ts';
import { holdOf, type Offer, readMessage, writeMessage } from './message.ts';
import type { Operation, Target } from './target.ts';
import { readXml, writeXml } from './xml.ts';

const LEASE_MS = 5 * MINUTE_MS;
const ORDERLY_LEASE_MS = MINUTE_MS;
const HANDLE = /^[\w-]+(\.\w+)+$/;

export interface Call extends PortOptions {
  readonly session: Session;
  readonly target: Target;
  readonly body: Buffer;
  /** Fires when the client has gone or the server stops. */
  readonly signal: AbortSignal;
}

export interface Answer {
  readonly status: number;
  readonly xml?: Buffer;
  /** For when the answer did not reach the client. */
  giveBack?(): Promise<unknown>;
}

export const HANDLERS: Record<Operation, (call: Call) => Promise<Answer>> = {
  publish,
  consume: (call) => consume(call, { leaseMs: LEASE_MS }),
  consumeOrderly: (call) => consume(call, { leaseMs: ORDERLY_LEASE_MS, ordered: true }),
  fetchHalves,
  ack: (call) => settle(call, (handles) => ack(call, handles)),
  commit: (call) => settle(call, (handles) => resolve(call, handles, 'commit')),
  rollback: (call) => settle(call, (handles) => resolve(call, handles, 'rollback')),
};

async function publish({ session, target: { topic }, body: xml, signal, clock, delayLevelsMs }: Call): Promise<Answer> {
  const { body, properties, digest, firstCheckMs } = readMessage(await readXml(xml, 'Message'));
  const now = Math.floor(clock.now());
  const message = fromRocketMq({ topic, properties, body, sentAt: now }, { now, delayLevelsMs });
  await session.topics.use(topic);
  // A transaction's producer sends what any other does, unless it names the time of the first check.
  const isHalf = firstCheckMs !== undefined || session.topics.typeOf(topic) === 'transactional';
  const hold = isHalf ? holdOf(firstCheckMs) : undefined;
  const [accepted] = await whenOpen(session.gate, signal, () => session.control.schedule([{ ...message, hold }]));
  const { id } = accepted as Acceptance;
  const answer = {
    MessageId: properties.get(UNIQUE_KEY) || id,
    MessageBodyMD5: digest,
    ReceiptHandle: hold && halfHandle(id, 0),
  };
  return { status: 201, xml: writeXml('Message', answer) };
}

async function consume(call: Call, { leaseMs, ordered }: { leaseMs: number; ordered?: true }): Promise<Answer> {
  const { control, topics } = call.session;
  const { topic, group, tags, max, waitMs } = call.target;
  const queue = await topics.useGroup(topic, group, { tags: parseTags(tags), ordered });
  const messages = await poll(call, waitMs, (until) => control.receive(queue, { max, leaseMs, until }));
  const offers = messages.map(({ id, message, receipt, attempt, leaseUntil }) => ({
    id,
    content: message,
    handle: receipt,
    times: attempt,
    at: leaseUntil - leaseMs,
    until: leaseUntil,
  }));
  const receipts = offers.map(({ handle }) => handle);
  return { ...offering(offers), giveBack: () => control.dispose(queue, receipts, { action: 'unsent' }) };
}

/** A publish names no group, so any producer of the topic is asked. */
async function fetchHalves(call: Call): Promise<Answer> {
  const { control, topics } = call.session;
  const { topic, max, waitMs } = call.target;
  await topics.use(topic);
  const lane = { kind: 'exchange', name: topic } as const;
  const halves = await poll(call, waitMs, (until) => control.checkBacks({ lane, max, until }));
  return offering(
    halves.map(({ id, content, hold: { checks, checkAt, checkEveryMs } }) => ({
      id,
      content,
      handle: halfHandle(id, checks),
      times: checks,
      at: checkAt - checkEveryMs,
      until: checkAt,
    })),
  );
}

function poll<R>(
  { networkClock, signal }: Call,
  waitMs: number,
  fetch: (until?: AbortSignal) => Promise<R>,
): Promise<R> {
  return longPoll({ clock: networkClock, signal }, waitMs, fetch);
}

function offering(offers: readonly Offer[]): Answer {
  if (offers.length === 0) throw new AliyunError('MessageNotExist', 'Message not exist.');
  return { status: 200, xml: writeXml('Messages', { Message: offers.map(writeMessage) }) };
}

/** Each handle fails on its own. `apply` resolves with those that did, and why. */
async function settle({ body }: Call, apply: (handles: string[]) => Promise<[string, string][]>): Promise<Answer> {
  const elements = await readXml(body, 'ReceiptHandles');
  const handles = [...new Set(elements.flatMap(([name, text]) => (name === 'ReceiptHandle' ? text.trim() : [])))];
  if (handles.length === 0) throw new AliyunError('MissingReceiptHandle', 'give at least one ReceiptHandle');
  const failure = (ErrorCode: ErrorCode, ReceiptHandle: string, ErrorMessage: string) => ({
    ErrorCode,
    ErrorMessage,
    ReceiptHandle,
  });
  const gone = await apply(handles.filter((handle) => HANDLE.test(handle)));
  const malformed = handles.filter((handle) => !HANDLE.test(handle));
  const failures = [
    ...malformed.map((handle) => failure('ReceiptHandleError', handle, 'this is no handle: send it as it came')),
    ...gone.map(([handle, why]) => failure('MessageNotExist', handle, why)),
  ];
  return failures.length === 0 ? { status: 204 } : { status: 404, xml: writeXml('Errors', { Error: failures }) };
}

async function ack({ session, target: { topic, group } }: Call, handles: string[]): Promise<[string, string][]> {
  const { stale } = await session.control.dispose(groupQueueOf(topic, group), handles, { action: 'ack' });
  return stale.map((handle) => [handle, 'the handle has expired, has been used, or is not of this group']);
}

async function resolve({ session }: Call, handles: string[], resolution: Resolution): Promise<[string, string][]> {
  const failures = handles.map(async (handle): Promise<[string, string][]> => {
    const [, id, checks] = /^(.+)\.(\d+)$/.exec(handle) ?? [];
    try {
      await session.control.resolve({ id: id ?? handle }, resolution, { checks: Number(checks) });
      return [];
    } catch (error) {
      if (error instanceof Refusal && error.code !== 'access-refused') return [[handle, error.message]];
      throw error;
    }
  });
  return (await Promise.all(failures)).flat();
}

const halfHandle = (id: string, checks: number): string => `${id}.${checks}`;
