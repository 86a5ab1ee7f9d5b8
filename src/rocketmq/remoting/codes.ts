import { Malformed } from '../../core/bytes.ts';
import { Refusal, Unavailable } from '../../core/errors.ts';

export const REQUEST = {
  send: 10,
  pull: 11,
  readOffset: 14,
  commitOffset: 15,
  offsetAtTime: 29,
  maxOffset: 30,
  minOffset: 31,
  heartbeat: 34,
  unregister: 35,
  sendBack: 36,
  endTransaction: 37,
  members: 38,
  checkTransaction: 39,
  membersChanged: 40,
  lock: 41,
  unlock: 42,
  checkSubscription: 46,
  route: 105,
  resetOffset: 222,
  sendShort: 310,
  sendBatch: 320,
  litePull: 361,
  recall: 370,
} as const;

export const REPLY = {
  success: 0,
  error: 1,
  unsupported: 3,
  illegalMessage: 13,
  unavailable: 14,
  denied: 16,
  noTopic: 17,
  nothingNew: 19,
  offsetMoved: 21,
  notSubscribed: 24,
} as const;

export function isSend(code: number): boolean {
  return code === REQUEST.sendShort || code === REQUEST.send || code === REQUEST.sendBatch;
}

/** Something that RocketMQ does and Tarry does not. */
export class Unsupported extends Error {
  override readonly name = 'Unsupported';
}

/** Usual for a moment, while a consumer starts or stops. */
export class NotSubscribed extends Error {
  override readonly name = 'NotSubscribed';
}

/** Undefined for a fault of the broker's own. */
export function replyCodeOf(error: unknown, request: number): number | undefined {
  if (error instanceof Unsupported) return REPLY.unsupported;
  if (error instanceof NotSubscribed) return REPLY.notSubscribed;
  if (error instanceof Unavailable) return REPLY.unavailable;
  if (error instanceof Refusal) {
    if (error.code === 'access-refused') return REPLY.denied;
    if (error.code === 'not-found') return REPLY.noTopic;
  } else if (!(error instanceof Malformed)) return undefined;
  // A producer tries again after a plain error, and not after this one.
  return isSend(request) ? REPLY.illegalMessage : REPLY.error;
}
