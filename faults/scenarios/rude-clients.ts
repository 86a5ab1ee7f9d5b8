/* Clients that never read, never acknowledge, trickle, babble and reconnect, on every port, beside the ledger's traffic. */
import { setMaxListeners } from 'node:events';
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { peakMemory } from '../../bench/process-usage.ts';
import { Server } from '../../bench/servers/server.ts';
import { parseLogLine, spawnTarry } from '../../bench/servers/tarry.ts';
import { connect, type Tarry } from '../../src/client/index.ts';
import { fork } from '../random.ts';
import { DIALECTS, RUDE, SECRET, TOPIC } from '../rude/dialects.ts';
import { RudeClients } from '../rude/habits.ts';
import type { Context, Outcome, Scenario } from '../scenario.ts';
import { type Endpoints, endpointsOf, TRAFFIC_ARGS, Traffic } from '../traffic/traffic.ts';

/** Clients on each port. Dawdlers are closed after 10 s, which is too long for the short form. */
const FULL = { deaf: 20, hoarders: 3, tricklers: 50, dawdlers: 200, reconnects: 2500, babblers: 1000 };
const SHORT = { deaf: 2, hoarders: 1, tricklers: 5, dawdlers: 0, reconnects: 100, babblers: 75 };
const STOCK = { messages: 200, bodyBytes: 100_000 };
const MEMORY_MIB_MAX = 1024;
/** A broker that swells must die before the machine does. */
const CAPPED = ['prlimit', `--data=${2 * MEMORY_MIB_MAX * 2 ** 20}`, '--core=0'];
const PATIENCE_MS = 60_000;

type Broker = Endpoints & { readonly pid: number };

export const rudeClients: Scenario = {
  name: 'rude-clients',
  run(context) {
    const problems = new Set<string>();
    return Server.with(
      ({ directory, own }) => {
        const server = own(spawnTarry({ data: directory, args: TRAFFIC_ARGS, wrap: CAPPED, detached: true }));
        server.onLine((text) => {
          const { level } = parseLogLine(text);
          if (level !== 'info' && level !== 'warn' && problems.size < 20) problems.add(`the broker logged ${text}`);
        });
        return endpointsOf(server, context.signal);
      },
      ({ address }) =>
        endure(address, context, problems).catch((error) => {
          throw new Error([error.message, ...problems].join('\n'), { cause: error });
        }),
    );
  },
};

async function endure(broker: Broker, { random, short, ...context }: Context, problems: Set<string>): Promise<Outcome> {
  const size = short ? SHORT : FULL;
  const signal = AbortSignal.any([context.signal]);
  setMaxListeners(0, signal);
  const tarry = await moveIn(broker);
  const descriptors = (): number => readdirSync(`/proc/${broker.pid}/fd`).length;
  const quietDescriptors = descriptors();
  const traffic = new Traffic({ random, signal, perSecond: 300 });
  const ports = DIALECTS.map((one) => new RudeClients(one, broker[one.port] as number, fork(random), signal));
  const onEach = async (act: (clients: RudeClients) => Promise<void>): Promise<void> => {
    await Promise.all(ports.map(act));
    await traffic.progress(20);
  };
  const expectSoon = async (what: string, holds: () => boolean | Promise<boolean>): Promise<void> => {
    for (const end = performance.now() + PATIENCE_MS; !(await holds()); await sleep(50, undefined, { signal })) {
      if (performance.now() > end) return void problems.add(`it never held that ${what}`);
    }
  };
  const counts = (topic: string, group: string) => tarry.queues.get(`${topic}@${group}`);

  async function misbehave(): Promise<void> {
    let dawdling = ports.length;
    for (const clients of ports) clients.dawdle(size.dawdlers).then(() => dawdling--, String);
    await onEach((clients) => clients.hoard(size.hoarders, { requests: [5], reads: true }));
    for (const { name } of DIALECTS)
      await expectSoon(`${name} hoards`, async () => (await counts(TOPIC.stock, name)).leased > 0);
    await onEach((clients) => clients.hoard(size.deaf, { requests: [60, 2000], reads: false }));
    await onEach((clients) => clients.trickle(size.tricklers));
    const trickled = size.tricklers * ports.length;
    await expectSoon('all trickled messages came', async () => (await counts(TOPIC.sent, 'g')).ready === trickled);
    await onEach((clients) => clients.babble(size.babblers));
    await onEach((clients) => clients.reconnect(size.reconnects));
    await expectSoon('clients that stop halfway are closed', () => dawdling === 0);
  }

  try {
    traffic.point([broker]);
    await traffic.progress(20);
    const misbehaving = misbehave();
    const peakMiB = Math.round((await peakMemory(broker.pid, misbehaving))?.anonMiB ?? 0);
    if (peakMiB > MEMORY_MIB_MAX) problems.add(`the broker took ${peakMiB} MiB, over the cap of ${MEMORY_MIB_MAX}`);
    for (const clients of ports) clients.leave();
    const verdict = await traffic.finish();
    for (const { name, port } of DIALECTS) {
      await expectSoon(`the stock of ${name} is whole`, async () => {
        const { ready, leased } = await counts(TOPIC.stock, name);
        // A lease over HTTP outlasts its connection.
        return ready + (port === 'httpPort' || port === 'aliyunPort' ? leased : 0) === STOCK.messages;
      });
    }
    await expectSoon('the descriptors came back', () => descriptors() <= quietDescriptors + 50);
    const clients = Object.values(size).reduce((sum, count) => sum + count * ports.length, 0);
    return {
      faults: { 'rude clients': clients },
      checked: verdict.checked,
      problems: [...problems, ...verdict.problems],
      remarks: [`the broker's memory peaked at ${peakMiB} MiB`],
    };
  } finally {
    for (const clients of ports) clients.leave();
    await traffic.close();
  }
}

/** Gives the rude clients their vhost, their login and something to take. */
async function moveIn({ httpPort }: Endpoints): Promise<Tarry> {
  const root = connect(`http://guest:guest@127.0.0.1:${httpPort}`, { timeoutMs: PATIENCE_MS });
  await root.admin.vhosts.put(RUDE);
  const tarry = root.withVhost(RUDE);
  await root.admin.users.put(RUDE, { password: SECRET, roles: ['policymaker'] });
  await tarry.admin.permissions.put(RUDE, { configure: '.*', write: '.*', read: '.*' });
  await tarry.admin.accessKeys.create({ user: RUDE, id: RUDE, secret: SECRET });
  const groups = { sent: ['g'], junk: ['g'], stock: ['idle', ...DIALECTS.map(({ name }) => name)] };
  for (const topic of Object.values(TOPIC)) {
    await tarry.topics.put(topic);
    for (const group of groups[topic]) await tarry.topics.groups.put(topic, group);
  }
  await tarry.scheduleBatch(Array(STOCK.messages).fill({ topic: TOPIC.stock, body: 'x'.repeat(STOCK.bodyBytes) }));
  return tarry;
}
