import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Config } from '../config/config.ts';
import { type Flags, loadConfig } from '../config/load.ts';
import { deferred } from '../core/deferred.ts';
import type { Log } from '../core/log.ts';
import type { Server } from '../server.ts';
import { parseAddress } from '../store/postgres/address.ts';
import { openLog } from './log.ts';
import type { StopSignals } from './signals.ts';
import { type Service, supervise } from './supervise.ts';

/** Resolves with the exit code. */
export async function serve(flags: Flags, signals: StopSignals): Promise<number> {
  const { config, warnings } = await loadConfig({ flags, env: process.env });
  const { log, flush } = await openLog(process.stdout, config.logLevel);
  for (const warning of warnings) log.warn({}, warning);
  try {
    return await supervise(start(config, log), { log, signals });
  } finally {
    await flush();
  }
}

async function start(config: Config, log: Log): Promise<Service> {
  // Without TLS, the signal of a terminal that has gone still ends the process. With it, one may come during the start.
  const started = deferred<Server>();
  if (config.tlsCert !== undefined)
    process.on('SIGHUP', () => void started.promise.then((server) => server.reloadTls()));
  // Imported late, so that a wrong setting is reported at once.
  const { startServer } = await import('../server.ts');
  const { FORMAT_FILE } = await import('../store/level/directory.ts');
  // A start from another directory would otherwise look like a loss.
  const newStore = !existsSync(join(config.data, FORMAT_FILE)) || undefined;
  const server = await startServer(config, { log });
  const { amqpPort, httpPort, amqpsPort, httpsPort, frontPort, frontTlsPort } = server;
  const { rocketmqPort, rocketmqTlsPort, aliyunPort, aliyunTlsPort } = server;
  const optional = { frontPort, frontTlsPort, rocketmqPort, rocketmqTlsPort, aliyunPort, aliyunTlsPort };
  started.resolve(server);
  const place =
    config.store === undefined ? { data: resolve(config.data), newStore } : { store: parseAddress(config.store).shown };
  const tls = config.tlsCert === undefined ? {} : { amqpsPort, httpsPort, plainHost: config.plainHost };
  log.info({ amqpPort, httpPort, ...optional, host: config.host, ...tls, ...place }, 'ready');
  return server;
}
