/** The session of a new user of `/`, who may read only what `read` matches. */
export async function userSession({ broker }, user, { read, roles = [] }) {
  await broker.addUser(user, { '/': { read } }, roles);
  const node = broker.server.broker;
  return node.openSession(await node.logIn({ user, password: user }, { address: '127.0.0.1' }), '/');
}
