import { start } from './setup.ts';

export const EVERYTHING = { configure: '.*', write: '.*', read: '.*' };

/** An AMQP client, and beside it the operator's view: from the other node, if there is one. */
export async function startAdmin(settings) {
  const client = await start(settings);
  const core = () => (client.broker.peer ?? client.broker.server).broker;
  const root = () => core().internalLogin('operator');
  const adminOf = (vhost, login = root()) => core().openSession(login, vhost).admin;
  const logIn = (user, password) => core().logIn({ user, password }, { address: '127.0.0.1' });
  return Object.defineProperties(client, {
    core: { get: core },
    root: { get: root },
    admin: { get: () => adminOf('/') },
    adminOf: { value: adminOf },
    logIn: { value: logIn },
    /** A policy for the names that start with its own. */
    policy: {
      value: (name, definition, options) =>
        adminOf('/').putPolicy(name, { pattern: `^${name}`, definition, ...options }),
    },
  });
}
