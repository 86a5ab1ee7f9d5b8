import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect, it } from 'vitest';
import { ROOT, scratchTree } from './tree.ts';

const ALLOWED = {
  'package.json': '{"dependencies": {"driver": "1"}, "devDependencies": {"tool": "1"}}',
  'node_modules/driver/package.json': '{"name": "driver"}',
  'node_modules/driver/index.js': '',
  'node_modules/tool/package.json': '{"name": "tool"}',
  'node_modules/tool/index.js': '',
  'test/kit.ts': '',
  'src/core/rules.ts': "import type { Store } from '../store/store.ts'; import 'node:crypto';",
  'src/store/store.ts': "import '../core/rules.ts';",
  'src/store/level/level.ts': "import '../store.ts'; import 'driver'; import 'node:fs';",
  'src/amqp/codec.ts': "import '../core/rules.ts'; import 'node:net';",
  'src/amqp/channel.ts': "import './codec.ts';",
  'src/bridges/rabbitmq/link.ts': "import '../../amqp/codec.ts';",
  'src/client/index.ts': '',
  'console/src/main.tsx': "import '../../src/client/index.ts'; import 'tool';",
  'src/server.ts': "import './amqp/channel.ts'; import './store/level/level.ts';",
};

function check(files: Record<string, string>): { status: number | null; stdout: string } {
  const args = [join(ROOT, 'node_modules/.bin/depcruise'), '--config', join(ROOT, '.dependency-cruiser.js')];
  return spawnSync(process.execPath, [...args, 'src', 'console/src'], { cwd: scratchTree(files), encoding: 'utf8' });
}

it('passes imports that point inward', () => {
  expect(check(ALLOWED)).toMatchObject({ status: 0, stdout: expect.stringContaining('no dependency violations') });
});

it('fails each import that does not', () => {
  const wrong: [file: string, source: string, rule: string][] = [
    ['src/a.ts', "import './b.ts';", 'no-cycles'],
    ['src/core/a.ts', "import type { A } from '../amqp/codec.ts';", 'core-stands-alone'],
    ['src/core/b.ts', "import 'driver';", 'core-stands-alone'],
    ['src/core/c.ts', "import { open } from '../store/store.ts';", 'core-takes-only-types-from-the-store'],
    ['src/core/d.ts', "import 'node:fs/promises';", 'core-does-no-io'],
    ['src/store/a.ts', "import '../amqp/codec.ts';", 'store-imports-only-core'],
    ['src/store/store.ts', "import type { A } from './level/level.ts';", 'store-interface-knows-no-implementation'],
    ['src/http/a.ts', "import '../amqp/codec.ts';", 'protocols-import-only-core'],
    ['src/amqp/a.ts', "await import('../store/level/level.ts');", 'protocols-import-only-core'],
    ['src/bridges/rabbitmq/a.ts', "import '../../store/level/level.ts';", 'rabbitmq-borrows-only-amqp'],
    ['src/client/a.ts', "import 'node:crypto';", 'client-runs-in-a-browser'],
    ['console/src/a.tsx', "import '../../src/core/rules.ts';", 'console-uses-only-the-client'],
    ['src/embedded/a.ts', "import '../server.ts';", 'embedded-loads-no-server'],
    ['src/c.ts', "import '../test/kit.ts';", 'source-stays-in-src'],
    ['src/d.ts', "import 'tool';", 'source-needs-no-development-package'],
    ['src/e.ts', "import './absent.ts';", 'no-unresolved'],
  ];
  const { status, stdout } = check({ ...ALLOWED, 'src/b.ts': "import './a.ts';", ...Object.fromEntries(wrong) });
  expect(status).toBeGreaterThan(0);
  const plain = stripVTControlCharacters(stdout);
  for (const [file, , rule] of wrong) expect(plain).toContain(`${rule}: ${file}`);
});
