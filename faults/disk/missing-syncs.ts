/* Shows that the power cuts can fail: each of the store's syncs is taken out of a copy of the build in turn. */
import { withFlawedBuild } from '../sabotage/flawed-build.ts';
import type { Flaw } from '../sabotage/flaws.ts';
import type { Context, Outcome } from '../scenario.ts';
import { Machine } from './machine.ts';

/** A cut just after a commit finds nothing that only the journal has. */
const TRIES_MAX = 8;

const without = (what: string, file: string, find: string, put = ''): Flaw => ({
  name: `no sync of ${what}`,
  shows: 'lost',
  file: `store/level/${file}.js`,
  find,
  put,
});

export const MISSING_SYNCS: readonly Flaw[] = [
  without('the names of segments', 'body-log', 'meanwhile(syncDirectory(this.path));'),
  without('the bodies', 'body-log', 'meanwhile(file.datasync());'),
  without('the index', 'index-db', '_write({ sync: true })', '_write({ sync: false })'),
  without('the journal', 'journal', 'await this.#file.datasync();'),
];

async function cutOnce(machine: Machine): Promise<void> {
  await machine.start();
  await machine.work(50);
  await machine.halt({ calls: ['write'], part: 'journal', skip: 5 }, 10_000);
  machine.cutPower({ unsynced: 'dropped' });
}

/** It is caught when the ledger misses a message, or the broker finds its store corrupt. */
export function catchMissingSync(context: Context, flaw: Flaw): Promise<Outcome> {
  return withFlawedBuild(flaw, async (main) => {
    const faults = { 'planted flaws': 1 };
    let found: readonly string[] = [];
    for (let tries = 0; tries < TRIES_MAX; tries++) {
      found = (await Machine.run(context, cutOnce, main)).problems;
      const [sign] = /^lost: .*|corrupt: [^;\n]*/m.exec(found.join('\n')) ?? [];
      if (sign) return { faults, checked: 0, problems: [], remarks: [`${flaw.name} was caught: ${sign}`] };
    }
    return { faults, checked: 0, problems: [[`${flaw.name} was not caught`, ...found].join('\n  ')] };
  });
}
