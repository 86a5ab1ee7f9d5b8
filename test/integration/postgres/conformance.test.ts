import { expect, onTestFinished, test } from 'vitest';
import { PostgresStore } from '../../../src/store/postgres/postgres-store.ts';
import { describeConformance } from '../../store/conformance.ts';
import { content, drive, leased, ready } from '../../store/harness.ts';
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
