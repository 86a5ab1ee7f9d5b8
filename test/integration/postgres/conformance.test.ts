import { expect, onTestFinished, test } from 'vitest';
import { PostgresStore } from '../../../src/store/postgres/postgres-store.ts';
import { describeConformance } from '../../store/conformance.ts';
import { bodies, content, drive, leased, ready } from '../../store/harness.ts';
import { runModel } from '../../store/model.ts';
import { newSchema } from '../../support/postgres.ts';
import { seededRandom } from '../../support/random.ts';

async function twoNodes() {
  const { url, sql } = await newSchema();
  const driver = await drive((parts) => PostgresStore.open({ url, ...parts }));
  const other = await PostgresStore.open({ url, clock: driver.clock, log: driver.log });
  onTestFinished(() => other.close());
  return Object.assign(driver, { other, sql });
}

describeConformance(twoNodes);

test.each([4, 5])(
  'steps that go to either of two nodes agree with the model, and leave no row behind (seed %i)',
  async (seed) => {
    const driver = await twoNodes();
    const random = seededRandom(seed);
    const { step } = driver;
    driver.step = async (needs, decide) => {
      const own = driver.store;
      // Leases still name the node that the model knows of.
      if (random.chance(0.5)) driver.store = { node: own.node, step: (...args) => driver.other.step(...args) };
      return step(needs, decide).finally(() => Object.assign(driver, { store: own }));
    };
    await runModel(driver, seed);
    const rows = () => driver.sql('select (select count(*) from records) + (select count(*) from contents) as rows');
    await expect.poll(rows, { timeout: 20_000 }).toEqual([{ rows: '0' }]);
  },
);

test('a node that has to load afresh does not take its own leases for abandoned', async () => {
  const driver = await twoNodes();
  const { node } = driver.store;
  const c = content('held');
  await driver.commit({ contents: [c], added: [leased(ready(c, 'q'), node)] });
  // Until a summary is whole, and has the list among those that did not change.
  for (let n = 0; n < 256; n++) await driver.commit({ topology: new Map([['k', String(n)]]) });
  await driver.sql('select pg_terminate_backend(pid) from pg_stat_activity where application_name = $1', [
    `tarry ${node}`,
  ]);
  expect(await driver.due()).toEqual([]);
});

test('removing neighbours together takes only their rows, and keeps a content that has another copy', async () => {
  const driver = await twoNodes();
  const contents = Array.from({ length: 40 }, (_, n) => content(String(n)));
  const entries = contents.map((c) => ready(c, 'q'));
  await driver.commit({ contents, added: [...entries, ready(contents[5], 'copies')] });
  const staying = [0, 20, 39];
  await driver.commit({ removed: entries.filter((_, n) => !staying.includes(n)) });
  await driver.reopen();
  expect(bodies(await driver.heads('q'))).toEqual(staying.map(String));
  expect(bodies(await driver.heads('copies'))).toEqual(['5']);
  expect(await driver.sql('select refs from contents')).toEqual(Array(4).fill({ refs: 1 }));
  expect(await driver.sql('select from records')).toHaveLength(4);
});

test('among neighbours that are read together, only a content that is damaged or gone reads as damaged', async () => {
  const driver = await twoNodes();
  const contents = Array.from({ length: 20 }, (_, n) => content(String(n)));
  await driver.commit({ contents, added: contents.map((c) => ready(c, 'q')) });
  const at = (n) => [contents[n].ref.address];
  await driver.sql('update contents set bytes = set_byte(bytes, 1, 0) where address = $1', at(3));
  await driver.sql(`update contents set bytes = '' where address = $1`, at(4));
  await driver.sql('delete from contents where address = $1', at(9));
  await driver.reopen();
  expect(bodies(await driver.heads('q'))).toEqual(
    contents.map((_, n) => ([3, 4, 9].includes(n) ? undefined : String(n))),
  );
});

test('a write that fails is not committed by the COMMIT that was sent with it', async () => {
  const driver = await twoNodes();
  await driver.sql('alter table contents add check (refs = 0)');
  const c = content('refused');
  await expect(driver.commit({ contents: [c], added: [ready(c, 'q')] })).rejects.toThrow('check constraint');
  expect(await driver.sql('select from records')).toEqual([]);
  expect(await driver.heads('q')).toEqual([]);
});

test('a node announces its commits only while there is another to hear them', async () => {
  const { url, schema, sql, client } = await newSchema();
  const driver = await drive((parts) => PostgresStore.open({ url, ...parts }));
  const heard = [];
  client.on('notification', ({ payload }) => heard.push(payload));
  await sql(`listen ${schema}`);
  await driver.commit({ topology: new Map([['k', 'alone']]) });
  const other = await PostgresStore.open({ url, clock: driver.clock, log: driver.log });
  onTestFinished(() => other.close());
  await driver.commit({ topology: new Map([['k', 'in company']]) });
  // Commit 1 is the first node's joining, and 3 the second's.
  await expect.poll(() => heard).toEqual(['3', '4']);
});
