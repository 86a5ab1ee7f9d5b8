import { type PendingMessage, type Tarry, TarryError, type When } from '../../../../src/client/index.ts';

/** For a parked message, discarding is a cancel and replaying is a release. */
export const ACTIONS = {
  cancel: 'cancel',
  discard: 'cancel',
  release: 'release',
  replay: 'release',
  reschedule: 'reschedule',
  commit: 'commit',
  rollback: 'rollback',
} as const;

export type Verb = keyof typeof ACTIONS;

/** Each transaction has an outcome of its own, so no job commits or rolls back all that match. */
export type BulkVerb = Exclude<Verb, 'commit' | 'rollback'>;

export const isBulk = (verb: Verb): verb is BulkVerb => verb !== 'commit' && verb !== 'rollback';

export const destroys = (verb: Verb): boolean => ACTIONS[verb] === 'cancel' || verb === 'rollback';

export const VERBS: Record<PendingMessage['state'], readonly Verb[]> = {
  scheduled: ['release', 'reschedule', 'cancel'],
  held: ['commit', 'rollback'],
  parked: ['replay', 'discard'],
};

/** False if it was too late. */
async function changeOne(tarry: Tarry, id: string, verb: Verb, when: When): Promise<boolean> {
  const action = ACTIONS[verb];
  if (action === 'cancel') return tarry.cancel({ id });
  try {
    if (action === 'release') await tarry.release({ id }, { bodyBytesMax: 0 });
    else if (action === 'commit' || action === 'rollback') return !(await tarry[action]({ id })).repeated;
    else await tarry.reschedule({ id }, when, { bodyBytesMax: 0 });
    return true;
  } catch (error) {
    // A conflict means that its producer has just decided the opposite.
    const late = isBulk(verb) ? ['not-pending'] : ['not-pending', 'conflict'];
    if (error instanceof TarryError && late.includes(error.code)) return false;
    throw error;
  }
}

/** One after another, so that they keep their order. Resolves to how many were still pending. */
export async function changeEach(
  tarry: Tarry,
  messages: readonly PendingMessage[],
  verb: Verb,
  when: When,
): Promise<number> {
  let changed = 0;
  for (const { id } of messages) if (await changeOne(tarry, id, verb, when)) changed++;
  return changed;
}
