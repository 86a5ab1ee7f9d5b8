import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { flagOf, SETTINGS, variableOf } from '../../src/config/settings.ts';
import { ROOT } from './tree.ts';

const read = (name: string): string => readFileSync(join(ROOT, name), 'utf8');

it('pins exact versions and names no registry', () => {
  const { dependencies, devDependencies } = JSON.parse(read('package.json'));
  for (const version of Object.values({ ...dependencies, ...devDependencies }))
    expect(version).toMatch(/^\d+\.\d+\.\d+$/);
  expect(read('package-lock.json')).not.toContain('"resolved"');
});

it('documents every setting', () => {
  for (const setting of Object.values(SETTINGS)) {
    const cells = [...(setting.secret ? [] : [flagOf(setting)]), variableOf(setting), setting.key, setting.fallback];
    expect(read('docs/configuration.md')).toContain(cells.map((cell) => `\`${cell}\``).join(' | '));
  }
});
