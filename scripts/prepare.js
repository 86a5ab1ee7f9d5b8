// npm runs this after it has installed a clone's dependencies, and before it packs a clone, as it does for a git URL.
// Unlike bootstrap.js it never installs, since that would have npm run it again.
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build, isBuilt } from './build.js';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

try {
  if (existsSync('node_modules/typescript')) {
    if (!isBuilt()) await build();
  } else if (process.env.npm_config_global === 'true' && !existsSync('dist')) {
    throw new Error(
      'npm leaves out the build tools in a global install. Run "npm pack" in a clone, and install that file',
    );
  }
} catch (error) {
  console.error(`tarry: ${error.message}`);
  process.exitCode = 1;
}
