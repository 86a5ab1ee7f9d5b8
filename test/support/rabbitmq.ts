import { randomBytes } from 'node:crypto';
import amqp from 'amqplib';
import { inject, onTestFinished } from 'vitest';
import { askDesk } from './kept-server.ts';
import { launchRabbitMq } from './rabbitmq-server.ts';

const newName = (prefix) => `${prefix}${randomBytes(6).toString('hex')}`;

/** A vhost of the test's own in the shared RabbitMQ. */
export async function rabbitVhost() {
  return vhostIn(await askDesk(inject('rabbitmq')), { tidy: true });
}

/** The same in a RabbitMQ of the test's own, with `kill()` and `start()`. Each start takes seconds. */
export async function privateRabbit(settings = []) {
  const { address, kill, start, remove } = await launchRabbitMq(settings);
  onTestFinished(remove);
  return { ...(await vhostIn(address, { tidy: false })), kill, start };
}

async function vhostIn(address, { tidy }) {
  const server = new URL(address.url);
  const admin = { user: decodeURIComponent(server.username), password: decodeURIComponent(server.password) };
  const [host, port] = [server.hostname, Number(server.port || 5672)];
  const vhost = newName('v');

  /** The management API, as its administrator. `path` follows `/api/`. */
  const api = async (method, path, body) => {
    const response = await fetch(`${address.api}/api/${path}`, {
      method,
      headers: {
        authorization: `Basic ${Buffer.from(`${admin.user}:${admin.password}`).toString('base64')}`,
        'content-type': 'application/json',
      },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text ? JSON.parse(text) : undefined;
  };
  const create = async (path, body) => {
    await api('PUT', path, body);
    if (tidy) onTestFinished(() => api('DELETE', path));
  };
  /** One pattern stands for all three. */
  const permit = (user, given) => {
    const patterns = typeof given === 'string' ? { configure: given, write: given, read: given } : given;
    return api('PUT', `permissions/${vhost}/${user}`, { configure: '', write: '', read: '', ...patterns });
  };
  /** Another `port` is that of a link or a front on loopback. */
  const urlOf = ({ user = admin.user, password = admin.password, port: via = port } = {}) =>
    `amqp://${encodeURIComponent(user)}:${encodeURIComponent(password)}@${via === port ? host : '127.0.0.1'}:${via}/${vhost}`;
  /** An amqplib connection. The error that closed it, if any, is kept as `failure`. */
  const connect = async (options) => {
    const connection = await amqp.connect(urlOf(options), { noDelay: true });
    connection.on('error', (error) => Object.assign(connection, { failure: error }));
    // Waiting for the answer would hang on a link that has been silenced.
    onTestFinished(() => void connection.close().catch(() => {}));
    return connection;
  };

  await create(`vhosts/${vhost}`, {});
  await permit(admin.user, '.*');
  return {
    host,
    port,
    vhost,
    url: urlOf(),
    urlOf,
    api,
    permit,
    connect,

    /** Returns `{ user, password }`, which `urlOf` and `connect` take. */
    async addUser(permissions = '.*', tags = []) {
      const login = { user: newName('u'), password: newName('secret') };
      await create(`users/${login.user}`, { password: login.password, tags });
      await permit(login.user, permissions);
      return login;
    },

    /** A confirm channel, on a connection of its own unless one is given. */
    async channel(connection) {
      const channel = await (connection ?? (await connect())).createConfirmChannel();
      channel.on('error', (error) => Object.assign(channel, { failure: error }));
      return channel;
    },
  };
}
