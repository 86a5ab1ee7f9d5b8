import { execFile } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findProgram, freePorts, LOOPBACK } from './host.ts';
import type { Launch } from './server.ts';
import { ServerProcess } from './server-process.ts';
import { PROJECT_ROOT } from './tarry.ts';

const JARS = join(PROJECT_ROOT, 'build/kafka');
const CLUSTER_ID = 'dGFycnktdGVzdC1rYWZrYQ';
const FORMAT_MS_MAX = 60_000;
/** For a short life: only the first compiler, and the simplest collector. */
export const QUICK_START = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-XX:-UsePerfData'];

export interface KafkaOptions {
  readonly javaFlags?: readonly string[];
  /** For a second listener, with TLS and SASL. `pem` is a file with a certificate and its key. */
  readonly secure?: { readonly pem: string; readonly user: string; readonly password: string };
  /** For a listener on `port` that tells its clients to come to `advertised`, where a proxy is. */
  readonly proxied?: { readonly port: number; readonly advertised: number };
}

export interface KafkaAddress {
  readonly port: number;
  readonly securePort: number | undefined;
  readonly pid: number | undefined;
  readonly version: string;
}

/** The command that runs a class or a source file with Kafka's jars. */
export function javaCommand(flags: readonly string[], ...args: string[]): [command: string, args: string[]] {
  if (!existsSync(JARS)) {
    throw new Error(`cannot find Kafka's jars: run mvn -f test/support/kafka in ${PROJECT_ROOT}, as .ci/setup does`);
  }
  const java = findProgram('java', 'apt-get install default-jdk-headless');
  return [java, [...flags, '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn', '-cp', join(JARS, '*'), ...args]];
}

/** One KRaft node. It keeps its ports at a restart. */
export async function kafkaLaunch(signal: AbortSignal, options: KafkaOptions = {}): Promise<Launch<KafkaAddress>> {
  const { javaFlags = [], secure, proxied } = options;
  const [port = 0, controllerPort = 0, securePort = 0] = await freePorts(3);
  const ports = { PLAINTEXT: port, CONTROLLER: controllerPort, ...(secure && { SASL_SSL: securePort }) };

  return async ({ directory, own }) => {
    const file = join(directory, 'server.properties');
    if (!existsSync(file)) {
      const settings = { ...settingsOf(directory, ports, proxied), ...(secure && securityOf(secure)) };
      const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
      await writeFile(file, lines.join(''));
      const users = (secure ? [256, 512] : []).map(
        (bits) => `--add-scram=SCRAM-SHA-${bits}=[name=${secure?.user},password=${secure?.password}]`,
      );
      const format = ['format', '--cluster-id', CLUSTER_ID, '--config', file, ...users];
      const [java, args] = javaCommand(QUICK_START, 'kafka.tools.StorageTool', ...format);
      await promisify(execFile)(java, args, { signal, timeout: FORMAT_MS_MAX });
    }
    const flags = [...javaFlags, '-Xmx1g', '-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info'];
    const server = own(new ServerProcess(...javaCommand(flags, 'kafka.Kafka', file)));
    await server.ready((line) => line.includes('Kafka Server started') || undefined, signal);
    const version = /kafka-server-([\d.]+)\.jar/.exec(readdirSync(JARS).join())?.[1] ?? '';
    return { port, securePort: secure && securePort, pid: server.pid, version };
  };
}

function settingsOf(
  directory: string,
  ports: Readonly<Record<string, number>>,
  proxied: KafkaOptions['proxied'],
): object {
  const listenersWith = (more?: number): string[] =>
    Object.entries({ ...ports, ...(more && { PROXIED: more }) }).map(([name, port]) => `${name}://${LOOPBACK}:${port}`);
  return {
    'process.roles': 'broker,controller',
    'node.id': 1,
    'log.dirs': join(directory, 'log'),
    listeners: listenersWith(proxied?.port),
    'advertised.listeners': listenersWith(proxied?.advertised),
    'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,PROXIED:PLAINTEXT,SASL_SSL:SASL_SSL',
    'controller.listener.names': 'CONTROLLER',
    'controller.quorum.voters': `1@${LOOPBACK}:${ports.CONTROLLER}`,
    'auto.create.topics.enable': false,
    'offsets.topic.replication.factor': 1,
    'offsets.topic.num.partitions': 1,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    'transaction.state.log.num.partitions': 1,
    'group.initial.rebalance.delay.ms': 0,
    'group.min.session.timeout.ms': 500,
    // After a kill, the node may register again only when its last session has run out.
    'broker.session.timeout.ms': 3000,
    'broker.heartbeat.interval.ms': 250,
    'log.cleaner.dedupe.buffer.size': 2 ** 21,
  };
}

function securityOf({ pem, user, password }: NonNullable<KafkaOptions['secure']>): object {
  const [listener, modules] = ['listener.name.sasl_ssl', 'org.apache.kafka.common.security'];
  return {
    'ssl.keystore.type': 'PEM',
    'ssl.keystore.location': pem,
    'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
    [`${listener}.plain.sasl.jaas.config`]: `${modules}.plain.PlainLoginModule required user_${user}="${password}";`,
    [`${listener}.scram-sha-256.sasl.jaas.config`]: `${modules}.scram.ScramLoginModule required;`,
    [`${listener}.scram-sha-512.sasl.jaas.config`]: `${modules}.scram.ScramLoginModule required;`,
  };
}
