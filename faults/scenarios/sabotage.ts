import { figure } from '../../bench/report.ts';
import type { MomentName } from '../kills/moments.ts';
import { killRepeatedly } from '../kills/rounds.ts';
import { KINDS } from '../ledger/findings.ts';
import { fork } from '../random.ts';
import { withFlawedBuild } from '../sabotage/flawed-build.ts';
import { FLAWS, type Flaw } from '../sabotage/flaws.ts';
import { type Context, type Outcome, type Scenario, sumOf } from '../scenario.ts';

/** Some flaws show only if the kill falls well, so each try has more kills than the last. */
const KILLS_BY_TRY = [1, 3, 6, 12];
const SHORT_FLAWS = 3;
/** A broker that does not drain is waited for in full. */
const STUCK_MS = 10_000;

/** Shows that the ledger can fail: a problem here is a flaw that it missed. */
export const sabotage: Scenario = {
  name: 'sabotage',
  async run(context) {
    const outcomes: Outcome[] = [];
    for (const flaw of context.short ? FLAWS.slice(0, SHORT_FLAWS) : FLAWS) {
      outcomes.push(await withFlawedBuild(flaw, (main) => hunt(flaw, main, context)));
    }
    return sumOf(outcomes);
  },
};

async function hunt({ name, shows }: Flaw, main: string, { random, signal, note }: Context): Promise<Outcome> {
  const faults = { 'planted flaws': 1 };
  const traffic = { signal, perSecond: 3000, patienceMs: shows === 'stuck' ? STUCK_MS : undefined };
  let checked = 0;
  for (const kills of KILLS_BY_TRY) {
    const moments = Array<MomentName>(kills).fill('inFullFlow');
    const verdict = await killRepeatedly({ moments, main, random: fork(random), ...traffic });
    checked += verdict.checked;
    const count = verdict.counts[shows];
    if (count === undefined) continue;
    const caught = `${name}: ${KINDS[shows]}, ${figure(count)} of ${figure(verdict.checked)}`;
    note(caught);
    return { faults, checked, problems: [], remarks: [caught] };
  }
  return { faults, checked, problems: [`the ledger missed ${name}, which should show as '${KINDS[shows]}'`] };
}
