import type { MomentName } from '../kills/moments.ts';
import { killRepeatedly } from '../kills/rounds.ts';
import { fork, type Random } from '../random.ts';
import { type Outcome, type Scenario, sumOf } from '../scenario.ts';

/** A start keeps only one core busy. */
const STORES = 2;
const KILLS_PER_STORE = 225;

/** How many of 100 kills. The slow ones are few. */
const SHARES: Readonly<Record<MomentName, number>> = {
  inRecovery: 30,
  inCommit: 22,
  afterConfirm: 9,
  inFullFlow: 3,
  whileDelivering: 12,
  inIndexCompaction: 12,
  inSegmentDeletion: 4,
  inSegmentRewrite: 4,
  withNoConsumers: 3,
  afterDrain: 1,
};

/** Each sort at least once. The first meets an empty directory. */
const SHORT: readonly MomentName[] = [
  ...([
    'inRecovery',
    'inFullFlow',
    'afterConfirm',
    'inCommit',
    'withNoConsumers',
    'whileDelivering',
    'inRecovery',
  ] as const),
  ...(['inIndexCompaction', 'inCommit', 'whileDelivering', 'inIndexCompaction', 'afterDrain'] as const),
  ...(['inSegmentRewrite', 'inSegmentDeletion', 'inCommit'] as const),
];

function draw(random: Random): MomentName[] {
  const names = Object.entries(SHARES).flatMap(([name, share]) => Array<MomentName>(share).fill(name as MomentName));
  return [...SHORT, ...Array.from({ length: KILLS_PER_STORE - SHORT.length }, () => random.pick(names))];
}

/** SIGKILL of a broker on the embedded store, under the traffic of every protocol. */
export const kills: Scenario = {
  name: 'kills',
  async run({ random, short, signal, note }) {
    const hit = new Map<string, number>();
    let count = 0;
    const onKill = (doing: string): void => {
      hit.set(doing, (hit.get(doing) ?? 0) + 1);
      if (++count % 50 === 0) note(`${count} kills`);
    };
    const runStore = async (): Promise<Outcome> => {
      const own = fork(random);
      const moments = short ? SHORT : draw(own);
      const verdict = await killRepeatedly({
        moments,
        random: own,
        signal,
        onKill,
        perSecond: 3000,
        bodyBytesMax: 8000,
      });
      return { faults: { kills: moments.length }, ...verdict };
    };

    // Each must have ended its broker before a failure is passed on.
    const stores = Array.from({ length: short ? 1 : STORES }, runStore);
    await Promise.allSettled(stores);
    const outcome = sumOf(await Promise.all(stores));
    return { ...outcome, remarks: [[...hit].map(([doing, times]) => `${times} ${doing}`).join(', ')] };
  },
};
