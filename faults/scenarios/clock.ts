/* Time goes wrong for a real broker on the embedded store: its clock is set, it is paused, and it is down across due times. */
import { LOOPBACK } from '../../bench/servers/host.ts';
import { connect } from '../../src/client/index.ts';
import { HOUR_MS } from '../../src/core/time/units.ts';
import type { Context, Outcome, Scenario } from '../scenario.ts';
import { type SteppedClock, type TarryServer, withSteppedTarry } from '../time/stepped-clock.ts';
import { CALL_MS_MAX, rest, SOON_MS_MAX } from '../traffic/client.ts';
import { Traffic } from '../traffic/traffic.ts';

/** Together they stay below the day for which an idempotency key is kept. */
const STEPS_MS = [20, 300, 5000, HOUR_MS];
const ROUNDS = 5;

interface Rig extends Context {
  readonly server: TarryServer;
  readonly clock: SteppedClock;
  readonly traffic: Traffic;
}

const FAULTS: Record<string, (rig: Rig, round: number) => Promise<void>> = {
  async 'clock steps back'({ clock, traffic, signal }, round) {
    clock.step(-stepMsOf(round));
    // Long enough for what is sent now to fall due.
    await Promise.all([traffic.progress(100), rest(SOON_MS_MAX, signal)]);
  },
  async 'clock steps ahead'({ clock }, round) {
    clock.step(stepMsOf(round));
  },
  /** Leases run out meanwhile, and in the longest pause the clients give up their calls. */
  async pauses({ server, random, signal }, round) {
    process.kill(server.address.pid, 'SIGSTOP');
    await rest(round === ROUNDS - 1 ? CALL_MS_MAX + 1000 : SOON_MS_MAX + random.below(500), signal);
    process.kill(server.address.pid, 'SIGCONT');
  },
  async downtimes({ server, clock, traffic }, round) {
    await server.kill();
    // A machine may also come up with its clock behind.
    clock.step(round % 2 === 0 ? HOUR_MS : -HOUR_MS);
    await server.start();
    traffic.point([server.address]);
  },
};

const stepMsOf = (round: number): number => STEPS_MS.at(-1 - (round % STEPS_MS.length)) as number;

/** With no traffic to set off a step, the broker's own timer must notice that the clock has moved. */
async function wakesByItself({ server, clock, signal }: Rig): Promise<string[]> {
  const tarry = connect(`http://guest:guest@${LOOPBACK}:${server.address.httpPort}`);
  await tarry.queues.declare('alarm');
  await tarry.schedule({ queue: 'alarm', delay: HOUR_MS, body: 'ring' });
  const early = await tarry.receive('alarm', { wait: 0, signal });
  const waiting = tarry.receive('alarm', { wait: '20s', signal });
  // The receive sets off a step too, so it should be waiting first.
  await rest(100, signal);
  clock.step(HOUR_MS);
  const rang = await waiting;
  return early.length === 0 && rang.length === 1 ? [] : ['an idle broker did not follow its clock to a due time'];
}

async function play(rig: Rig): Promise<Outcome> {
  const { server, clock, traffic, short } = rig;
  const rounds = short ? 1 : ROUNDS;
  const asleep = await wakesByItself(rig);
  traffic.point([server.address]);
  for (let round = 0; round < rounds; round++) {
    for (const fault of Object.values(FAULTS)) {
      await traffic.progress(short ? 100 : 300);
      await fault(rig, round);
    }
  }
  await traffic.progress(100);
  // What was given its time before a step back is otherwise not due for an hour.
  clock.catchUp();
  const { checked, problems } = await traffic.finish();
  const faults = Object.fromEntries(Object.keys(FAULTS).map((sort) => [sort, rounds]));
  return { faults, checked, problems: [...asleep, ...problems] };
}

function run(context: Context): Promise<Outcome> {
  const { random, signal } = context;
  return withSteppedTarry(signal, (server, clock) => {
    const traffic = new Traffic({ random, signal, brokerNow: clock.now });
    return play({ ...context, server, clock, traffic }).finally(() => traffic.close());
  });
}

export const clock: Scenario = { name: 'clock', run };
