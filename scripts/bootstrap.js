// Makes a bare clone runnable: installs and builds, skipping whatever is up to date.
// A script in package.json uses it as `node scripts/bootstrap.js && COMMAND`.
// With --runtime, a built tree that lacks only development tools counts as up to date.
// Progress goes to stderr, because stdout belongs to COMMAND.
import { fileURLToPath } from 'node:url';
import { build, isBuilt } from './build.js';
import { install, isInstalled } from './install.js';
import { withLock } from './lock.js';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

try {
  if (!isInstalled({ dev: !process.argv.includes('--runtime') }) || !isBuilt()) {
    await withLock('build/bootstrap.lock', async () => {
      if (!isInstalled({ dev: true })) install();
      if (!isBuilt()) await build();
    });
  }
} catch (error) {
  console.error(`tarry: ${error.message}`);
  process.exitCode = 1;
}
