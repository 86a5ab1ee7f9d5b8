// Tests a 30-minute timeout at once, on a real broker with no server.
//
//   node --test shop.test.mjs
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ManualClock, openEmbedded } from 'tarrymq/embedded';
import { openShop } from './shop.mjs';

test('an order is closed after 30 minutes, unless it is paid', async (t) => {
  const clock = new ManualClock();
  const tarry = await openEmbedded({ clock });
  t.after(() => tarry.close());
  const shop = await openShop(tarry);
  await shop.place('1001');
  await shop.place('1002');

  await clock.advance('29m');
  await shop.pay('1001');
  assert.equal(shop.stateOf('1002'), 'unpaid');
  assert.equal(await tarry.count(), 1);

  await clock.advance('1m'); // Resolves once the worker has handled what fell due.
  assert.equal(shop.stateOf('1001'), 'paid');
  assert.equal(shop.stateOf('1002'), 'closed');
});
