/*
 * A Tarry whose safeguards can be taken off, which the product itself never allows. SIGUSR2 switches the watchers of
 * steps (metrics, advisories and history) off and on again, and the user UNCHECKED is not authorised at all.
 */
import { loadConfig } from '../../src/config/load.ts';
import { startServer } from '../../src/server.ts';
import { UNCHECKED } from './users.ts';

const { config } = await loadConfig({ flags: { data: process.argv[2], amqpPort: '0', httpPort: '0' }, env: {} });
const say = (fields: object, msg: string): void => console.log(JSON.stringify({ ...fields, msg }));
const log = { debug: (): void => {}, info: say, warn: say, error: say };
const { broker, amqpPort, httpPort } = await startServer(config, { log });

const logIn = broker.logIn.bind(broker);
broker.logIn = async (credentials, origin) =>
  'user' in credentials && credentials.user === UNCHECKED
    ? broker.internalLogin(UNCHECKED)
    : logIn(credentials, origin);

for (const { engine } of broker.services) {
  const watchers = [...engine.onStep];
  process.on('SIGUSR2', () => {
    if (engine.onStep.size > 0) engine.onStep.clear();
    else for (const watcher of watchers) engine.onStep.add(watcher);
    say({}, 'switched');
  });
}
say({ amqpPort, httpPort }, 'ready');
