import { existsSync, realpathSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { findProgram, freePorts, LOOPBACK, searchPath } from './host.ts';
import type { Site } from './server.ts';
import { ServerProcess } from './server-process.ts';
import { PROJECT_ROOT } from './tarry.ts';

const REMEDY = "install conda-forge's rabbitmq-server, and put it on PATH or give --rabbitmq PATH";
/** Where .ci/setup installs it. */
const INSTALLED = join(PROJECT_ROOT, 'build/rabbitmq/bin/rabbitmq-server');

/** The one for tests and the fault rig. */
export const RABBITMQ_SERVER: string =
  process.env.TEST_RABBITMQ_SERVER ?? (existsSync(INSTALLED) ? INSTALLED : 'rabbitmq-server');

export interface RabbitMqInstall {
  readonly server: string;
  readonly epmd: string;
  /** A value for PATH on which the start script finds its Erlang. */
  readonly path: string;
}

export interface RabbitMqOptions {
  /** A free one by default. */
  readonly port?: number | undefined;
  readonly plugins?: readonly string[];
  /** More lines of rabbitmq.conf. */
  readonly settings?: readonly string[];
}

/** `command` is a path, or a name on PATH. Erlang is looked for beside it first, as in a conda environment. */
export function findRabbitMq(command: string): RabbitMqInstall {
  // A system package puts a wrapper in sbin, which would switch to the system's own node and user.
  const inherited = searchPath().filter((directory) => directory !== '/usr/sbin');
  const server = findProgram(command, REMEDY, inherited);
  const directories = [dirname(server), ...inherited];
  const erlang = dirname(realpathSync(findProgram('erl', REMEDY, directories)));
  return { server, epmd: findProgram('epmd', REMEDY, [erlang, ...directories]), path: directories.join(delimiter) };
}

/** Starts a node with default settings that keeps everything in `directory` and listens on loopback only. */
export async function startRabbitMq(
  install: RabbitMqInstall,
  { directory, own }: Site,
  signal: AbortSignal,
  { port, plugins = [], settings = [] }: RabbitMqOptions = {},
): Promise<{ url: string; pid: number }> {
  const file = (name: string): string => join(directory, name);
  const [freePort, distributionPort, epmdPort] = await freePorts(3);
  const amqpPort = port ?? freePort;
  await writeFile(file('rabbitmq.conf'), [`listeners.tcp.1 = ${LOOPBACK}:${amqpPort}`, ...settings, ''].join('\n'));
  await writeFile(file('enabled_plugins'), `[${plugins.join()}].\n`);
  // Nothing is inherited, and every file is named, so that an installed node's settings and data stay out of it.
  const env = {
    PATH: install.path,
    HOME: directory,
    LANG: 'C.UTF-8',
    ERL_EPMD_ADDRESS: LOOPBACK,
    ERL_EPMD_PORT: String(epmdPort),
    // Left to itself, Erlang starts an epmd that outlives it.
    ERL_AFLAGS: '-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}',
    ERL_CRASH_DUMP: file('erl_crash.dump'),
    RABBITMQ_NODENAME: 'bench@localhost',
    RABBITMQ_DIST_PORT: String(distributionPort),
    RABBITMQ_CONF_ENV_FILE: file('rabbitmq-env.conf'),
    RABBITMQ_CONFIG_FILE: file('rabbitmq.conf'),
    RABBITMQ_CONFIG_FILES: file('conf.d'),
    RABBITMQ_ADVANCED_CONFIG_FILE: file('advanced.config'),
    RABBITMQ_ENABLED_PLUGINS_FILE: file('enabled_plugins'),
    RABBITMQ_MNESIA_BASE: file('data'),
    RABBITMQ_PID_FILE: file('pid'),
    RABBITMQ_LOG_BASE: file('log'),
    RABBITMQ_LOGS: '-',
    // The start script then becomes the server, so a signal reaches it even before the pid file is written.
    RUNNING_UNDER_SYSTEMD: 'true',
  };

  const epmd = new ServerProcess(install.epmd, ['-d'], { env, detached: true });
  own(epmd);
  await epmd.ready((line) => line.includes('epmd running') || undefined, signal);
  const server = new ServerProcess(install.server, [], { env, detached: true });
  own(server);
  await server.ready((line) => line.includes('Server startup complete') || undefined, signal);
  server.pid = Number(await readFile(file('pid'), 'utf8'));
  return { url: `amqp://guest:guest@${LOOPBACK}:${amqpPort}`, pid: server.pid };
}
