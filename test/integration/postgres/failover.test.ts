import { expect, test } from 'vitest';
import { newSchema } from '../../support/postgres.ts';
import { startLoad } from './failover/load.ts';
import {
  connect,
  http,
  logOf,
  ownPostgres,
  primaryAndStandby,
  startNodes,
  startProxiedNode,
  until,
  untilReadiness,
} from './failover/nodes.ts';

const TAKEOVER_MS_MAX = 10_000;

/** Three nodes under load. The victim holds a lease, an exclusive queue and the turn of a single active consumer. */
async function startScene() {
  const { url } = await newSchema();
  const [victim, others] = await Promise.all([startProxiedNode(url), startNodes(url, 2)]);
  const holder = await connect(victim);
  const heir = await connect(others[0]);
  await holder.channel.assertQueue('private', { exclusive: true });
  await holder.channel.assertQueue('single', { arguments: { 'x-single-active-consumer': true } });
  await holder.channel.assertQueue('spare');
  const held = [];
  const inherited = [];
  await holder.channel.consume('single', (message) => held.push(message));
  await heir.channel.consume('single', (message) => inherited.push(message));
  await heir.send('single', 'leased');
  await until(() => expect(held).toHaveLength(1));
  const load = await startLoad([victim, ...others]);
  expect(inherited).toEqual([]);

  const takeover = async (annotate) => {
    const start = performance.now();
    await until(() => expect(inherited).toHaveLength(1));
    await heir.channel.assertQueue('private', { exclusive: true });
    const tookMs = Math.round(performance.now() - start);
    await annotate(`taken over in ${tookMs} ms`);
    // The one timed promise: it is set by heartbeats, and not by the machine's speed.
    expect(tookMs).toBeLessThan(TAKEOVER_MS_MAX);
    expect(inherited[0].fields.redelivered).toBe(true);
    heir.channel.ack(inherited[0]);
  };
  return { victim, others, holder, load, takeover };
}

/** Returns a check for when the database is back. */
async function expectOutage(nodes, client) {
  await untilReadiness(nodes, 503);
  const confirmed = client.send('nowhere', 'waiting');
  await until(() => expect(client.events).toEqual(['blocked']));
  for (const node of nodes) {
    expect((await http(node, 'POST', '/v1/messages', { queue: 'load', body: 'refused' })).status).toBe(503);
  }
  expect(client.events).toEqual(['blocked']);
  return async () => {
    expect(await confirmed).toBe(true);
    expect(client.events).toEqual(['blocked', 'unblocked', 'confirmed']);
    await untilReadiness(nodes, 200);
  };
}

test('the others take over from a node that is killed', async ({ annotate }) => {
  const { victim, others, load, takeover } = await startScene();
  await victim.kill();
  await takeover(annotate);
  await load.audit(others);
});

test.for(['at any moment', 'holding the lock'])(
  'a node frozen %s is taken over, and joins again',
  async (when, { annotate }) => {
    const { victim, holder, load, takeover } = await startScene();
    if (when === 'holding the lock') {
      const holding = victim.proxy.holdCommit('never-committed');
      void holder.send('spare', 'never-committed');
      await holding;
    }
    process.kill(victim.pid, 'SIGSTOP');
    await takeover(annotate);
    process.kill(victim.pid, 'SIGCONT');
    expect((await holder.closed).message).toMatch(/320.*silent for too long/);
    expect(holder.events).not.toContain('confirmed');
    await load.audit();
  },
);

test.for(['reset', 'silence'])(
  'a node whose link meets a long %s is taken over, and joins again',
  async (fault, { annotate }) => {
    const { victim, holder, load, takeover } = await startScene();
    victim.proxy[fault]();
    await Promise.all([takeover(annotate), expectOutage([victim], holder)]);
    victim.proxy.mend();
    expect((await holder.closed).message).toMatch(/320.*silent for too long/);
    await load.audit();
  },
);

test('a node whose link is reset for moments keeps its clients and all that they hold', async () => {
  const { victim, holder, load } = await startScene();
  for (let round = 0; round < 5; round++) {
    victim.proxy.reset();
    victim.proxy.mend();
    expect(await holder.send('private', `round ${round}`), logOf(victim)).toBe(true);
  }
  expect(await holder.drain('private')).toHaveLength(5);
  holder.channel.ackAll();
  await load.audit();
  expect(logOf(victim)).not.toContain('joining again');
});

test('nodes wait out a crash of the database', async () => {
  const postgres = await ownPostgres();
  const nodes = await startNodes(postgres.url, 3);
  const client = await connect(nodes[0]);
  const load = await startLoad(nodes);
  await postgres.stop('immediate');
  const expectRecovery = await expectOutage(nodes, client);
  await postgres.resume();
  await expectRecovery();
  await load.audit();
  expect(nodes.map(logOf).join()).not.toContain('joining again');
});

test('nodes move to a synchronous standby when it is promoted', async () => {
  const { primary, standby } = await primaryAndStandby();
  const nodes = await startNodes(`postgres://tarry@127.0.0.1:${primary.port},127.0.0.1:${standby.port}/postgres`, 3);
  const client = await connect(nodes[0]);
  const load = await startLoad(nodes);
  await primary.stop('immediate');
  const expectRecovery = await expectOutage(nodes, client);
  await standby.query('select pg_promote()');
  await expectRecovery();
  await load.audit();
});
