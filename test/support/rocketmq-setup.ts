import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { LOOPBACK } from '../../bench/servers/host.ts';
import { QUICK_START } from '../../bench/servers/kafka.ts';
import { PROJECT_ROOT } from '../../bench/servers/tarry.ts';
import { openDesk } from './kept-server.ts';

const JARS = join(PROJECT_ROOT, 'build/rocketmq');
const SOURCES = ['test/support/rocketmq', 'examples/rocketmq'].map((path) => join(PROJECT_ROOT, path));

export const classPath = (...libraries) => libraries.map((name) => join(JARS, name, '*')).join(delimiter);

/** Compiles the drivers and the examples into a directory, which is also the clients' home for their logs. */
async function compile() {
  if (!existsSync(JARS)) {
    throw new Error(
      `cannot find RocketMQ's jars: run mvn -f test/support/rocketmq in ${PROJECT_ROOT}, as .ci/setup does`,
    );
  }
  const home = await mkdtemp(join(tmpdir(), 'tarry-java-'));
  const remove = () => rm(home, { recursive: true, force: true, maxRetries: 5 });
  try {
    // The only names that resolve, so that no default of a client can reach its vendor.
    await writeFile(join(home, 'hosts'), `${LOOPBACK} localhost ${hostname()}\n`);
    const files = await Promise.all(SOURCES.map(async (path) => (await readdir(path)).map((name) => join(path, name))));
    const flags = [...QUICK_START.map((flag) => `-J${flag}`), '-proc:none', '-encoding', 'UTF-8', '-d', home];
    const sources = files.flat().filter((file) => file.endsWith('.java'));
    await promisify(execFile)('javac', [...flags, '-cp', classPath('apache-5', 'ons'), ...sources]);
    return { address: { home }, remove };
  } catch (error) {
    await remove();
    throw error;
  }
}

export default (project) => openDesk(project, 'rocketmq', compile);
