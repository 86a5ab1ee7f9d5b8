import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

/** npm writes this last, so an interrupted install has none. */
const INSTALLED = 'node_modules/.package-lock.json';

/**
 * Compares with the lock file instead of keeping a stamp, so that the user's own `npm ci` counts too.
 * @param {{ dev: boolean }} wanted
 * @returns {boolean}
 */
export function isInstalled({ dev }) {
  if (!existsSync(INSTALLED)) return false;
  const installed = packagesOf(INSTALLED);
  return Object.entries(packagesOf('package-lock.json')).every(([path, locked]) => {
    if (path === '' || locked.optional || ((locked.dev || locked.devOptional) && !dev)) return true;
    return installed[path]?.version === locked.version && existsSync(`${path}/package.json`);
  });
}

/** @returns {void} */
export function install() {
  console.error('tarry: installing dependencies');
  // Under NODE_ENV=production npm would leave out the compiler. The shell finds npm.cmd on Windows.
  const result = spawnSync('npm ci --include=dev --include=optional --no-audit --no-fund', {
    shell: true,
    stdio: ['ignore', 2, 2],
  });
  if (result.status !== 0) throw new Error(`npm ci failed: ${result.error?.message ?? 'see its output above'}`);
}

/**
 * @param {string} lockFile
 * @returns {Record<string, { version: string, dev?: boolean, optional?: boolean, devOptional?: boolean }>}
 */
function packagesOf(lockFile) {
  return JSON.parse(readFileSync(lockFile, 'utf8')).packages;
}
