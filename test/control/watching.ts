/** A session that may do everything. */
export function sessionOf(client, vhost = '/', { broker } = client.broker.server, user = 'test') {
  return broker.openSession(broker.internalLogin(user), vhost);
}

/** The session of a new user of `/`, who may read only what `read` matches. */
export async function userSession(client, user, { read, roles = [] }) {
  const { broker } = client.broker.server;
  const directory = broker.directory(broker.internalLogin('test'));
  await directory.putUser(user, { password: 'a password', roles });
  await directory.putPermission('/', user, { configure: '', write: '', read });
  return broker.openSession(await broker.logIn({ user, password: 'a password' }, { address: '127.0.0.1' }), '/');
}
