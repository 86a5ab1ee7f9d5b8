/*
 * A key holds one pending message or none. Its history is right if the calls can be put in one order, each between its
 * question and its answer, in which this model gives the same answers and releases just the messages that were seen.
 */
import { HELD_MS, type KeyCall, type Message } from './history.ts';
import type { Wall } from './wall.ts';

interface Pending {
  readonly message: Message;
  /** Set while it awaits a commit or a rollback: from then on it may be parked, so that a reschedule replays it. */
  readonly heldUntil: number | undefined;
  /** Only a lower bound, unless it is `exact`. */
  readonly dueAt: number;
  readonly exact: boolean;
}

interface Move {
  readonly answer: string;
  readonly after: Pending | undefined;
  /** What the answer must describe. */
  readonly shows?: Pending;
}

export const firstSeen = ({ deliveries }: Message): number => Math.min(...deliveries.map(({ seenAt }) => seenAt));

export function isExplicable(calls: readonly KeyCall[], wall: Wall): boolean {
  const seen = calls.filter(({ action }) => action.kind === 'put' && action.message.deliveries.length > 0).length;

  const search = (left: readonly KeyCall[], state: Pending | undefined, now: number, released: number): boolean => {
    const limit = Math.min(...left.map(({ answer, endedAt }) => (answer ? endedAt : Number.POSITIVE_INFINITY)));
    if (now > limit) return false;
    if (released === seen && left.every(({ answer }) => !answer)) return true;
    if (state && !state.heldUntil && state.message.deliveries.length > 0) {
      const at = wall.reaches(state.dueAt, now);
      if (at <= firstSeen(state.message) && search(left, undefined, at, released + 1)) return true;
    }
    return left.some((call) => {
      const at = Math.max(now, call.askedAt);
      if (at > Math.min(limit, call.endedAt)) return false;
      const others = left.filter((other) => other !== call);
      const mayBeParked = state?.heldUntil && wall.reaches(state.heldUntil, now) <= call.endedAt;
      const replayed = mayBeParked && call.action.kind === 'reschedule' ? [{ ...state, heldUntil: undefined }] : [];
      return [state, ...replayed]
        .map((before) => moveOf(call, before, wall))
        .some((move) => agrees(call, move) && search(others, move.after, at, released));
    });
  };
  return search(calls, undefined, 0, 0);
}

function moveOf(call: KeyCall, state: Pending | undefined, wall: Wall): Move {
  const { action, target } = call;
  const timed = (delayMs: number) => ({
    dueAt: Math.max(call.dueAt ?? 0, Math.floor(wall.lowest(call.askedAt, call.endedAt)) + delayMs),
    exact: call.dueAt !== undefined,
  });
  const become = (answer: string, after: Pending): Move => ({ answer, after, shows: after });

  if (action.kind === 'put') {
    const { message, held, keeps } = action;
    if (state && keeps) return become('kept', state);
    if (state && held && !state.heldUntil) return { answer: 'conflict', after: state };
    const heldUntil = held ? wall.lowest(call.askedAt, call.endedAt) + HELD_MS : undefined;
    return become(state ? 'replaced' : 'scheduled', { message, heldUntil, ...timed(message.delayMs) });
  }
  const absent = { answer: 'not-pending', after: state };
  if (!state || (target && target !== state.message)) return absent;
  switch (action.kind) {
    case 'inspect':
      return become('ok', state);
    case 'reschedule':
      return become('ok', { ...state, ...timed(action.delayMs) });
    case 'cancel':
      return { answer: 'ok', after: undefined };
    case 'rollback':
      return state.heldUntil ? { answer: 'ok', after: undefined } : absent;
    case 'commit': {
      const { dueAt, exact } = timed(0);
      return state.heldUntil
        ? become('ok', { ...state, heldUntil: undefined, dueAt: Math.max(dueAt, state.dueAt), exact })
        : absent;
    }
  }
}

function agrees({ answer, dueAt, shown }: KeyCall, { answer: expected, shows }: Move): boolean {
  if (answer === undefined) return true;
  if (answer !== expected || (shown !== undefined && shown !== shows?.message.body)) return false;
  return dueAt === undefined || !shows || (shows.exact ? dueAt === shows.dueAt : dueAt >= shows.dueAt);
}
