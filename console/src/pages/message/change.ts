import { type PendingMessage, type Tarry, TarryError, type When } from '../../../../src/client/index.ts';

/** For a parked message, discarding is a cancel and replaying is a release. */
export const ACTIONS = {
  cancel: 'cancel',
  discard: 'cancel',
  release: 'release',
  replay: 'release',
  reschedule: 'reschedule',
} as const;

export type Verb = keyof typeof ACTIONS;

export const VERBS: Record<PendingMessage['state'], readonly Verb[]> = {
  scheduled: ['release', 'reschedule', 'cancel'],
  parked: ['replay', 'discard'],
};

/** False if it was too late. */
async function changeOne(tarry: Tarry, id: string, verb: Verb, when: When): Promise<boolean> {
  const action = ACTIONS[verb];
  if (action === 'cancel') return tarry.cancel({ id });
  try {
    if (action === 'release') await tarry.release({ id }, { bodyBytesMax: 0 });
    else await tarry.reschedule({ id }, when, { bodyBytesMax: 0 });
    return true;
  } catch (error) {
    if (error instanceof TarryError && error.code === 'not-pending') return false;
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
