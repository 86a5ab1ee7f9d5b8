import { onTestFinished } from 'vitest';
import { connect } from '../../src/client/index.ts';
import { startBroker } from '../support/broker.ts';

export const deadTo = (exchange, key) => ({ 'x-dead-letter-exchange': exchange, 'x-dead-letter-routing-key': key });

export async function declared({ exchanges = {}, queues = {}, bindings = [] }) {
  const broker = await startBroker();
  const tarry = connect(`http://guest:guest@127.0.0.1:${broker.server.httpPort}`);
  onTestFinished(() => tarry.close());
  await Promise.all(Object.entries(exchanges).map(([name, input]) => tarry.exchanges.declare(name, input)));
  await Promise.all(Object.entries(queues).map(([name, rules]) => tarry.queues.declare(name, { arguments: rules })));
  await Promise.all(bindings.map(([source, binding]) => tarry.exchanges.bind(source, binding)));
  return { topology: await tarry.topology(), advisories: await tarry.advisories() };
}
