import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { publicSurface } from './surface.ts';

// `npx vitest run test/upgrade/surface --update` records new names. One that is to go must be deleted by hand.
test('no public name has gone, and each new one is recorded', async () => {
  const names = await publicSurface();
  const recorded = readFileSync(new URL('surface.txt', import.meta.url), 'utf8').match(/.+/g) ?? [];
  expect(recorded.filter((name) => !names.includes(name))).toEqual([]);
  await expect(`${names.join('\n')}\n`).toMatchFileSnapshot('surface.txt');
});
