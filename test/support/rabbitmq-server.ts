import { freePorts, LOOPBACK } from '../../bench/servers/host.ts';
import { findRabbitMq, RABBITMQ_SERVER, startRabbitMq } from '../../bench/servers/rabbitmq.ts';
import { keep } from './kept-server.ts';

/** A RabbitMQ with its management API, which keeps its ports and data when it is killed and started again. */
export async function launchRabbitMq(settings = []) {
  const install = findRabbitMq(RABBITMQ_SERVER);
  const [port, apiPort] = await freePorts(2);
  const options = {
    port,
    plugins: ['rabbitmq_management'],
    settings: [`management.tcp.ip = ${LOOPBACK}`, `management.tcp.port = ${apiPort}`, ...settings],
  };
  const { server, ...controls } = await keep((site) =>
    startRabbitMq(install, site, new AbortController().signal, options),
  );
  return { address: { url: server.address.url, api: `http://${LOOPBACK}:${apiPort}` }, ...controls };
}
