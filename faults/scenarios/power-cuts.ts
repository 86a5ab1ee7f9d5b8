/* The embedded store loses its power under traffic. Each cut is aimed at a sort of call, so that rare ones get their share. */
import { Machine } from '../disk/machine.ts';
import { catchMissingSync, MISSING_SYNCS } from '../disk/missing-syncs.ts';
import { type Aim, CHANGES } from '../disk/plan.ts';
import { type Context, type Outcome, type Scenario, sumOf } from '../scenario.ts';

const CUTS = 110;
const AIM_MS = 4000;

interface Target extends Aim {
  readonly name: string;
  /** Up to this many such calls pass first. */
  readonly spread: number;
  readonly when?: 'starting' | 'busy';
}

const TARGETS: readonly Target[] = [
  { name: 'a sync of the journal', calls: ['sync'], part: 'journal', spread: 50 },
  { name: 'a recovery', calls: CHANGES, spread: 30, when: 'starting' },
  { name: 'a sync of bodies', calls: ['sync'], part: 'bodies', spread: 3 },
  { name: "a write to LevelDB's log", calls: ['write', 'sync'], part: 'index/0', spread: 30 },
  { name: 'any change', calls: CHANGES, spread: 300 },
  { name: 'a new log or table of LevelDB', calls: ['create'], part: 'index/0', spread: 2, when: 'busy' },
  { name: "a recovery's change of names", calls: ['rename', 'remove'], spread: 5, when: 'starting' },
  { name: "an edit of LevelDB's manifest", calls: ['write', 'sync'], part: 'MANIFEST', spread: 2, when: 'busy' },
  { name: 'the removal of a log or table', calls: ['remove'], part: 'index/', spread: 2, when: 'busy' },
  { name: 'the rewriting of a segment', calls: ['write', 'sync'], part: '.1.log', spread: 2 },
  { name: 'the removal of a segment', calls: ['remove'], part: 'bodies/', spread: 2 },
];

async function cutOften(context: Context): Promise<Outcome> {
  const { random, short } = context;
  const hits = new Map(TARGETS.map(({ name }) => [name, 0]));
  const outcome = await Machine.run(context, async (machine) => {
    for (let turn = 0; (machine.faults['power cuts'] ?? 0) < (short ? 2 : CUTS); turn++) {
      const { name, spread, when, ...calls } = TARGETS[turn % TARGETS.length] as Target;
      const aim = { ...calls, skip: random.below(spread) };
      machine.isBusy = when === 'busy';
      const { isUp } = await machine.start(when === 'starting' ? { ...aim, haltAfterMs: 0 } : undefined);
      let isHit = !isUp;
      if (isUp && when === 'starting') await machine.halt();
      else if (isUp) {
        await machine.work(1 + random.below(100));
        isHit = await machine.halt(aim, AIM_MS);
      }
      if (isHit) hits.set(name, (hits.get(name) as number) + 1);
      // The next run then builds on what this one left unsynced.
      if (random.chance(0.1)) machine.count('kills');
      else machine.cutPower();
      if (turn % 10 === 9) context.note(`${machine.faults['power cuts']} power cuts`);
    }
  });
  const aimed = [...hits].filter(([, count]) => count > 0).map(([name, count]) => `${name} (${count})`);
  return { ...outcome, remarks: [`struck at ${aimed.join(', ')}`] };
}

async function run(context: Context): Promise<Outcome> {
  const parts = [await cutOften(context)];
  for (const flaw of MISSING_SYNCS.slice(0, context.short ? 1 : undefined))
    parts.push(await catchMissingSync(context, flaw));
  return sumOf(parts);
}

export const powerCuts: Scenario = { name: 'power-cuts', run };
