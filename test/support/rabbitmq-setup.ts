import { once } from 'node:events';
import { createServer } from 'node:http';
import { LOOPBACK } from '../../bench/servers/host.ts';
import { launchRabbitMq } from './rabbitmq-server.ts';

/** One RabbitMQ for the whole run. It takes seconds to start, so that waits until a test asks for its address here. */
export default async function setup(project) {
  let launched;
  const address = async () => {
    const { TEST_RABBITMQ_URL: url, TEST_RABBITMQ_API: api } = process.env;
    if (url && api) return { url, api };
    if (url || api) throw new Error('set both TEST_RABBITMQ_URL and TEST_RABBITMQ_API, or neither');
    launched ??= launchRabbitMq();
    return (await launched).address;
  };
  const desk = createServer(async (_request, response) => {
    response.end(JSON.stringify(await address().catch((error) => ({ error: error.message }))));
  }).listen(0, LOOPBACK);
  await once(desk, 'listening');
  project.provide('rabbitmq', `http://${LOOPBACK}:${desk.address().port}`);
  return async () => {
    desk.close().closeAllConnections();
    await (await launched?.catch(() => {}))?.remove();
  };
}
