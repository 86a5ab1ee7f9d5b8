/* Three nodes on a PostgreSQL with a synchronous standby. A failover is mostly waiting, so several clusters run side by side. */
import { messageOf } from '../../src/core/errors.ts';
import { Database } from '../cluster/database.ts';
import { FAILOVERS, type Fault, LINK_FAULTS, SLOW_LINK_FAULTS } from '../cluster/faults.ts';
import { Node } from '../cluster/node.ts';
import { type Cluster, Scene } from '../cluster/scene.ts';
import { fork, shuffled } from '../random.ts';
import { type Context, type Outcome, type Scenario, sumOf } from '../scenario.ts';
import { Traffic } from '../traffic/traffic.ts';

const NODES = 3;
const PER_SECOND = 40;
/** The one timed promise. The short form runs beside other tests, so only the full one judges it. */
const TAKEOVER_MS_MAX = 10_000;
const SIZES = {
  short: { clusters: 2, failovers: 1, linkFaults: 1, slowLinkFaults: 0 },
  full: { clusters: 4, failovers: 5, linkFaults: 4, slowLinkFaults: 1 },
} as const;

interface Card {
  readonly sort: string;
  readonly name: string;
  readonly fault: Fault;
}

export const failover: Scenario = {
  name: 'failover',
  async run(context) {
    const { random, short } = context;
    const size = SIZES[short ? 'short' : 'full'];
    const deck = [
      ...cardsOf('link faults', SLOW_LINK_FAULTS, size.slowLinkFaults),
      ...shuffled(random, [
        ...cardsOf('failovers', FAILOVERS, size.failovers),
        ...cardsOf('link faults', LINK_FAULTS, size.linkFaults),
      ]),
    ];
    const takeovers: number[] = [];
    const runs = Array.from({ length: size.clusters }, () =>
      runCluster({ ...context, random: fork(random) }, deck, takeovers),
    );
    await Promise.allSettled(runs);
    const remarks = [`${takeovers.length} takeovers took ${Math.min(...takeovers)} to ${Math.max(...takeovers)} ms`];
    return { ...sumOf(await Promise.all(runs)), remarks };
  },
};

function cardsOf(sort: string, faults: Record<string, Fault>, times: number): Card[] {
  return Object.entries(faults).flatMap(([name, fault]) => Array<Card>(times).fill({ sort, name, fault }));
}

/** Takes cards from the shared deck until it is empty, or one goes wrong. */
async function runCluster(
  { random, short, signal, note }: Context,
  deck: Card[],
  takeovers: number[],
): Promise<Outcome> {
  const database = await Database.start();
  const nodes: Node[] = [];
  const traffic = new Traffic({ random: fork(random), signal, perSecond: PER_SECOND });
  const point = (): void => traffic.point(nodes.map(({ address }) => address));
  const cluster: Cluster = { database, nodes, random, signal, restart: (node) => node.start(signal).then(point) };
  const faults: Record<string, number> = {};
  const problems: string[] = [];
  let during = 'the start';
  try {
    while (nodes.length < NODES) nodes.push(await Node.before(database.ports));
    await database.untilReplicating(signal);
    await Promise.all(nodes.map((node) => node.start(signal)));
    point();
    for (let card = deck.shift(); card; card = deck.shift()) {
      await traffic.progress(20);
      during = card.name;
      note(during);
      const scene = await Scene.set(cluster);
      await card.fault(scene);
      await scene.clear();
      faults[card.sort] = (faults[card.sort] ?? 0) + 1;
      if (scene.takeoverMs === undefined) continue;
      takeovers.push(scene.takeoverMs);
      if (!short && scene.takeoverMs >= TAKEOVER_MS_MAX)
        problems.push(`${during}: the takeover took ${scene.takeoverMs} ms`);
    }
    await traffic.progress(20);
    during = 'the drain';
    const verdict = await traffic.finish();
    return { faults, checked: verdict.checked, problems: [...problems, ...verdict.problems, ...deathsOf(nodes)] };
  } catch (error) {
    signal.throwIfAborted();
    const problem = `${during}: ${messageOf(error)} (the primary: ${await database.activity()})`;
    return { faults, checked: 0, problems: [...problems, problem, ...deathsOf(nodes)] };
  } finally {
    await Promise.all([traffic.close(), ...nodes.map((node) => node.remove())]);
    await database.remove();
  }
}

const deathsOf = (nodes: readonly Node[]): string[] =>
  nodes.flatMap(({ deaths }) => deaths.map((words) => `a node ended by itself: ${words}`));
