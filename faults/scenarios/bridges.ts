/* A source and a sink of each kind, on two nodes, with a link to the outside broker that keeps breaking. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Postgres } from '../../bench/servers/postgres.ts';
import { spawnTarry, type TarryAddress, tarryReady } from '../../bench/servers/tarry.ts';
import { messageOf } from '../../src/core/errors.ts';
import type { FarSide, WithFarSide } from '../bridges/far-side.ts';
import { Flow, FROM_SOURCE, SINK } from '../bridges/flow.ts';
import { withKafka } from '../bridges/kafka.ts';
import { withRabbitMq } from '../bridges/rabbitmq.ts';
import { withRedis } from '../bridges/redis.ts';
import type { FaultProxy } from '../network/proxy.ts';
import { fork, shuffled } from '../random.ts';
import { type Context, type Outcome, type Scenario, sumOf } from '../scenario.ts';

type Fault = (link: FaultProxy, pause: () => Promise<void>) => unknown;

const PAUSE_MS = { min: 100, spread: 400 } as const;
const ROUNDS = 3;

/** The link is mended after each. */
const FAULTS: Readonly<Record<string, Fault>> = {
  async 'a reset'(link, pause) {
    link.reset();
    await pause();
  },
  async 'a partition'(link, pause) {
    link.partition();
    await pause();
  },
  async 'requests that arrive after Tarry has connected afresh'(link, pause) {
    link.partition();
    await pause();
    link.strand();
    await pause();
  },
  async 'lost answers, then a reset'(link, pause) {
    link.lose('answers');
    await pause();
    link.reset();
  },
  async 'lost requests, then a reset'(link, pause) {
    link.lose('requests');
    await pause();
    link.reset();
  },
  'an end that the far side is not told of': (link) => link.halfOpen('client'),
};
/** Only Tarry's own timeout, of up to 30 s, ends it. */
const TIMEOUT: [string, Fault] = ['a timeout after the far side accepted', (link) => link.lose('answers')];

export const bridges: Scenario = {
  name: 'bridges',
  async run(context) {
    // The other two take longer to start than the short form lasts.
    const kinds: Record<string, WithFarSide> = context.short
      ? { redis: withRedis }
      : { redis: withRedis, rabbitmq: withRabbitMq, kafka: withKafka };
    const postgres = await Postgres.start();
    const runs = Object.entries(kinds).map(([kind, withFarSide]) => {
      const own = { ...context, random: fork(context.random) };
      return withFarSide(context.signal, (far) => withNodes(far, `${postgres.url}?schema=${kind}`, kind, own));
    });
    await Promise.allSettled(runs);
    await postgres.remove();
    return sumOf(await Promise.all(runs));
  },
};

async function withNodes(far: FarSide, store: string, kind: string, context: Context): Promise<Outcome> {
  const sinks = JSON.stringify({ [SINK]: far.sink });
  const sources = JSON.stringify({ source: { ...far.source, to: FROM_SOURCE } });
  const servers = [0, 1].map(() => spawnTarry({ store, args: ['--sinks', sinks, '--sources', sources] }));
  try {
    const [node] = await Promise.all(servers.map((server) => tarryReady(server, context.signal)));
    return await breakLink(far, node as TarryAddress, kind, context);
  } finally {
    await Promise.all(servers.map((server) => server.kill()));
  }
}

async function breakLink(far: FarSide, node: TarryAddress, kind: string, context: Context): Promise<Outcome> {
  const { random, short, signal, note } = context;
  const round = (): [string, Fault][] => shuffled(random, Object.entries(FAULTS));
  const deck = short ? round() : [...Array.from({ length: ROUNDS }, round).flat(), TIMEOUT];
  const pause = (): Promise<void> => sleep(PAUSE_MS.min + random.below(PAUSE_MS.spread), undefined, { signal });
  const flow = await Flow.start(far, node, fork(random), signal);
  const faults = { 'link faults': 0 };
  let during = 'the start';
  try {
    await flow.catchUp();
    for (const [name, fault] of deck) {
      during = name;
      note(`${kind}: ${name}`);
      await fault(far.proxy, pause);
      far.proxy.mend();
      faults['link faults']++;
      await flow.catchUp();
    }
    during = 'the drain';
    const { checked, problems } = await flow.finish();
    const remarks = [`the ${kind} sink repeated ${flow.repeats} messages, each with its id`];
    return { faults, checked, problems: problems.map((problem) => `${kind}: ${problem}`), remarks };
  } catch (error) {
    signal.throwIfAborted();
    return {
      faults,
      checked: 0,
      problems: [`${kind}, after ${during}: ${messageOf((error as Error).cause ?? error)}`],
    };
  } finally {
    await flow.stop();
  }
}
