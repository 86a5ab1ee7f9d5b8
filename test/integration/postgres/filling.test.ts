/* Consumer groups that are half filled with retained messages when their broker is killed. */
import { expect, test } from 'vitest';
import { connect } from '../../../src/client/index.ts';
import { startCli } from '../../cli/run.ts';
import { range } from '../../support/client.ts';
import { newSchema } from '../../support/postgres.ts';
import { startTarry } from '../../support/process.ts';
import { startNodes } from './nodes.ts';

/** A step reads 1,024 messages for one group, so the filling takes 80. A group wants the tag of its name. */
const GROUPS = range(8);
const RETAINED = range(10_000).map((n) => ({ topic: 't', tag: String(n % 100), body: n }));
const WANTED = RETAINED.filter(({ tag }) => GROUPS.includes(tag)).length;

const clientOf = ({ httpPort }) => connect(`http://guest:guest@127.0.0.1:${httpPort}`);

async function killWhileFilling(node) {
  const tarry = clientOf(node);
  await tarry.scheduleBatch(RETAINED);
  await expect.poll(() => tarry.topics.get('t'), { timeout: 40_000 }).toMatchObject({ retained: RETAINED.length });
  await Promise.all(GROUPS.map((group) => tarry.topics.groups.put('t', group, { tags: [group] })));
  const { groups } = await tarry.topics.get('t');
  await node.kill();
  expect(groups.filter(({ filling }) => filling)).not.toEqual([]);
}

async function expectFilled(node) {
  const tarry = clientOf(node);
  const newer = GROUPS.map((tag) => ({ topic: 't', tag, body: 'newer' }));
  await tarry.scheduleBatch(newer);
  const drained = GROUPS.map(async (group) => {
    const bodies = [];
    while (bodies.at(-1) !== 'newer') {
      const messages = await tarry.receive({ topic: 't', group }, { max: 100, wait: '30s', lease: '1h' });
      expect(messages).not.toEqual([]);
      bodies.push(...messages.map(({ body }) => body));
    }
    expect(bodies).toEqual([...RETAINED, ...newer].filter(({ tag }) => tag === group).map(({ body }) => body));
  });
  await Promise.all(drained);
  expect(await tarry.stats()).toMatchObject({ ready: 0, leased: WANTED + newer.length, parked: 0 });
}

test('another node fills them', async () => {
  const [victim, heir] = await startNodes((await newSchema()).url, 2);
  await killWhileFilling(victim);
  await expectFilled(heir);
});

test('the embedded store goes on after the kill, and so does a database that it was migrated to', async () => {
  const [node, { url }] = [await startTarry(), await newSchema()];
  await killWhileFilling(node);
  const { stdout } = await startCli(['migrate', '--from', node.data, '--to', url, '--json']).ended;
  const { counts } = JSON.parse(stdout);
  expect(counts.retained).toBe(RETAINED.length);
  expect(counts.ready).toBeLessThan(WANTED);
  await startCli(['migrate', '--reopen', node.data]).ended;
  for (const place of [{ store: url }, { data: node.data }]) await expectFilled(await startTarry(place));
});
