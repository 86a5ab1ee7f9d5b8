import { describe, expect, test } from 'vitest';
import { formatId, idOf } from '../../src/core/message/id.ts';
import { ALL, content, NOW, scheduled } from './harness.ts';

const held = (c, lane, hold, offered = false) => ({
  ...scheduled(c, lane, NOW + 5000),
  state: 'held',
  hold: { producerGroup: 'shop', user: 'ann', checks: 0, checksMax: 3, checkEveryMs: 1000, checkAt: NOW + 10, ...hold },
  offered,
});
const dueChecks = (driver) => driver.look({ due: ALL }, (view) => view.dueChecks);
const offers = ({ store }, query) =>
  store.pageOffers({ admits: () => true, onlyFrom: () => undefined, producerGroup: 'shop', limit: 99, ...query });

export function describeHeld(start) {
  describe('held messages', () => {
    test('fall due for a check-back and never for release, and can be rewritten in their places', async () => {
      const driver = await start();
      const contents = Array.from({ length: 20 }, () => content('half'));
      const entries = contents.map((c, n) => ({ ...held(c, 'lane'), key: `k${n}` }));
      await driver.commit({ contents, added: entries });
      await driver.reopen();
      expect(await dueChecks(driver)).toEqual([]);
      driver.clock.advance(6000);
      const due = await dueChecks(driver);
      expect([due, await driver.due()]).toEqual([entries, []]);

      const revised = due.map((entry) => ({ ...entry, hold: { ...entry.hold, checkAt: NOW + 7000 }, offered: true }));
      await driver.commit({ removed: due, added: revised });
      await driver.reopen();
      const id = formatId(idOf(entries[0]));
      const needs = { ids: [id], keys: ['k0'], contents: [due[0]] };
      const found = await driver.look(needs, ({ ids, keys, contents }) => [
        ids.get(id),
        keys.get('k0'),
        String(contents.get(due[0].ref.address).body),
      ]);
      expect(found).toEqual([revised[0], revised[0], 'half']);
      expect([await dueChecks(driver), await offers(driver)]).toEqual([[], revised]);
      expect((await driver.store.pageEntries(undefined, ALL)).entries).toEqual(revised);
      expect((await driver.store.counts()).lanes.get('lane')).toEqual({ scheduled: 0, held: 20, parked: 0 });

      await driver.commit({ removed: revised });
      driver.clock.advance(6000);
      expect([await dueChecks(driver), await offers(driver), (await driver.store.counts()).lanes.size]).toEqual([
        [],
        [],
        0,
      ]);
    });

    test('offers are found by lane, producer group and sender, however many others there are', async () => {
      const driver = await start();
      const c = content('half');
      const crowd = (hold) => Array.from({ length: 200 }, () => held(c, 'a', hold, true));
      const wanted = [held(c, 'a', {}, true), held(c, 'b', {}, true), held(c, 'a', { producerGroup: undefined }, true)];
      const others = [...crowd({ user: 'bob' }), ...crowd({ producerGroup: 'bank' }), held(c, 'a')];
      await driver.commit({ contents: [c], added: [...others, ...wanted] });
      await driver.reopen();
      expect(await offers(driver, { onlyFrom: () => 'ann' })).toEqual(wanted.slice(0, 2));
      expect(await offers(driver, { admits: (lane) => lane === 'b' })).toEqual([wanted[1]]);
      expect(await offers(driver, { producerGroup: undefined })).toEqual([wanted[2]]);
      expect(await offers(driver, { limit: 7 })).toHaveLength(7);
    });
  });
}
