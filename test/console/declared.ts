import { onTestFinished } from 'vitest';
import { connect } from '../../src/client/index.ts';
import { startBroker } from '../support/broker.ts';

export const deadTo = (exchange, key) => ({ 'x-dead-letter-exchange': exchange, 'x-dead-letter-routing-key': key });

/** `topics` has each one's consumer groups. */
export async function declared({ exchanges = {}, queues = {}, bindings = [], topics = {} }) {
  const broker = await startBroker();
  const tarry = connect(`http://guest:guest@127.0.0.1:${broker.server.httpPort}`);
  onTestFinished(() => tarry.close());
  await Promise.all(Object.entries(exchanges).map(([name, input]) => tarry.exchanges.declare(name, input)));
  await Promise.all(Object.entries(queues).map(([name, rules]) => tarry.queues.declare(name, { arguments: rules })));
  await Promise.all(bindings.map(([source, binding]) => tarry.exchanges.bind(source, binding)));
  for (const [topic, groups] of Object.entries(topics)) {
    await tarry.topics.put(topic);
    for (const [name, input] of Object.entries(groups)) await tarry.topics.groups.put(topic, name, input);
  }
  return { topology: await tarry.topology(), advisories: await tarry.advisories() };
}
