/* The embedded store's disk fails in each way in turn. A power cut follows, to show what the failure left unsynced. */
import { LOOPBACK } from '../../bench/servers/host.ts';
import { Machine } from '../disk/machine.ts';
import { CHANGES, type Plan } from '../disk/plan.ts';
import type { Random } from '../random.ts';
import type { Context, Outcome, Scenario } from '../scenario.ts';

const ROUNDS = 2;
const AIM_MS = 30_000;
const CAUSES = {
  EIO: /EIO|Input\/output error/,
  ENOSPC: /no space left/i,
  EMFILE: /too many open files/i,
};

type Failure = Extract<Plan, { fail: string }>;
/** It begins with no broker, and ends with none. */
type Trial = (machine: Machine, random: Random) => Promise<void>;

/** The broker must have ended by its own choice, and said why. */
function expectStop({ life, problems }: Machine, plan: Failure): void {
  if (life.exit?.code === 1 && life.output.some((line) => CAUSES[plan.fail].test(line) || line.includes('index/LOG')))
    return;
  problems.push(
    [`after ${JSON.stringify(plan)} the broker ended with ${JSON.stringify(life.exit)}`, ...life.output.slice(-3)].join(
      '\n  ',
    ),
  );
}

/** Nothing can be confirmed after such a failure, so the broker must stop. */
const fatal =
  (fault: string, failure: Failure, spread = 1): Trial =>
  async (machine, random) => {
    const plan = { ...failure, skip: random.below(spread) };
    machine.isBusy = true;
    await machine.start();
    await machine.work(20);
    if (!(await machine.strike(plan, AIM_MS))) return void (await machine.halt());
    machine.count(fault);
    await machine.until('the broker to stop', () => machine.life.exit);
    expectStop(machine, plan);
  };

const failedSync = (part: string, spread = 1): Trial =>
  fatal('failed syncs', { calls: ['sync'], part, fail: 'EIO', times: 1 }, spread);

/** The broker may refuse to start or pass over the failure, but must lose nothing by it. */
const atStart =
  (failure: Failure, spread = 1): Trial =>
  async (machine, random) => {
    const plan = { ...failure, skip: (failure.skip ?? 0) + random.below(spread) };
    const { isUp, wasStruck } = await machine.start(plan);
    if (wasStruck) machine.count('failures in a start');
    if (isUp && (await machine.work(20))) await machine.halt();
    else expectStop(machine, plan);
  };

const lowDisk: Trial = async (machine) => {
  await machine.start();
  await machine.work(20);
  const readyz = async (): Promise<number> =>
    (await fetch(`http://${LOOPBACK}:${machine.life.node?.httpPort}/readyz`)).status;
  machine.disk.plan({ calls: ['statfs'], fail: 'ENOSPC' });
  await machine.until('/readyz to fail', async () => (await readyz()) === 503);
  machine.count('low disks');
  machine.disk.plan();
  await machine.until('/readyz to pass', async () => (await readyz()) === 200);
  await machine.work(50);
  await machine.halt();
};

const slowDisk: Trial = async (machine, random) => {
  await machine.start();
  // Where only one sort of file is slow, the others' syncs overtake it.
  const part = random.pick(['', 'journal', 'bodies', 'index']);
  machine.disk.plan({ calls: ['sync', 'create', 'remove'], part, delayMs: 20 + random.below(150) });
  await machine.work(150);
  await machine.until('a slow call', () => machine.disk.struck);
  machine.count('slow disks');
  await machine.halt();
};

const FULL: Failure = { calls: ['write', 'create'], fail: 'ENOSPC' };

/** The short form has the first two. For the others, test/integration/disk-*.test.ts is enough. */
const TRIALS: readonly Trial[] = [
  slowDisk,
  fatal('exhausted descriptors', { calls: ['open', 'create'], fail: 'EMFILE' }),
  failedSync('journal', 5),
  fatal('full disks', FULL, 100),
  atStart(FULL),
  lowDisk,
  failedSync('.0.log', 5),
  atStart({ calls: CHANGES, fail: 'EIO', times: 1 }, 30),
  failedSync('index/0', 5),
  atStart({ calls: ['open', 'create'], fail: 'EMFILE', times: 1 }, 30),
  failedSync('.ldb'),
  atStart({ calls: ['read'], fail: 'EIO', times: 1 }, 30),
  failedSync('MANIFEST'),
  fatal('full disks', { ...FULL, part: 'index/' }, 30),
];

function run(context: Context): Promise<Outcome> {
  const { random, short } = context;
  const trials = short ? TRIALS.slice(0, 2) : Array.from({ length: ROUNDS }, () => TRIALS).flat();
  return Machine.run(context, async (machine) => {
    for (const trial of trials) {
      machine.isBusy = false;
      await trial(machine, random);
      // Otherwise the next run reads what never reached the disk from the cache, and a later cut shows if it relied on that.
      if (random.chance(0.5)) machine.cutPower();
    }
    machine.cutPower();
  });
}

export const diskFaults: Scenario = { name: 'disk-faults', run };
