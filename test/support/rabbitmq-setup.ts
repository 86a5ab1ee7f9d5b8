import { openDesk } from './kept-server.ts';
import { launchRabbitMq } from './rabbitmq-server.ts';

export default (project) =>
  openDesk(project, 'rabbitmq', async () => {
    const { TEST_RABBITMQ_URL: url, TEST_RABBITMQ_API: api } = process.env;
    if (url && api) return { address: { url, api } };
    if (url || api) throw new Error('set both TEST_RABBITMQ_URL and TEST_RABBITMQ_API, or neither');
    return launchRabbitMq();
  });
