import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { ROOT, scratchTree } from './tree.ts';

const FAKE_NPM = `#!/bin/sh
echo "npm $*"
mkdir -p node_modules/tool && echo '{}' > node_modules/tool/package.json
cp package-lock.json node_modules/.package-lock.json
`;

function lockFile(version: string): string {
  return JSON.stringify({ packages: { 'node_modules/tool': { version, dev: true } } });
}

/** A tiny project with the real scripts and compiler, and an npm that needs no registry. */
function project() {
  const outer = scratchTree({
    'bin/npm': FAKE_NPM,
    'node_modules/.keep': '',
    'clone/package.json': '{"type": "module"}',
    'clone/package-lock.json': lockFile('1.0.0'),
    'clone/tsconfig.json': '{"compilerOptions": {"rootDir": "src", "outDir": "dist", "lib": ["es5"]}}',
    'clone/src/main.ts': '#!/usr/bin/env node\nexport const a = 1;',
    'clone/src/old/gone.ts': 'export const b = 1;',
  });
  for (const tool of ['node_modules/typescript', 'node_modules/vite']) symlinkSync(join(ROOT, tool), join(outer, tool));
  const at = (name: string): string => join(outer, 'clone', name);
  cpSync(join(ROOT, 'scripts'), at('scripts'), { recursive: true });
  const env = { ...process.env, PATH: `${join(outer, 'bin')}:${process.env.PATH}` };
  const bootstrap = async (...args: string[]): Promise<string> => {
    const { stdout, stderr } = await promisify(execFile)(process.execPath, [at('scripts/bootstrap.js'), ...args], {
      env,
    });
    expect(stdout).toBe('');
    return stderr;
  };
  return { at, bootstrap };
}

it('installs and builds once, even when started twice at once', async () => {
  const { at, bootstrap } = project();
  const output = (await Promise.all([bootstrap(), bootstrap()])).join('');
  expect(output.match(/npm ci --include=dev|building/g)?.sort()).toEqual(['building', 'npm ci --include=dev']);
  expect(statSync(at('dist/main.js')).mode & 0o100).toBe(0o100);
  expect(await bootstrap()).toBe('');
});

it('installs again only when something needed is missing or out of date', async () => {
  const { at, bootstrap } = project();
  await bootstrap();
  rmSync(at('node_modules/tool'), { recursive: true });
  expect(await bootstrap('--runtime')).toBe('');
  expect(await bootstrap()).toContain('npm ci');
  writeFileSync(at('package-lock.json'), lockFile('2.0.0'));
  expect(await bootstrap()).toContain('npm ci');
});

it('removes stale output, leaves the rest untouched, and keeps it all when a build fails', async () => {
  const { at, bootstrap } = project();
  await bootstrap();
  const { ino } = statSync(at('dist/main.js'));
  rmSync(at('src/old'), { recursive: true });
  await bootstrap();
  expect(readdirSync(at('dist')).sort()).toEqual(['.fingerprint', 'main.js']);
  expect(statSync(at('dist/main.js')).ino).toBe(ino);

  writeFileSync(at('src/main.ts'), 'export const a: string = 2;');
  await expect(bootstrap()).rejects.toThrow(/src\/main.ts.*TS2322/);
  expect(readFileSync(at('dist/main.js'), 'utf8')).toContain('a = 1');
});

it('bundles the console for production, and again when it has changed', async () => {
  const { at, bootstrap } = project();
  mkdirSync(at('console'));
  writeFileSync(at('console/index.html'), '<script type="module" src="./main.js"></script>');
  for (const word of ['first', 'second']) {
    writeFileSync(at('console/main.js'), `console.log('${word}', process.env.NODE_ENV);`);
    await bootstrap();
    const assets = readdirSync(at('dist/console/assets'));
    expect(assets).toHaveLength(1);
    expect(readFileSync(at('dist/console/index.html'), 'utf8')).toContain(assets[0]);
    expect(readFileSync(at(`dist/console/assets/${assets[0]}`), 'utf8')).toMatch(new RegExp(`${word}.+production`));
  }
  expect(await bootstrap()).toBe('');
});
